"""The scoring rules, on runs written out in seconds."""

import pytest
from pytest import approx

from edge import events
from edge.office.evaluate import rates, rules
from edge.office.evaluate.labels import Label, Labels
from edge.office.evaluate.rules import Measure
from edge.office.evaluate.run import Alert, Run, face_state, summarise


def said(*alerts):
    return Run(alerts=[Alert(*alert) for alert in alerts])


@pytest.mark.parametrize(
    ("eyes", "state"),
    [(["closed", "open"], "o"), (["unknown", "closed"], "s"), (["unknown"] * 2, "u"), ([], "-")],
)
def test_a_face_is_open_if_an_eye_is_and_else_shut_if_one_is(eyes, state):
    assert face_state(eyes) == state


def test_closures_must_alarm_from_1_3_s_unless_they_touch_a_yawn():
    shut = [(1, 2.2), (3.8, 5.1), (10, 13)]
    assert rules.must_alarm(shut, yawns=[(8, 10.5)]) == [(3.8, 5.1)]


@pytest.mark.parametrize(("t", "on_time"), [(4.3, False), (5.2, True), (6.6, True), (6.65, False)])
def test_an_alarm_is_on_time_within_1_6_s(t, on_time):
    assert rules.on_time(said(("microsleep", t, 9)), shut_at=5) == on_time


def test_a_warning_or_a_fault_is_no_alarm():
    assert not rules.on_time(said(("distracted", 6, 9), ("driver_unseen", 6, 9)), shut_at=5)


def test_sleep_must_come_during_its_own_closure():
    run = said(("microsleep", 6, 9), ("microsleep", 21, 25), ("sleep", 23, 25))
    assert not rules.reaches_sleep(run, (5, 9))
    assert rules.reaches_sleep(run, (20, 25))


def test_an_alarm_over_half_a_second_from_every_span_is_false():
    run = said(("microsleep", 4.4, 4.45), ("microsleep", 7.5, 7.55), ("microsleep", 7.6, 8))
    assert rules.false_alarms(run, [(5, 7)]) == [4.4, 7.6]


def test_an_alarm_is_false_once_however_far_it_escalates():
    run = said(("microsleep", 1, 9), ("sleep", 3, 9), ("unresponsive", 6, 9), ("drowsy", 12, 20))
    assert rules.false_alarms(run, []) == [1]


def test_a_true_alarm_that_escalates_after_the_eyes_open_is_false():
    assert rules.false_alarms(said(("microsleep", 1, 9), ("sleep", 3, 9)), [(0, 1.5)]) == [3]


def results(measure, run, *labels):
    found = rules.findings(run, Labels(Label(*label) for label in labels))
    return [finding.wrong or "right" for finding in found if finding.measure is measure]


def test_a_closure_is_right_late_or_missed():
    run = said(("microsleep", 6.1, 7), ("microsleep", 22, 23))
    shut = [("shut", 5, 7), ("shut", 20, 23), ("shut", 30, 32)]
    assert results(Measure.ON_TIME, run, *shut) == ["right", "late", "missed"]


def test_a_span_that_is_not_sure_is_scored_neither_way():
    unsure = [("shut", 5, 9, False), ("down", 20, 25, False)]
    for run in (said(), said(("microsleep", 6, 9), ("sleep", 8, 9), ("distracted", 23, 25))):
        assert [results(measure, run, *unsure) for measure in Measure] == [[]] * len(Measure)


def test_distracted_stands_for_sleep_only_on_a_busy_face():
    run, shut = said(("distracted", 8, 9)), ("shut", 5, 9)
    assert results(Measure.REACHED_SLEEP, run, shut) == ["missed"]
    assert results(Measure.REACHED_SLEEP, run, shut, ("busy", 4, 10)) == ["right"]
    assert results(Measure.STRAY_WARNING, run, shut) == []


def test_a_sleep_that_outlasts_its_yawn_must_still_reach_sleep():
    run, yawn = said(("distracted", 8, 20)), ("yawn", 4, 7)
    assert results(Measure.REACHED_SLEEP, run, ("shut", 5, 10), yawn) == ["right"]
    assert results(Measure.REACHED_SLEEP, run, ("shut", 5, 20), yawn) == ["missed"]


def test_a_short_closure_does_not_excuse_distracted():
    run = said(("distracted", 6, 9))
    assert results(Measure.STRAY_WARNING, run, ("shut", 5, 6)) == ["false"]


def test_a_look_excuses_distracted_but_no_closure_alarm():
    run = said(("microsleep", 6, 7), ("distracted", 8, 9), ("distracted", 15, 16))
    looks = [("down", 5, 9), ("away", 20, 23.5), ("away", 30, 33.4)]
    assert results(Measure.FALSE_ALARM, run, *looks) == ["false"]
    assert results(Measure.STRAY_WARNING, run, *looks) == ["false"]
    assert results(Measure.LOOK_WARNED, run, *looks) == ["right", "missed"]


def test_rows_that_overlap_are_one_event():
    twice = [("shut", 5, 6), ("shut", 5.5, 7), ("shut", 5.5, 7)]
    assert results(Measure.ON_TIME, said(("microsleep", 6, 7)), *twice) == ["right"]


def test_a_muted_alert_warns_nobody_until_it_sounds():
    kind = events.AlertKind.DISTRACTED
    said = [
        events.Alert(3, kind, "start", muted=True),
        events.Alert(6, kind, "end", muted=True, continued=True),
        events.Alert(6, kind, "start", continued=True),
        events.Alert(8, kind, "end"),
    ]
    assert summarise(said).alerts == [("distracted", 6, 8, "")]


@pytest.mark.parametrize(
    ("count", "exact"), [(0, (0, 3.689)), (1, (0.025, 5.572)), (10, (4.795, 18.39))]
)
def test_the_interval_of_a_count_is_poissons(count, exact):
    assert rates.count_interval(count) == approx(exact, abs=0.025)


@pytest.mark.parametrize(
    ("count", "total", "wilson"),
    [(0, 10, (0, 0.2775)), (12, 12, (0.7575, 1)), (5, 10, (0.2366, 0.7634))],
)
def test_the_interval_of_a_share_is_wilsons(count, total, wilson):
    assert rates.share_interval(count, total) == approx(wilson, abs=1e-4)
