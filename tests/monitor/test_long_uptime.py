"""After 60 days, when a 32-bit float is good to half a second and 32 bits of milliseconds wrap."""

import io
import json
from dataclasses import replace

import pytest
from pytest import approx

from edge.events import Alert, Blink, Status
from edge.monitor import Monitor
from edge.sim import Person, Script, SimulatedCab
from edge.unit.pipeline import Pipeline
from tests.hardware.bench import Bench, settings_with
from tests.hardware.driver_scene import driver_scenes
from tests.hardware.virtual_clock import VirtualClock
from tests.monitor.drives import Drive

SIXTY_DAYS = 60 * 86_400
SIZE, FPS = (320, 240), 30


@pytest.fixture(scope="module")
def frames():
    """A microsleep at night, an empty seat, then a blink and sleep by day."""
    driver = Person().sways().shuts_eyes(1, 1.5).leaves(4, 8.5).blink(15).shuts_eyes(16, 3.5)
    return list(SimulatedCab(Script(20, driver).sunlight(8), SIZE, FPS))


def play(frames, start, monitor):
    """The events, with times counted from `start`."""
    events = [e for f in frames for e in monitor.process(replace(f, t=start + f.t))]
    for event in events:
        event.t -= start
    return Drive(events, [])


def times(drive, kind):
    return [event.t for event in drive.events if isinstance(event, kind)]


def raised(drive):
    return [(e.kind, e.t) for e in drive.events if isinstance(e, Alert) and e.phase == "start"]


SCRIPTED = [
    (kind, approx(t, abs=0.25))
    for kind, t in [("microsleep", 2), ("driver_unseen", 11.6), ("microsleep", 17), ("sleep", 19)]
]


def test_a_drive_on_day_sixty_is_judged_as_on_the_first(frames):
    first, late = (play(frames, start, Monitor()) for start in (0, SIXTY_DAYS))
    assert raised(late) == SCRIPTED
    assert (late.modes(0.2, 3), late.modes(14)) == ({"infrared"}, {"visible"})
    assert late.blinks
    for kind in (Alert, Blink, Status):
        assert times(late, kind) == approx(times(first, kind), abs=1.5 / FPS)


def test_sixty_days_between_two_frames_upset_nothing_afterwards(frames):
    monitor = Monitor()
    play(frames[:15], 0, monitor)
    for halves in range(8, 0, -1):  # The wait is a spell unseen, which a steady view makes good.
        play(frames[:15], SIXTY_DAYS - halves / 2, monitor)
    late = play(frames, SIXTY_DAYS, monitor)
    assert raised(late) == SCRIPTED
    assert len(times(late, Status)) == 20


def test_the_strobe_keeps_step_on_a_board_that_has_been_up_for_sixty_days():
    clock = VirtualClock()
    clock.wait(SIXTY_DAYS)
    settings = settings_with(camera={"size": SIZE}, buzzer={"enabled": False})
    rig = Bench(settings=settings, clock=clock, sensor_options={"scene": driver_scenes(size=SIZE)})
    out = io.BytesIO()
    session = Pipeline(settings, out, frames=True, open_frames=lambda _: rig.open())
    end = clock.now() + 6
    clock.repeat_punctually(lambda: end if clock.now() < end else session.stop())
    session.run()
    events = [json.loads(line) for line in out.getvalue().splitlines()]
    settled = [event for event in events if event["t"] > 3]
    assert {e["mode"] for e in settled if e["type"] == "frame"} == {"infrared"}
    rates = [e["health"]["fps"] for e in settled if e["type"] == "status"]
    assert rates == approx([1 / rig.camera.timing.period] * 2, abs=2)
    assert [event for event in events if event["type"] == "alert"] == []
    assert rig.dark
