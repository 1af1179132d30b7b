"""From pictures to a run."""

import numpy as np
from pytest import approx

from edge.events import Alert, AlertKind
from edge.office.evaluate.run import summarise
from tools.scoreboard import peer, watchers
from tools.scoreboard.trials import Trial, at_rate, noisy


def test_a_change_of_level_is_not_a_new_alert():
    kind = AlertKind.DISTRACTED
    events = [
        Alert(3, kind, "start", evidence={"cause": "long_glance"}),
        Alert(6, kind, "end", continued=True),
        Alert(6, kind, "start", continued=True),
        Alert(8, kind, "end"),
    ]
    assert summarise(events).alerts == [("distracted", 3, 8, "long_glance")]


def test_kept_observations_replay_to_the_same_run(tmp_path):
    dark = np.zeros((120, 160), np.uint8)
    trial = Trial("a/covered camera", "as it is", lambda: ((n / 10, dark) for n in range(100)))
    live = watchers.lidwatch(keep=tmp_path)(trial)
    assert live.starts("camera_blocked")
    assert watchers.replay(tmp_path)(trial) == live


def mediapipe_saw(letters):
    """At 20 frames a second: o(pen), s(hut), y for shut with the mouth wide, or - for no face."""
    ratios = {"o": (0.3, 0), "s": (0.05, 0), "y": (0.05, 0.8), "-": (np.nan, np.nan)}
    measured = np.array([(n / 20, *ratios[x], 0, 0, 9, 0) for n, x in enumerate(letters)])
    return peer.decide(measured, threshold=0.15)


def test_mediapipes_timers_outlast_a_misread_frame():
    run = mediapipe_saw("o" * 20 + "sss" + "o" * 17 + "sssso" * 16 + "o" * 20 + "-" * 170)
    starts = {alert.kind: alert.start for alert in run.alerts}
    assert starts == approx({"microsleep": 3, "sleep": 5, "driver_unseen": 15})
    assert run.blinks == [(1, 1.1)]


def test_mediapipe_is_excused_a_yawn_for_3_s():
    assert mediapipe_saw("o" * 20 + "y" * 55 + "o" * 20).alerts == []
    assert mediapipe_saw("o" * 20 + "y" * 80).starts("microsleep", "sleep") == approx([4, 4])


def test_noise_has_its_stated_strength_and_is_fresh_each_frame():
    grey = np.full((480, 640), 100, np.uint8)
    first, second = (pixels - 100.0 for _, pixels in noisy([(0, grey), (1, grey)], 7))
    assert (first.mean(), first.std(), np.mean(first * second)) == approx((0, 7, 0), abs=0.3)


def test_another_frame_rate_drops_or_repeats_frames():
    frames = [(n / 30, n) for n in range(7)]
    assert [n for _, n in at_rate(frames, 10)] == [1, 4]
    assert [n for _, n in at_rate(frames, 60)][:6] == [0, 0, 1, 1, 2, 2]
