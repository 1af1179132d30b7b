"""From simulated pictures, through the real monitor and server, to the words on a phone."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from edge.capture.source import FrameSource
from edge.capture.video import VideoFile
from edge.fatigue.judge import NOTHING_KNOWN, Judge
from edge.observations import Eye, EyeState, HeadPose, Impairment, Mode, Observation, View
from edge.outputs.taps import Tap
from edge.sim import Person, Script, SimulatedCab
from edge.unit.aim.live import LiveView
from edge.unit.aim.server import AimServer
from edge.unit.pipeline import Pipeline
from tests.pages.conftest import SCREENS
from tests.unit.aim.helper import SIM, Paused, watched

SCRIPT = Script(2.3, Person().blink(0.6)).sunlight()


@pytest.fixture(scope="module")
def shots():
    return list(SimulatedCab(SCRIPT, fps=10, lighting="steady").shots())


def covered(pixels, share):
    """Something dark and out of focus, with the sensor's noise on it."""
    dark = np.random.default_rng(int(pixels.sum())).normal(25, 2, pixels.shape)
    share = cv2.GaussianBlur(share.astype(np.float32), (0, 0), 3)
    return (pixels * (1 - share) + dark * share).astype(np.uint8)


def block_one_eye(pixels, eyes):
    y, x = np.indices(pixels.shape)
    return covered(pixels, abs(x + 1j * y - eyes[0]) < 0.4 * abs(eyes[1] - eyes[0]))


def cover_half(pixels, eyes):
    return covered(pixels, np.indices(pixels.shape)[1] < np.mean(eyes).real)


def defocus(pixels, eyes):
    return cv2.GaussianBlur(pixels, (0, 0), 0.06 * abs(eyes[1] - eyes[0]))


PLACEMENTS = {
    "well aimed": (lambda pixels, _: pixels, "Well aimed"),
    "one eye blocked": (block_one_eye, "One eye hidden"),
    "half covered": (cover_half, "something on the lens"),
    "out of focus": (defocus, "Out of focus"),
    "upside down": (lambda pixels, _: cv2.flip(pixels, -1), "Upside down"),
}


class Frames(FrameSource):
    def __init__(self, frames):
        self._frames = frames

    def __iter__(self):
        return iter(self._frames)


def shown_on_a_phone(page, moment):
    page.set_viewport_size(SCREENS["phone"])
    with AimServer(Paused(moment), "127.0.0.1", 0, "truck-7", None) as server:
        page.goto(server.access.links(server.port)[0])
        expect(page.locator("#advice li").first).to_be_in_viewport(ratio=1, timeout=30_000)
        return page.inner_text("#advice")


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_each_placement_gets_its_advice(page, shots, placement):
    spoil, expected = PLACEMENTS[placement]
    frames = [replace(f, pixels=spoil(f.pixels, truth.people[0].eyes)) for f, truth in shots]
    view, verdicts = LiveView(SIM, None), set()

    class Verdicts(Tap):
        def see(self, *_):
            verdicts.add(view.snapshot.status and view.snapshot.status.picture)

    Pipeline(SIM, taps=[view, Verdicts()], open_frames=lambda _: Frames(frames)).run()
    advice = shown_on_a_phone(page, view.snapshot)
    assert expected in advice
    assert ("Well aimed" in advice) == ("good" in verdicts) == (placement == "well aimed")


def unread(x, why):
    return Eye(x, 170, EyeState.UNKNOWN, None, impairment=why)


LEFT, RIGHT = (Eye(x, 170, EyeState.OPEN, 0.14, odds=-4.6) for x in (280, 360))
SEEN = {
    "Well aimed": {"eyes": (LEFT, RIGHT)},
    "One eye hidden": {"eyes": (unread(280, Impairment.EYES_HIDDEN), RIGHT)},
    "Out of focus": {"eyes": tuple(unread(x, Impairment.OUT_OF_FOCUS) for x in (280, 360))},
    "Upside down": {"eyes": (LEFT, RIGHT), "rotation": 180},
    "Camera covered": {"view": View.COVERED},
    "Face too dark": {"eyes": (LEFT, RIGHT), "flaw": Impairment.TOO_DARK},
    "Which face is the driver?": {"eyes": (LEFT, RIGHT), "seat_in_doubt": True},
}


# The tracker guesses badly where a covered eye is, and the cover itself is out of focus.
HALF_COVERED = {
    "eyes": (unread(335, Impairment.OUT_OF_FOCUS), RIGHT),
    "head": HeadPose(40, 0, 20, 3),
}
BLURRED_BY_A_COVER = SEEN["One eye hidden"] | {"flaw": Impairment.OUT_OF_FOCUS}
SOFT = {"eyes": (LEFT, RIGHT), "flaw": Impairment.OUT_OF_FOCUS}


@pytest.mark.parametrize(
    ("expected", "fields"),
    [
        *SEEN.items(),
        ("One eye hidden", HALF_COVERED),
        ("One eye hidden", BLURRED_BY_A_COVER),
        ("Out of focus", SOFT),
    ],
)
def test_what_the_tracker_reports_reaches_the_page(page, shots, expected, fields):
    view, trip = LiveView(SIM, None), Judge(SIM)
    for frame, _ in shots:
        seen = Observation(frame.t, frame.index, Mode.VISIBLE, **fields)
        view.see(frame, seen, trip.judge(seen, NOTHING_KNOWN, 0))
    shown_on_a_phone(page, view.snapshot)
    assert page.locator("#advice b").all_inner_texts() == [expected]


def test_a_bright_face_without_glasses_is_not_told_of_glare(page, real_data):
    moment = watched(VideoFile(real_data / "blinks" / "000003M_FNN.avi"))
    assert "Glare" not in shown_on_a_phone(page, moment)


def test_a_real_driver_who_looks_around_does_not_swap_the_advice(page, real_data):
    view, moments = LiveView(SIM, None), []

    class Keep(Tap):
        def see(self, *_):
            if not moments or view.snapshot is not moments[-1]:
                moments.append(view.snapshot)

    video = VideoFile(real_data / "drives" / "p62_1.mp4")
    Pipeline(SIM, taps=[view, Keep()], open_frames=lambda _: video).run()
    # The page is given every eighth, which keeps the test short.
    paused, coming, shown = Paused(moments[0]), moments[::8], []
    with AimServer(paused, "127.0.0.1", 0, "truck-7", None) as server:
        page.goto(server.access.links(server.port)[0])
        for paused.moment in coming:
            page.wait_for_event("requestfinished")
            shown.append(page.inner_text("#advice"))
    later = shown[len(shown) // 6 :]
    assert all(advice.startswith("Well aimed") for advice in later)
