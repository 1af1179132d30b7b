"""Lid gaps to openness and state, against a baseline learnt for this driver."""

from math import floor

from edge.events import EyeReport
from edge.fatigue.quantile import RollingQuantile
from edge.fatigue.timing import SLACK_S
from edge.observations import Eye, EyeState
from edge.settings.fatigue import FatigueSettings

OPEN, CLOSED, UNKNOWN = EyeState.OPEN, EyeState.CLOSED, EyeState.UNKNOWN

TYPICAL_OPEN_GAP = 0.11  # in eye distances; stands in until an open eye has been seen
BASELINE_WINDOW_S = 180  # long, so that a spell of raised eyebrows does not lift it for good
BASELINE_QUANTILE = 0.6
FIRST_SECOND_QUANTILE = 0.8  # a blink may fill most of it
LEAST_SHARE_OF_OTHER_EYE = 0.6  # an eye that never opens must not pass for a small open one
MAX_OPENNESS = 2.0


class Baseline:
    """One eye's open gap: an upper quantile of its one-second medians. 0 until it is seen."""

    def __init__(self, learning_s: int) -> None:
        self.gap = 0.0
        self.open_gap = 0.0
        """What openness is measured against: `gap`, within what the other eye makes likely."""
        self.settled = False
        """Whether a whole second has been learnt."""
        self._learning_s = learning_s
        self._seconds = RollingQuantile(BASELINE_WINDOW_S)
        self._gaps: list[float] = []
        self._elapsed = 0.0

    def learn(self, gap: float, dt: float) -> bool:
        """Takes in an open gap, and says whether the baseline may have moved."""
        if not dt:
            return False
        self._gaps.append(gap)
        self._elapsed += dt
        if self._elapsed < 1 - SLACK_S:
            if self.settled:
                return False
            self.gap = sorted(self._gaps)[int(FIRST_SECOND_QUANTILE * len(self._gaps))]
            return True
        self._seconds.add(sorted(self._gaps)[len(self._gaps) // 2])
        self._gaps.clear()
        self._elapsed, self.settled = 0.0, True
        learnt = self._seconds.at(BASELINE_QUANTILE)
        self.gap = max(self.gap, learnt) if len(self._seconds) > self._learning_s else learnt
        return True


class Lids:
    """Reads both eyes of one driver. The attributes describe the latest frame."""

    def __init__(self, settings: FatigueSettings) -> None:
        self.state = UNKNOWN
        """CLOSED is at least one eye closed and none open."""
        self.openness = 0.0
        """The mean of the eyes that are seen."""
        self.widest = 0.0
        """The openness of the more open eye."""
        self._closed_openness = settings.closed_openness
        self._narrowest_gap = settings.narrowest_open_gap
        self._left = Baseline(settings.baseline_learning_s)
        self._right = Baseline(settings.baseline_learning_s)

    def read(
        self, eyes: tuple[Eye, ...], dt: float, in_eye_distances: bool, learn: bool
    ) -> tuple[EyeReport, ...]:
        if not eyes:
            self.state, self.openness, self.widest = UNKNOWN, 0.0, 0.0
            return ()
        learnt_s = dt if learn else 0.0
        left = self._read_eye(eyes[0], self._left, learnt_s, in_eye_distances)
        right = self._read_eye(eyes[1], self._right, learnt_s, in_eye_distances)
        one, other = left.openness, right.openness
        if one is None or other is None:
            seen = right if one is None else left
            self.state = seen.state
            self.openness = self.widest = seen.openness or 0.0
        else:
            self.state = OPEN if left.state is OPEN else right.state
            self.openness = (one + other) / 2
            self.widest = one if one > other else other
        return left, right

    def _read_eye(
        self, eye: Eye, baseline: Baseline, learnt_s: float, in_eye_distances: bool
    ) -> EyeReport:
        state, gap, x, y = eye.state, eye.gap, eye.x, eye.y
        if x is not None and y is not None:
            # `floor` is several times quicker than `round`.
            x, y = floor(x * 100 + 0.5) / 100, floor(y * 100 + 0.5) / 100
        if state is CLOSED:
            # Whatever gap is measured across a shut lid is lashes and noise.
            return EyeReport(x, y, CLOSED, 0.0)
        if state is UNKNOWN or gap is None:
            return EyeReport(x, y, UNKNOWN, None)
        open_gap = baseline.open_gap or (TYPICAL_OPEN_GAP if in_eye_distances else gap)
        ratio = gap / open_gap if gap > 0 else 0.0
        # Rounded before any comparison, so that the unit of the gaps cannot tip one.
        openness = floor(ratio * 1000 + 0.5001) / 1000 if ratio < MAX_OPENNESS else MAX_OPENNESS
        if openness < self._closed_openness:
            state = CLOSED
        narrowest = self._narrowest_gap if in_eye_distances else 0.0
        # One wild first frame must not make every later one look shut for good.
        teaches = state is OPEN or (not baseline.settled and gap > narrowest)
        if teaches and baseline.learn(gap, learnt_s):
            self._adopt_baselines(narrowest)
        return EyeReport(x, y, state, openness)

    def _adopt_baselines(self, narrowest: float) -> None:
        wider = max(self._left.gap, self._right.gap)
        least = max(narrowest, LEAST_SHARE_OF_OTHER_EYE * wider)
        for baseline in (self._left, self._right):
            baseline.open_gap = max(baseline.gap or wider, least)
