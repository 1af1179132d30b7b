import pytest

from edge.capture.trace import read_trace
from edge.fatigue.drowsiness import shipped_model
from tools.measure.drowsiness import judge_trace


@pytest.mark.parametrize("name", ["s01_test1", "s33_test1"])
def test_a_rested_person_raises_nothing(real_data, name):
    trace = read_trace(real_data / "eyelids" / f"{name}.csv.gz")
    assert judge_trace(trace, shipped_model()).first == {}


def test_a_sleepy_person_is_warned_before_the_first_microsleep(real_data):
    trace = read_trace(real_data / "eyelids" / "s17_test2.csv.gz")
    first = judge_trace(trace, shipped_model()).first
    assert first["drowsy"] < first["microsleep"]
