import io
import json

import numpy as np
import pytest

from edge.capture.pacing import Pace
from edge.capture.source import FrameSource
from edge.errors import InputError
from edge.frames import Frame
from edge.outputs.sound.alarm import NO_SOUND, Alarm
from edge.outputs.taps import Tap
from edge.settings import Settings
from edge.settings.seat import SeatSettings
from edge.sim import Person, Script, SimulatedCab
from edge.unit.pipeline import Pipeline


@pytest.mark.parametrize("error", [InputError("camera.fps is too fast"), ZeroDivisionError()])
def test_whatever_stops_a_camera_run_is_raised_as_a_hardware_fault(error):
    def fail(_):
        raise error

    stdout = io.BytesIO()
    with pytest.raises(type(error)):
        Pipeline(Settings(source="0"), stdout, open_frames=fail).run()
    start, end, summary = map(json.loads, stdout.getvalue().splitlines())
    assert (start["kind"], end["phase"], summary["type"]) == ("hardware_fault", "end", "summary")
    assert start["evidence"]["cause"] in (str(error), repr(error))


class Blank(FrameSource):
    """Three seconds of grey, with a fault in the second."""

    t = 0.0

    def __iter__(self):
        for index in range(30):
            self.t = index / 10
            yield Frame(np.full((64, 64), 100 + index, np.uint8), self.t, index)

    def fault(self):
        return "a dead ring" if 1 <= self.t < 2 else None


class Notes(Tap):
    def __init__(self, fails_at=None):
        self.indices, self.events, self._fails_at = [], [], fails_at

    def see(self, frame, observation, events):
        if frame.index == self._fails_at:
            raise InputError("the disk is full")
        self.indices.append(observation.index)
        self.events += events

    def end(self, events):
        self.events += events


def blank_run(source, *taps, **options):
    return Pipeline(
        Settings(source=source), None, False, taps, open_frames=lambda _: Blank(), **options
    )


def test_a_failing_tap_is_dropped_on_a_camera_and_ends_a_replay(caplog):
    failing, sound = Notes(fails_at=5), Notes()
    blank_run("0", failing, sound, sound=False).run()
    assert (failing.indices, sound.indices) == ([*range(5)], [*range(30)])
    assert caplog.messages == ["the disk is full; the monitor goes on"]
    with pytest.raises(InputError, match="full"):
        blank_run("sim", Notes(fails_at=5), sound).run()
    assert sound.events[-1].error == "the disk is full"


def test_one_fault_ending_does_not_clear_another():
    pipeline = blank_run("0", notes := Notes(), sound=False)
    pipeline.set_fault("settings", "a typo")
    pipeline.run()
    faults = [e for e in notes.events if getattr(e, "kind", None) == "hardware_fault"]
    assert [(fault.t, fault.evidence["cause"]) for fault in faults if fault.phase == "start"] == [
        (0, "a typo"),
        (1, "a typo; a dead ring"),
        (2, "a typo"),
    ]


def test_a_camera_with_no_way_to_make_a_sound_says_so(monkeypatch):
    monkeypatch.setattr(Alarm, "_silent", lambda alarm: alarm._wanted)
    blank_run("0", notes := Notes()).run()
    assert any(NO_SOUND in getattr(e, "evidence", {}).get("cause", "") for e in notes.events)


def test_a_replay_in_real_time_keeps_to_the_clock():
    naps = []
    blank_run("sim", pace=Pace(lambda: 100 + sum(naps), naps.append)).run()
    assert naps == pytest.approx([0.1] * 29)


def test_a_new_seat_region_takes_effect_at_once():
    class MoveSeat(Notes):
        def see(self, frame, observation, events):
            self.events.append(len(observation.eyes))
            if frame.index == 5:
                pipeline.set_seat(SeatSettings(region=(0.8, 0, 1, 1)))

    cab = SimulatedCab(Script(1.5, Person()), (320, 240), fps=10)
    pipeline = Pipeline(Settings(source="sim"), taps=[tap := MoveSeat()], open_frames=lambda _: cab)
    pipeline.run()
    assert (tap.events[5], tap.events[14]) == (2, 0)
