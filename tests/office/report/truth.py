"""Whether the fleet page's counts equal the truth of a simulated week."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path

from tests.office.report.week import BADLY_AIMED, DEAD, FAULTY, Week

ALARMS = ("sleep", "drowsy", "distracted")
COLUMNS = {f"{what}_alarms": what for what in ALARMS} | {"muted_alerts": "muted", "yawns": "yawns"}
RANKED = re.compile(r'<th scope="row">.*?<bdi>(.*?)</bdi>(.*?)"Watched"', re.DOTALL)
ALL_DAYS = (date.min, date.max)


def faults(week: Week, page: Path, days: tuple[date, date] = ALL_DAYS) -> Iterator[str]:
    """Every way in which the page or its CSV differs from what happened."""
    truth = {key: count for key, count in week.truth.items() if days[0] <= key[2].date() <= days[1]}
    html = page.read_text()
    for table, column, index in (("vehicles", "vehicle", 0), ("drivers", "driver", 1)):
        true, exported, shown = Counter[tuple[str, str]](), Counter[tuple[str, str]](), {}
        for key, count in truth.items():
            true[str(key[index]), key[3]] += count
        for row in _rows(page, table):
            exported[row[column], "minutes"] = round(60 * float(row["hours_driven"]))
            exported.update({(row[column], COLUMNS[name]): int(row[name]) for name in COLUMNS})
        for key in true.keys() | exported.keys():
            if true[key] != exported[key]:
                yield f"{table}.csv: {key} is {exported[key]}, and truly {true[key]}"
        for name, cells in RANKED.findall(_section(html, table)):
            shown[name] = [int(count) for count in re.findall(r">(\d+)\s*<td", cells)]
        driven = {name: count for (name, what), count in true.items() if what == "minutes"}
        if shown != {name: [true[name, what] for what in ALARMS] for name in driven}:
            yield f"the page's counts for {table} are wrong"
        gravities = {row[column]: _gravity(row) for row in _rows(page, table)}
        rated = [name for name in shown if driven.get(name, 0) >= 60]
        rates = [(gravities[name], sum(shown[name]) / driven[name]) for name in rated]
        if rates != sorted(rates, reverse=True):
            yield f"the {table} are out of order"
    alarms, minutes = Counter[int](), Counter[int]()
    for (_, _, when, what), count in truth.items():
        alarms[when.hour] += count * (what in ALARMS)
        minutes[when.hour] += count * (what == "minutes")
    sounded = (row for row in _rows(page, "alerts") if row["alarm"] == "1")
    if Counter(datetime.fromisoformat(row["time"]).hour for row in sounded) != +alarms:
        yield "alerts.csv has alarms in the wrong hours"
    bars = dict(re.findall(r'title="(\d\d):00: ([^"]+)"', html))
    if bars != {f"{h:02d}": f"{alarms[h] * 60 / max(minutes[h], 1):.3g}" for h in range(24)}:
        yield "the hours of the day are wrong"


def unit_faults(page: Path) -> Iterator[str]:
    units = _section(page.read_text(), "units").split("<details>")[0].split("<li>")[1:]
    listed = {re.findall("<bdi>(.*?)<", li)[0]: re.findall("<em.*?>(.*?)<", li) for li in units}
    true = {DEAD: "Silent", BADLY_AIMED: "Badly aimed"}
    if listed != {name: [word] for name, word in (true | {FAULTY: "Faulty"}).items()}:
        yield f"the units that need attention are {listed}"


def _gravity(row):
    kinds = "drowsy_alarms", "of_which_microsleep", "of_which_asleep", "of_which_unresponsive"
    return max((n for n, kind in enumerate(kinds, 1) if row[kind] != "0"), default=0)


def _section(html: str, name: str) -> str:
    return html.split(f'<section id="{name}">')[1].split("</section>")[0]


def _rows(page: Path, table: str) -> list[dict[str, str]]:
    with (page.with_name(f"{page.stem}-files") / f"{table}.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
