import pickle
from dataclasses import replace

import msgspec
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from edge.events import Alert, FrameEvent
from edge.observations import Impairment, View
from edge.outputs.sound.sounds import ALARM_HZ, Sounds
from edge.settings.fatigue import FatigueSettings
from tests.fatigue.story import (
    ASIDE,
    AWAKE,
    CLOSURES,
    EYES_HIDDEN,
    NO_FACE,
    SHUT,
    SUNGLASSES,
    Drive,
    Look,
    lids,
)

quick = settings(max_examples=60, deadline=None, derandomize=True, phases=[Phase.generate])

HIDDEN = [EYES_HIDDEN, NO_FACE, Look(face=False, view=View.COVERED), lids(0, view=View.FROZEN)]
NOT_SHUT = [AWAKE, ASIDE, lids(0.4), Look(left=0), Look(right=None), lids(0.5, pitch=-30), *HIDDEN]
LEVEL_HEADED = [AWAKE, SHUT, Look(None, 0), *HIDDEN]
ASLEEP = [
    *(SHUT, lids(0.1), Look(None, 0), lids(0, pitch=-30), lids(0, roll=30), lids(0, yaw=45)),
    *(lids(0, mouth=0.6), lids(0, mouth=0.25, smile=0.9), lids(0, looking_down=0.9)),
    Look(None, 0, impairment=Impairment.EYES_HIDDEN),
]
HANGING = [lids(None, pitch=-30), lids(None, roll=30)]
ANY_LOOK = [*NOT_SHUT, *ASLEEP, *HANGING, SUNGLASSES, Look(mouth=0.6)]
SECONDS = st.sampled_from([0.03, 0.1, 0.25, 0.5, 0.9, 1.5, 4, 9])
INTERRUPTIONS = st.sampled_from(["slow", "fast", "off", "on", "new driver", "stall", "hours"])
cameras = st.tuples(st.sampled_from([7, 10, 15, 30]), st.booleans(), st.booleans())


def timelines(looks):
    scenes = st.tuples(st.sampled_from(looks), SECONDS)
    return st.lists(scenes | INTERRUPTIONS, min_size=8, max_size=30)


def play(camera, timeline, drive=None):
    drive = drive or Drive(*camera)
    for scene in timeline:
        match scene:
            case "slow" | "fast":
                drive.vehicle_is(speed_kmh=5 if scene == "slow" else 80)
            case "off" | "on":
                drive.vehicle_is(ignition=scene == "on")
            case "new driver":
                drive.driver += 1
            case "stall" | "hours":
                drive.without_frames(2 if scene == "stall" else 7200)
            case (look, seconds):
                drive.see(look, seconds)
    return drive


def live_after(events):
    live = set()
    for alert in (event for event in events if isinstance(event, Alert)):
        assert (alert.kind in live) == (alert.phase == "end")
        live ^= {alert.kind}
    return live


@quick
@given(cameras, timelines(ANY_LOOK))
def test_every_alert_that_starts_ends_once(camera, timeline):
    drive = play(camera, timeline).finish()
    assert live_after(drive.events) == set()
    times = [alert.t for alert in drive.alerts()]
    assert times == sorted(times)
    assert all(alert.duration >= 0 for alert in drive.alerts(phase="end"))


LOW_OR_HIDDEN = [
    *(*ASLEEP, *HIDDEN, *HANGING, SUNGLASSES),
    *(lids(0, busy=True), lids(0, mouth=0.6, busy=True), lids(0.3, shut=0.55, looking_down=0.4)),
    *(lids(0.35, shut=0.4), lids(0.2, shut=0.7, yaw=40, busy=True)),
]


def longest_silence(drive, since):
    """With no alert in force. `drowsy` does not count, as it may be hours old."""
    live, quiet_since, longest = set(), since, 0.0
    for alert in (alert for alert in drive.alerts() if alert.kind != "drowsy"):
        if not live:
            longest = max(longest, alert.t - quiet_since)
        live ^= {alert.kind}
        quiet_since = max(alert.t, since)
    return longest if live else max(longest, drive.now - quiet_since)


