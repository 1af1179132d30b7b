import io
import struct
import tarfile
import zlib
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.capture import recording_format as layout
from edge.capture.recording import Recording, is_recording
from edge.errors import InputError
from edge.frames import Frame
from edge.outputs.video.recorder import Recorder
from tests.recording.helper import contents, noise_frames, write

FRAMES = noise_frames(8)
HEADER = layout.member(layout.HEADER_NAME, b'{"format":1,"software":"9","source":"sim","new":1}')


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return write(tmp_path_factory.mktemp("recording") / "whole.tar", FRAMES)


def replay(path, data=None):
    if data is not None:
        path.write_bytes(data)
    with Recording(path) as recording:
        return contents(recording)


def frame_members(path):
    with tarfile.open(path) as tar:
        return [member for member in tar if member.name.startswith("frames/")]


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def test_pixels_times_indices_and_lights_come_back_exactly(whole, caplog):
    with Recording(whole) as recording:
        assert recording.frame_count == 8
        assert contents(recording) == contents(FRAMES)
    assert not caplog.text


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_time_survives_its_name(t):
    label = layout.FRAME_NAME.fullmatch(
        layout.frame_name(Frame(FRAMES[0].pixels, np.float64(t), 0))
    )
    assert float(label["t"]) == t


def test_ordinary_tools_open_it(whole):
    with tarfile.open(whole) as tar:
        first = tar.extractfile(frame_members(whole)[0]).read()
    assert (cv2.imdecode(np.frombuffer(first, np.uint8), -1) == FRAMES[0].pixels).all()


def test_it_is_known_by_its_contents_not_its_name(whole, tmp_path):
    (tmp_path / "drive.mp4").write_bytes(whole.read_bytes())
    with tarfile.open(tmp_path / "other.tar", "w") as tar:
        tar.addfile(tarfile.TarInfo("notes.txt"), io.BytesIO())
    assert is_recording(tmp_path / "drive.mp4")
    assert not is_recording(tmp_path / "other.tar")


def test_a_camera_fault_returns_on_the_same_frames(tmp_path):
    faults = [None, None, "dark ring is dead", "dark ring is dead", None, "é", None, None]
    with Recorder(tmp_path / "r.tar", "camera") as recorder:
        for frame, fault in zip(FRAMES, faults, strict=True):
            recorder.add(frame, fault)
    with Recording(tmp_path / "r.tar") as recording:
        assert [recording.fault() for _ in recording] == faults


@pytest.mark.parametrize("tail", [b"", bytes(8192)], ids=["truncated", "zero-filled"])
def test_cut_anywhere_it_opens_up_to_the_cut(whole, tmp_path, caplog, capfd, tail):
    ends = [member.offset_data + member.size for member in frame_members(whole)]
    for cut in range(ends[0], ends[-1] + 600, 211):
        caplog.clear()
        kept = sum(end <= cut for end in ends)
        assert replay(tmp_path / "cut", whole.read_bytes()[:cut] + tail) == contents(FRAMES[:kept])
        assert f"cut short after {kept} frames" in caplog.text or cut > ends[-1]
    assert "libpng" not in capfd.readouterr().err


def test_cut_before_any_frame_is_an_error(whole, tmp_path):
    with pytest.raises(InputError, match="before its first frame"):
        replay(tmp_path / "cut", whole.read_bytes()[:1500])


def test_damage_inside_a_finished_recording_is_an_error(whole, tmp_path):
    data = bytearray(whole.read_bytes())
    data[frame_members(whole)[5].offset_data + 900] ^= 1
    with pytest.raises(InputError, match="damaged after 5 frames"):
        replay(tmp_path / "bad", data)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.data())
def test_a_changed_byte_never_gives_a_wrong_frame(whole, data):
    changed = bytearray(whole.read_bytes())
    changed[data.draw(st.integers(0, len(changed) - 1))] ^= data.draw(st.integers(1, 255))
    with suppress(InputError):
        assert replay(whole.with_name("changed"), changed) == contents(FRAMES)


def test_members_and_fields_from_a_later_release_are_passed_over(tmp_path):
    frame = layout.member(layout.frame_name(FRAMES[0]), png(FRAMES[0].pixels))
    data = HEADER + layout.member("speed.json", b"80") + frame
    assert replay(tmp_path / "r", data) == contents(FRAMES[:1])


def huge_member():
    info = tarfile.TarInfo("frames/0_0.0_dark.png")
    info.size = 7_000_000_000
    return info.tobuf(tarfile.USTAR_FORMAT)


def huge_picture():
    picture = bytearray(png(FRAMES[0].pixels))
    picture[16:24] = struct.pack(">II", 30_000, 30_000)
    picture[29:33] = zlib.crc32(picture[12:29]).to_bytes(4)
    return layout.member("frames/0_0.0_dark.png", bytes(picture))


def frame_at(t, pixels=FRAMES[0].pixels):
    return layout.member(f"frames/0_{t}_dark.png", png(pixels))


REFUSED = {
    "format 2 is newer": layout.member(layout.HEADER_NAME, b'{"format":2,"source":{}}'),
    "header is damaged": layout.member(layout.HEADER_NAME, b"{"),
    "claims 7000000000 bytes": HEADER + huge_member(),
    "is 30000x30000": HEADER + huge_picture(),
    "8-bit grey": HEADER + frame_at(0.0, np.zeros((40, 40, 3), np.uint8)),
    "time does not advance at frames/0_1.0": HEADER + frame_at(2.0) + frame_at(1.0),
    "time does not advance at frames/0_1e": HEADER + frame_at("1e+999"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_replayed_is_refused_in_one_line(tmp_path, cause):
    with pytest.raises(InputError, match=rf"^\S*odd.tar: .*{cause}.*$"):
        replay(tmp_path / "odd.tar", REFUSED[cause])
