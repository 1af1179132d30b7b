"""A simulated truck: a scripted driver behind a unit's real journal, clips and MQTT code."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Self

import msgspec

from edge.alert_kinds import CLOSURE_KINDS
from edge.events import Alert, AlertKind, Event, EyeReport, FrameEvent, Status
from edge.feedback import VehicleState
from edge.frames import Frame, Light, Pixels
from edge.observations import EyeState, HeadPose, Mode, Observation
from edge.office.demo.past import HEALTH
from edge.outputs.hub import Outputs
from edge.settings import Settings
from edge.sim import Person, Script, render
from edge.vehicle.readings import Vehicle

FPS = 10
CRUISING_KMH = 82.0
SWAY_S = 8


@cache
def _picture(look: int, shut: bool, step: int) -> Pixels:
    person = Person(look=look, eye_distance=56).sways()
    script = Script(SWAY_S, person.shuts_eyes(-1) if shut else person)
    return render(script, step / FPS, size=(320, 240))[0]


class Truck:
    """Each verb yields the time of each frame. Its caller sets the pace."""

    def __init__(self, name: str, driver: str, folder: Path, **changes: Any) -> None:
        """`changes` are tables of a unit's settings file."""
        tables = {
            "device": {"id": name, "share_position": True},
            "journal": {"file": str(folder / name / "journal.sqlite")},
            "clips": {"enabled": True},
            "remote": {"send_clips": True, "accept_settings": True},
        }
        self.settings, self._look = msgspec.convert(tables | changes, Settings), sum(name.encode())
        self.vehicle, self._nowhere = Vehicle(True), Path(os.devnull).open("wb")  # noqa: SIM115
        self.vehicle.identify("demo", driver.encode())
        self.outputs = Outputs(self.settings, "camera", self._nowhere, False, vehicle=self.vehicle)
        self._index = 0

    @property
    def t(self) -> float:
        return self._index / FPS

    def drives(self, seconds: float = math.inf) -> Iterator[float]:
        until = self.t + seconds
        while self.t < until:
            yield self._frame("attentive", shut=self._index % 37 < 2)

    def sleeps(self, seconds: float) -> Iterator[float]:
        began, raised = self.t, list[AlertKind]()
        while (shut_s := round(self.t - began, 1)) < seconds:
            stages = (k for k in CLOSURE_KINDS[::-1] if k not in raised)
            due = [k for k in stages if shut_s >= getattr(self.settings.fatigue, f"{k}_s")]
            raised += due
            alerts = [Alert(self.t, k, "start", evidence={"closed_s": shut_s}) for k in due]
            yield self._frame(raised[-1] if raised else "attentive", *alerts, shut=True)
        why: dict[str, float | str] = {"closed_s": shut_s}
        ends = (Alert(self.t, kind, "end", shut_s, evidence=why) for kind in raised)
        yield self._frame("attentive", *ends)

    def is_covered(self, seconds: float = math.inf) -> Iterator[float]:
        kind, began = AlertKind.CAMERA_BLOCKED, self.t
        yield self._frame(kind, Alert(began, kind, "start", evidence={"cause": "covered"}))
        while self.t < began + seconds:
            yield self._frame(kind)
        yield self._frame("attentive", Alert(self.t, kind, "end", self.t - began))

    def parks(self, seconds: float = math.inf) -> Iterator[float]:
        until = self.t + seconds
        while self.t < until:
            yield self._frame("standby")

    def loses_power(self) -> Iterator[float]:
        self.outputs.abandon()
        yield self.t

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.outputs.close()
        self._nowhere.close()

    def _frame(self, state: str, *alerts: Alert, shut: bool = False) -> float:
        t, index, covered = self.t, self._index, state == AlertKind.CAMERA_BLOCKED
        self._index += 1
        self.settings = self.outputs.new_settings() or self.settings
        speed = 0.0 if state == "standby" else CRUISING_KMH
        self.vehicle.report("demo", VehicleState(speed, position=(52.2, 20.0 + t / 3000)))
        eye = EyeReport(0, 0, *((EyeState.CLOSED, 0.05) if shut else (EyeState.OPEN, 0.95)))
        events: list[Event] = [FrameEvent(t, index, Mode.INFRARED, (eye, eye) * (not covered))]
        events += alerts
        if index % FPS == 0:
            figures = 0.02, 0.1, float(not covered), 15.0
            picture = "covered" if covered else "good"
            events.append(Status(t, state, *figures, Mode.INFRARED, "camera", HEALTH, picture))
        self.outputs.send(events)
        step = abs(index % (2 * SWAY_S * FPS) - SWAY_S * FPS)
        frame = None
        if self.settings.clips.enabled:
            pixels = _picture(self._look, shut, step) // (1 + 19 * covered)
            frame = Frame(pixels, t, index, Light.STEADY)
        head = None if covered else HeadPose(3 * math.sin(t), -3, 0, 3)
        seen = Observation(t, index, Mode.INFRARED, head=head)
        for tap in self.outputs.taps:
            tap.see(frame, seen, events)
        return t
