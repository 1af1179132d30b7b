import pytest

from edge.fatigue.drowsiness import shipped_model
from edge.fatigue.states import probability
from edge.settings.fatigue import FatigueSettings
from tools.fit.drowsiness import watch


def first_warnings(path):
    trace, on = watch(path), FatigueSettings().drowsy_on
    scores = zip(
        trace.times, map(probability, map(shipped_model().log_odds, trace.signs)), strict=True
    )
    return next((t for t, score in scores if score >= on), None), trace.first_microsleep


# Rested people who blink partly or in flurries, and a spell in which one eye is misread.
@pytest.mark.parametrize("name", ["s19_test1", "s23_test1", "s33_test1", "s27_test2"])
def test_an_alert_person_raises_nothing(real_data, name):
    assert first_warnings(real_data / "eyelids" / f"{name}.csv.gz") == (None, None)


def test_a_sleepy_person_is_warned_before_the_first_microsleep(real_data):
    drowsy_at, microsleep_at = first_warnings(real_data / "eyelids" / "s17_test2.csv.gz")
    assert drowsy_at < microsleep_at
