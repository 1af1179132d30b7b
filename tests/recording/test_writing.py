import errno
import os
import threading

import pytest

from edge.capture.recording import Recording
from edge.capture.recording_writer import Recorder
from edge.errors import InputError
from tests.recording.helper import contents, noise_frames, write

FRAMES = noise_frames(30)
FIVE_FRAMES = 5 * FRAMES[0].pixels.nbytes


class Disk:
    """Stands between the recorder's thread and the real file."""

    def __init__(self):
        self.free = 10**9
        self.working = threading.Event()
        self.working.set()
        self._write = os.write

    def write(self, descriptor, data):
        if threading.current_thread().name != "record-disk":
            return self._write(descriptor, data)
        assert self.working.wait(10)
        if not self.free:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        written = self._write(descriptor, data[: self.free])
        self.free -= written
        return written


@pytest.fixture
def disk(monkeypatch):
    disk = Disk()
    monkeypatch.setattr(os, "write", disk.write)
    return disk


def replay(path):
    with Recording(path) as recording:
        return contents(recording)


def test_an_existing_file_is_left_alone(tmp_path):
    (tmp_path / "r.tar").write_text("precious")
    with pytest.raises(InputError, match="already exists"):
        write(tmp_path / "r.tar", FRAMES)
    assert (tmp_path / "r.tar").read_text() == "precious"


def test_only_the_owner_can_read_it(tmp_path):
    assert write(tmp_path / "r.tar", FRAMES).stat().st_mode & 0o077 == 0


def test_no_frames_leave_no_file(tmp_path):
    assert not write(tmp_path / "r.tar", []).exists()


@pytest.mark.parametrize("count", [7, 30], ids=["at the end", "on the way"])
def test_a_full_disk_stops_it_and_keeps_the_whole_frames(tmp_path, disk, count):
    disk.free = 1024 + 6 * 3584 + 1000
    with (
        pytest.raises(InputError, match="No space left on device; the first 6 frames are kept"),
        Recorder(tmp_path / "r.tar", "sim", FIVE_FRAMES) as recorder,
    ):
        for frame in FRAMES[:count]:
            recorder.add(frame)
    assert replay(tmp_path / "r.tar") == contents(FRAMES[:6])
    assert (tmp_path / "r.tar").stat().st_size == recorder.size


def test_a_disk_with_no_room_for_the_closing_member_is_reported(tmp_path, disk):
    disk.free = 1024 + 3584
    with pytest.raises(InputError, match="the first 1 frames are kept"):
        write(tmp_path / "r.tar", FRAMES[:1])


def test_a_stalled_disk_never_holds_up_a_camera_and_the_loss_is_told(tmp_path, disk, caplog):
    disk.working.clear()
    with Recorder(tmp_path / "r.tar", "camera", FIVE_FRAMES) as recorder:
        for frame in FRAMES:
            recorder.add(frame)
        assert "not keeping up" in caplog.text
        disk.working.set()
    assert (recorder.frames, recorder.dropped) == (5, 25)
    assert replay(tmp_path / "r.tar") == contents(FRAMES[:5])
    assert "25 frames were lost" in caplog.text


def test_a_file_waits_for_the_disk_and_loses_nothing(tmp_path):
    with Recorder(tmp_path / "r.tar", "file", backlog_bytes=1) as recorder:
        for frame in FRAMES:
            recorder.add(frame)
    assert replay(tmp_path / "r.tar") == contents(FRAMES)