@settings(quick, max_examples=150)
@given(
    cameras, st.lists(st.tuples(st.sampled_from(LOW_OR_HIDDEN), SECONDS), min_size=1, max_size=6)
)
def test_no_sequence_of_low_or_hidden_lids_is_silent_for_ten_seconds(camera, scenes):
    drive = Drive(*camera).vehicle_is(speed_kmh=80).awake(5)
    while drive.now < 30:
        drive.repeat(1, *scenes)
    assert longest_silence(drive, 5) <= 10


@quick
@given(
    cameras,
    timelines(ANY_LOOK),
    st.lists(st.sampled_from([x for x in LOW_OR_HIDDEN if x.left == x.right == 0]), min_size=1),
)
def test_lids_that_stay_low_for_three_seconds_always_sound_something(camera, before, looks):
    drive = play(camera, [*before, "on", "fast"]).see(AWAKE, 3)
    for look in looks:
        drive.see(replace(look, view=View.CLEAR), 3.45 / len(looks))
    assert live_after(drive.events) & {"sleep", "distracted"}


@quick
@given(cameras, timelines(NOT_SHUT))
def test_no_closure_alert_comes_without_shut_lids(camera, timeline):
    assert not play(camera, timeline).kinds & CLOSURES


@quick
@given(cameras, timelines(LEVEL_HEADED))
def test_unknown_time_never_starts_a_closure_alert(camera, timeline):
    for event in play(camera, timeline).events:
        if isinstance(event, FrameEvent):
            states = {eye.state for eye in event.eyes}
        elif isinstance(event, Alert) and event.kind in CLOSURES and event.phase == "start":
            assert event.continued or ("closed" in states and "open" not in states)


@quick
@given(cameras, timelines(ANY_LOOK))
def test_no_timeline_keeps_both_eyes_shut_without_an_alarm(camera, timeline):
    drive = play(camera, [*timeline, "on"]).see(AWAKE, 2).see(SHUT, 1.4)
    assert "microsleep" in live_after(drive.events)


@settings(quick, max_examples=80)
@given(
    cameras,
    timelines(ANY_LOOK),
    st.sampled_from([None, 5, 15, 100]),
    st.lists(st.sampled_from(ASLEEP), min_size=6, max_size=6),
    st.sampled_from([*ASLEEP, *HIDDEN, *HANGING]),
)
def test_eyes_shut_for_six_seconds_on_the_move_end_in_a_sound_that_goes_on(
    camera, before, speed, asleep, after
):
    drive = play(camera, before).vehicle_is(
        speed_kmh=speed, ignition=None if speed is None else False
    )
    for look in asleep:
        drive.see(look, 1)
    drive.driver += 1
    sounds = Sounds((), 0.0)
    for alert in drive.see(after, 35).alerts():
        sounds.hear(alert, alert.t)
    assert ALARM_HZ in {sounds.at(drive.now + step / 20)[0] for step in range(15)}
    assert sounds.kind in CLOSURES


@settings(quick, max_examples=15)
@given(cameras, timelines(ANY_LOOK))
def test_figures_stay_in_range(camera, timeline):
    drive = play(camera, [(AWAKE, 31), *timeline]).finish()
    for status in drive.statuses:
        for figure in (status.perclos, status.drowsiness, status.coverage):
            assert figure is None or 0 <= figure <= 1
    assert all(0 < blink.duration < 1.5 for blink in drive.blinks)


def test_the_policy_does_not_grow_with_the_drive():
    drive = Drive(10)

    def size_after(minutes):
        drive.repeat(minutes * 6, (AWAKE, 7), (ASIDE, 1), (SHUT, 1.5), (EYES_HIDDEN, 0.5))
        return len(pickle.dumps(drive.policy))

    assert size_after(6) * 1.05 > size_after(12)


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ({"microsleep_s": 4}, "sleep_s"),
        ({"drowsy_off": 0.9}, "drowsy_on"),
        ({"driver_unseen_s": 11}, "10"),
    ],
)
def test_settings_that_would_break_a_promise_are_refused(table, named):
    with pytest.raises(msgspec.ValidationError, match=named):
        msgspec.convert(table, FatigueSettings)
