import errno
import os
import threading
import tracemalloc

import pytest

from edge.capture.recording import Recording
from edge.errors import InputError
from edge.frames import Frame
from edge.outputs.video import recorder as recording_writer
from edge.outputs.video.recorder import Recorder
from tests.recording.helper import contents, noise_frames, write

FRAMES = noise_frames(30)
PACKED_BYTES = 3584


@pytest.fixture
def short_backlog(monkeypatch):
    monkeypatch.setattr(recording_writer, "WAITING_BACKLOG_BYTES", 1)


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
def test_a_full_disk_stops_it_and_keeps_the_whole_frames(tmp_path, disk, short_backlog, count):
    disk.free = 1024 + 6 * PACKED_BYTES + 1000
    with (
        pytest.raises(InputError, match="No space left on device; the first 6 frames are kept"),
        Recorder(tmp_path / "r.tar", "sim") as recorder,
    ):
        for frame in FRAMES[:count]:
            recorder.add(frame)
    assert replay(tmp_path / "r.tar") == contents(FRAMES[:6])
    assert (tmp_path / "r.tar").stat().st_size == recorder.size


def test_a_disk_with_no_room_for_the_closing_member_is_reported(tmp_path, disk):
    disk.free = 1024 + PACKED_BYTES
    with pytest.raises(InputError, match="the first 1 frames are kept"):
        write(tmp_path / "r.tar", FRAMES[:1])


def test_a_stalled_disk_costs_a_camera_frames_but_no_wait_and_little_memory(tmp_path, disk, caplog):
    (noise,) = noise_frames(1, (400, 640))
    frames = [Frame(noise.pixels, n / 60, n) for n in range(100)]
    disk.working.clear()
    tracemalloc.start()
    with Recorder(tmp_path / "r.tar", "camera") as recorder:
        for frame in frames:
            recorder.add(Frame(frame.pixels.copy(), frame.t, frame.index))
        _, peak = tracemalloc.get_traced_memory()
        assert "not keeping up" in caplog.text
        disk.working.set()
    tracemalloc.stop()  # It can crash Python 3.11 while other threads allocate.
    assert peak < 12e6
    assert recorder.frames + recorder.dropped == 100
    assert replay(tmp_path / "r.tar") == contents(frames[: recorder.frames])
    assert f"{recorder.dropped} frames were lost" in caplog.text


def test_frames_are_written_while_a_sync_is_stuck(tmp_path, monkeypatch, short_backlog):
    """A card's long pauses come in syncs. Here one lasts until every frame has been taken."""
    taken = threading.Event()

    def stuck_sync(_):
        assert taken.wait(10)

    monkeypatch.setattr(os, "fsync", stuck_sync)
    monkeypatch.setattr(recording_writer, "SYNC_SECONDS", 0)
    with Recorder(tmp_path / "r.tar", "file") as recorder:
        for frame in FRAMES:
            recorder.add(frame)
        taken.set()
    assert replay(tmp_path / "r.tar") == contents(FRAMES)


def test_a_sync_that_fails_stops_it(tmp_path, monkeypatch, short_backlog):
    def failing_sync(_):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    monkeypatch.setattr(os, "fsync", failing_sync)
    monkeypatch.setattr(recording_writer, "SYNC_SECONDS", 0)
    frames = noise_frames(2000)
    with (
        pytest.raises(InputError, match="Input/output error"),
        Recorder(tmp_path / "r.tar", "file") as recorder,
    ):
        for frame in frames:
            recorder.add(frame)
    assert recorder.frames < len(frames)
