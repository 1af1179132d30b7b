"""Results drawn on pictures and saved as video."""

import threading

import cv2
import numpy as np
import pytest

from edge.errors import InputError
from edge.events import Alert, AlertKind, EyeReport, FrameEvent, Yawn
from edge.frames import Frame, Light
from edge.observations import EyeState, HeadPose, Mode, Mouth, Observation
from edge.outputs.video import drawing, overlay
from edge.outputs.video.drawing import AnnotatedVideo, SceneBuilder
from edge.outputs.video.overlay import BLUE, EYE_COLOURS, annotate, draw_faces


def grey(t, level=100, shape=(300, 480), light=Light.STEADY):
    return Frame(np.full(shape, level, np.uint8), t, 0, light)


def eyes(state=EyeState.OPEN):
    return tuple(EyeReport(x, 120.0, state, 1.0) for x in (190.0, 290.0))


def read_back(path):
    """The pictures, and their times."""
    video, pictures, times = cv2.VideoCapture(str(path)), [], []
    while (picture := video.read()[1]) is not None:
        pictures.append(picture)
        times.append(video.get(cv2.CAP_PROP_POS_MSEC) / 1000)
    return pictures, times


def is_red(picture):
    blue, _, red = picture[4, 4].astype(int)
    return red > blue + 100


@pytest.mark.parametrize("state", EyeState)
def test_an_eye_is_marked_round_its_centre_in_the_colour_of_its_state(state):
    picture = draw_faces(grey(0).pixels, [eyes(state)])
    rows, columns = np.nonzero((picture[:, :240] == EYE_COLOURS[state]).all(axis=2))
    assert (columns.min() + columns.max()) / 2 == pytest.approx(190, abs=0.5)
    assert (rows.min() + rows.max()) / 2 == pytest.approx(120, abs=0.5)
    assert (picture[112:128, 170:210] == 100).all()


@pytest.mark.parametrize("shape", [(32, 32), (32, 2000), (2000, 32), (241, 321), (1080, 1920)])
def test_any_frame_is_large_enough_to_read_and_shows_its_alarm(shape):
    hidden = EyeReport(None, None, EyeState.UNKNOWN, None)
    events = [FrameEvent(0, 0, Mode.VISIBLE, (eyes()[0], hidden))]
    events += [Alert(0, kind, "start") for kind in AlertKind]
    picture = annotate(SceneBuilder().follow(grey(0, shape=shape), events, "A caption"))
    assert max(picture.shape) >= 480
    assert picture[0, 0, 2] > 200 > picture[0, 0, 0]


@pytest.mark.parametrize(("gaze", "tip"), [((30, 0), (315, 120)), ((-10, -30), (214, 195))])
def test_the_gaze_points_from_between_the_eyes(gaze, tip):
    seen = FrameEvent(0, 0, Mode.VISIBLE, eyes(), gaze)
    picture = annotate(SceneBuilder().follow(grey(0), [seen]))
    rows, columns = np.nonzero((picture[:230] == BLUE).all(axis=2))
    furthest = np.hypot(columns - 240, rows - 120).argmax()
    assert (columns[furthest], rows[furthest]) == pytest.approx(tip, abs=7)


def test_the_head_a_recent_yawn_and_each_alerts_cause_are_written_out(monkeypatch):
    def words(t, *events, opening=0.05):
        written = []
        monkeypatch.setattr(overlay, "draw_text", lambda _, text, *__: written.append(text))
        seen = FrameEvent(t, 0, Mode.VISIBLE, eyes(), (4, -25))
        face = Observation(t, 0, head=HeadPose(-12.2, 3, 0, 3), mouth=Mouth(opening, 0))
        annotate(scenes.follow(grey(t), [seen, *events], face=face))
        return set(written)

    scenes = SceneBuilder()
    assert "mouth wide" in words(3, opening=0.6) - words(4)
    glance = {"cause": "long_glance", "away_s": 3.0, "turned": "eyes"}
    assert words(
        5,
        Yawn(2, 3),
        Alert(5, AlertKind.DISTRACTED, "start", evidence=glance),
        Alert(5, AlertKind.MICROSLEEP, "start", muted=True, evidence={"closed_s": 1.0}),
    ) >= {
        "head 12 left, 3 up",
        "gaze 4 right, 25 down",
        "yawn 3.0 s",
        "DISTRACTED: long glance, turned eyes",
        "MICROSLEEP (muted): closed 1 s",
    }
    assert "yawn 3.0 s" in words(6) - words(8)


def test_unequal_rings_do_not_strobe():
    scenes = SceneBuilder()
    turns = [(140, Light.BRIGHT), (100, Light.DARK)] * 2
    shown = [
        scenes.follow(grey(n, level, light=light), []) for n, (level, light) in enumerate(turns)
    ]
    assert [scene.pixels[0, 0] for scene in shown[1:]] == [120] * 3


