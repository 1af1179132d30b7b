"""Named quantities that leave their resting value for a spell, and come back."""

from collections import defaultdict
from dataclasses import dataclass


def eased(share: float) -> float:
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


@dataclass(frozen=True, slots=True)
class Spell:
    """In full force from `start` to `end`; it builds up before that and fades after."""

    start: float
    end: float
    value: float
    rise: float
    fall: float

    def force(self, t: float) -> float:
        if t < self.start:
            return eased(1 - (self.start - t) / self.rise) if self.rise else 0.0
        if t >= self.end:
            return eased(1 - (t - self.end) / self.fall) if self.fall else 0.0
        return 1.0


class Timeline:
    """Where two spells of one quantity overlap, the one added later wins."""

    def __init__(self) -> None:
        self._spells: defaultdict[str, list[Spell]] = defaultdict(list)

    def hold(
        self, at: float, seconds: float, rise: float = 0, fall: float | None = None, **values: float
    ) -> None:
        for name, value in values.items():
            spell = Spell(at, at + seconds, value, rise, rise if fall is None else fall)
            self._spells[name].append(spell)

    def value(self, name: str, t: float, resting: float = 0.0) -> float:
        value = resting
        for spell in self._spells.get(name, ()):
            value += (spell.value - value) * spell.force(t)
        return value
