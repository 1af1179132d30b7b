import msgspec
import pytest

from edge.office.history.episodes import pair_alerts
from edge.office.history.reading import Entry
from tests.office.report.helper import alert


def test_a_sleep_begins_when_the_lids_fell_though_its_end_is_told_a_moment_late():
    start = alert(11, "microsleep", "start", evidence={"closed_s": 1})
    end = alert(12.2, "microsleep", "end", duration=2, evidence={"closed_s": 2})
    (episode,) = pair_alerts(msgspec.convert([start, end], list[Entry]), 60, 0)
    assert (episode.since, episode.shut_s) == (pytest.approx(10), 2)