@pytest.mark.parametrize("fps", [12.5, 29.97, 60])
def test_an_alarm_shows_at_its_own_time_though_frames_were_dropped(tmp_path, fps):
    count = round(2 * fps)
    alerts = {
        round(fps): [Alert(1, AlertKind.SLEEP, "start")],
        count - 3: [Alert(2, AlertKind.SLEEP, "end")],
    }
    with AnnotatedVideo(tmp_path / "out.mp4") as video:
        for n in (taken := sorted(set(range(count)) - {3, 8, 9, 10})):
            video.write(grey(5 + round(n / fps, 3)), alerts.get(n, []))
    pictures, times = read_back(tmp_path / "out.mp4")
    assert times == pytest.approx([n / fps for n in taken], abs=0.001)
    red = [n for n, picture in zip(taken, pictures, strict=True) if is_red(picture)]
    assert red == list(range(round(fps), count - 3))


@pytest.mark.parametrize("count", [1, 3])
def test_a_very_short_video_of_odd_size_is_kept_and_closing_twice_is_harmless(tmp_path, count):
    with AnnotatedVideo(tmp_path / "café 100%d.MP4") as video:
        for n in range(count):
            video.write(grey(n / 25, shape=(301, 481)), [])
        video.close()
    assert len(read_back(tmp_path / "café 100%d.MP4")[0]) == count


@pytest.mark.parametrize(
    ("name", "cause"),
    [("missing/out.mp4", "No such file"), ("out.gif", "end in .mp4"), ("in.mp4", "own source")],
)
def test_a_bad_destination_is_refused_at_once_and_nothing_is_lost(tmp_path, name, cause):
    source = tmp_path / "in.mp4"
    source.write_text("precious")
    with pytest.raises(InputError, match=cause):
        AnnotatedVideo(tmp_path / name, source=source)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def save(path, times, live=False):
    with AnnotatedVideo(path, live) as video:
        for t in times:
            video.write(grey(t), [])


def test_running_again_replaces_the_earlier_result(tmp_path):
    (tmp_path / "out.mp4").touch()
    save(tmp_path / "out.mp4", [0, 0.04, 0.08])
    save(tmp_path / "out.mp4", [0, 0.04])
    assert len(read_back(tmp_path / "out.mp4")[0]) == 2


@pytest.mark.parametrize(
    "make",
    [lambda path: path.write_text("footage"), lambda path: save(path, [0], live=True)],
    ids=["somebody else's", "the only copy of a live drive"],
)
def test_a_video_that_cannot_be_made_again_is_never_replaced(tmp_path, make):
    make(tmp_path / "drive.mp4")
    precious = (tmp_path / "drive.mp4").read_bytes()
    with pytest.raises(InputError, match="already exists"):
        save(tmp_path / "drive.mp4", [0, 0.04])
    assert (tmp_path / "drive.mp4").read_bytes() == precious


def test_a_jump_in_the_clock_is_cut_to_ten_seconds(tmp_path):
    save(tmp_path / "out.mp4", [0, 0.5, 1, 600, 600.5, 601])
    assert read_back(tmp_path / "out.mp4")[1] == pytest.approx([0, 0.5, 1, 11, 11.5, 12])


def test_a_file_cut_short_is_reported(tmp_path):
    video = AnnotatedVideo(tmp_path / "out.mp4")
    for n in range(20):
        video.write(grey(n / 25), [])
    (tmp_path / "out.mp4").unlink()
    with pytest.raises(InputError, match="cut short"):
        video.close()


def test_a_full_disk_is_reported(tmp_path):
    video = AnnotatedVideo(tmp_path / "out.mp4")
    (tmp_path / "out.mp4").symlink_to("/dev/full")
    with pytest.raises(InputError, match=r"cut short \(No space"), video:
        video.write(grey(0), [])


def test_a_stalled_live_video_does_not_hold_up_the_frames(tmp_path, monkeypatch):
    stalled, freed = threading.Event(), threading.Event()

    def stall(scene):
        stalled.set()
        assert freed.wait(30)
        return annotate(scene)

    monkeypatch.setattr(drawing, "annotate", stall)
    with AnnotatedVideo(tmp_path / "out.mp4", live=True) as video:
        video.write(grey(0), [])
        assert stalled.wait(30)
        for n in range(1, 50):
            video.write(grey(n / 30), [])
        freed.set()
    assert len(read_back(tmp_path / "out.mp4")[0]) == 1


def test_a_name_that_is_not_utf8_is_refused(tmp_path):
    with pytest.raises(InputError, match="UTF-8"):
        AnnotatedVideo(tmp_path / "caf\udce9.mp4")
