"""Settings of earlier releases that have moved or lost their meaning. A stored file still opens."""

from collections.abc import Iterator
from typing import Any, NamedTuple


class Retired(NamedTuple):
    why: str = ""
    to: str | None = None
    """The setting that now takes its value. With none, it is dropped."""


NOW_FITTED = """
    closed_openness narrowest_open_gap baseline_learning_s unknown_spell_s reopened_s
    nod_closure_s nod_within_s nod_pitch_deg nod_height yawn_opening yawn_s blink_onset_openness
    blink_openness blink_noise_ratio partial_blink_s long_closure_s perclos_openness
    perclos_blink_s back_s
"""
RETIRED: dict[str, Retired] = {
    "mqtt.journal": Retired("a journal is kept without a broker too", to="journal.file"),
    "mqtt.journal_alerts": Retired(to="journal.alerts"),
    **{
        f"fatigue.{name}": Retired("the monitor now decides this by itself; delete the line")
        for name in NOW_FITTED.split()
    },
}


def migrate(tables: dict[str, Any]) -> Iterator[str]:
    """Brings a file's tables up to date in place, and yields a line for each change."""
    for name, (why, to) in RETIRED.items():
        section, key = name.split(".")
        table = tables.get(section)
        if not isinstance(table, dict) or key not in table:
            continue
        value, outcome = table.pop(key), "is no longer used"
        if to:
            new_section, new_key = to.split(".")
            target = tables.setdefault(new_section, {})
            if isinstance(target, dict) and new_key not in target:
                target[new_key], outcome = value, f"is now {to}, and is read as that"
            else:
                outcome = f"is now {to}, which is set too and is the one used"
        yield f"{name} {outcome}: {why}" if why else f"{name} {outcome}"
    for section in {name.split(".")[0] for name in RETIRED}:
        if tables.get(section) == {}:  # The whole section may be gone.
            del tables[section]
