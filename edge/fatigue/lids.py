"""Lid gaps to openness and state, against a baseline learnt for this driver."""

from statistics import median_high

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
        self._learning_s = learning_s
        self.seconds = RollingQuantile(BASELINE_WINDOW_S)
        self._gaps: list[float] = []
        self._elapsed = 0.0

    def learn(self, gap: float, dt: float) -> bool:
        """Takes in an open gap, and says whether the baseline may have moved."""
        if not dt:
            return False
        self._gaps.append(gap)
        self._elapsed += dt
        if self._elapsed < 1 - SLACK_S:
            if self.seconds:
                return False
            self.gap = sorted(self._gaps)[int(FIRST_SECOND_QUANTILE * len(self._gaps))]
            return True
        self.seconds.add(median_high(self._gaps))
        self._gaps.clear()
        self._elapsed = 0.0
        learnt = self.seconds.at(BASELINE_QUANTILE)
        self.gap = max(self.gap, learnt) if len(self.seconds) > self._learning_s else learnt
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
        self._baselines = [Baseline(settings.baseline_learning_s) for _ in range(2)]
        self._open_gaps = [0.0, 0.0]

    def read(
        self, eyes: tuple[Eye, ...], dt: float, in_eye_distances: bool, learn: bool
    ) -> tuple[EyeReport, ...]:
        narrowest = self._narrowest_gap if in_eye_distances else 0.0
        reports = []
        both, seen, total, widest = UNKNOWN, 0, 0.0, 0.0
        for side, eye in enumerate(eyes):
            state, gap, openness = eye.state, eye.gap, None
            if state is CLOSED:
                # Whatever gap is measured across a shut lid is lashes and noise.
                openness = 0.0
            elif state is OPEN and gap is not None:
                open_gap = self._open_gaps[side] or (TYPICAL_OPEN_GAP if in_eye_distances else gap)
                ratio = min(gap / open_gap, MAX_OPENNESS) if gap > 0 else 0.0
                # Rounded before any comparison, so that the unit of the gaps cannot tip one.
                openness = int(ratio * 1000 + 0.5001) / 1000
                if openness < self._closed_openness:
                    state = CLOSED
                # One wild first frame must not make every later one look shut for good.
                baseline = self._baselines[side]
                teaches = state is OPEN or (not baseline.seconds and gap > narrowest)
                if learn and teaches and baseline.learn(gap, dt):
                    self._adopt_baselines(narrowest)
            if openness is None:
                state = UNKNOWN
            else:
                if both is not OPEN:
                    both = state
                seen += 1
                total += openness
                if openness > widest:
                    widest = openness
            x, y = eye.x, eye.y
            if x is not None and y is not None:
                x, y = round(x * 100) / 100, round(y * 100) / 100
            reports.append(EyeReport(x, y, state, openness))
        self.state, self.openness, self.widest = both, total / (seen or 1), widest
        return tuple(reports)

    def _adopt_baselines(self, narrowest: float) -> None:
        gaps = [baseline.gap for baseline in self._baselines]
        least = max(narrowest, LEAST_SHARE_OF_OTHER_EYE * max(gaps))
        self._open_gaps = [max(gap or max(gaps), least) for gap in gaps]
