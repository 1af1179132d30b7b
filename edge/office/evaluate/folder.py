"""A folder of labelled videos: found, and played to the monitor."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from edge.capture.recording import Recording, is_recording
from edge.capture.source import without_passwords
from edge.errors import InputError
from edge.events import Event
from edge.feedback import VehicleState
from edge.frames import Frame
from edge.monitor import Monitor
from edge.office.evaluate.labels import Labels, read_spans
from edge.office.evaluate.rules import NEAR_S
from edge.office.evaluate.run import Run, summarise
from edge.office.evaluate.sheets import Reel
from edge.settings import Settings
from edge.unit.sources import open_source

SPANS = "spans.csv"
VIDEO_ENDINGS = (
    ".3gp .asf .avi .flv .h264 .h265 .m2ts .m4v .mjpeg .mjpg .mkv .mov .mp4 .mpeg .mpg .mts .ogv "
    ".ts .webm .wmv"
)

Advance = Callable[[float], None]
"""It is told what share of the video is done."""


def labelled_videos(folder: Path) -> dict[str, Labels]:
    """Every video under the folder, by name. A subfolder may have its own `spans.csv`."""
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    labels: dict[str, Labels] = {}
    for table in sorted(name for name in files if Path(name).name.lower() == SPANS):
        for file, own in read_spans(folder / table).items():
            if (name := (Path(table).parent / file).as_posix()) not in files:
                where = f"{folder / table}: line {own[0].line}"
                raise InputError(
                    f"{where}: there is no file {without_passwords(name)!r} in {folder}"
                )
            labels.setdefault(name, Labels()).extend(own)
    if not (names := sorted(name for name in files if name in labels or _is_video(folder, name))):
        raise InputError(f"{folder}: there is no video in it")
    return {name: labels.get(name, Labels()) for name in names}


def _is_video(folder: Path, name: str) -> bool:
    if "/." in f"/{name}":  # Such as the ._ files of macOS.
        return False
    ending = Path(name).suffix.lower()
    return ending in VIDEO_ENDINGS.split() or (ending == ".tar" and is_recording(folder / name))


def read_frames(path: Path, settings: Settings, advance: Advance) -> Iterator[Frame]:
    """Timed from the first frame, as the labels are. A recording has its unit's clock."""
    with open_source(replace(settings, source=str(path.absolute()))) as source:
        for count, frame in enumerate(source):
            if count == 0:
                began = frame.t if isinstance(source, Recording) else 0.0
            if count % 64 == 0 and source.frame_count:
                advance(min(1.0, count / source.frame_count))
            frame.t -= began
            yield frame


def watch(frames: Iterable[Frame], monitor: Monitor, speed_kmh: float | None) -> Iterator[Event]:
    vehicle = VehicleState(speed_kmh=speed_kmh)
    for frame in frames:
        yield from monitor.process(frame, vehicle)
    yield from monitor.finish()


def play(
    path: Path, settings: Settings, speed_kmh: float | None, reel: Reel | None, advance: Advance
) -> Run:
    run, frames = Run(), read_frames(path, settings, advance)
    frames = reel.keeping(frames, run) if reel else frames
    return summarise(watch(frames, Monitor(settings), speed_kmh), into=run)


def check_length(path: Path, run: Run, labels: Labels) -> None:
    if not run.seconds:
        raise InputError(f"{path}: it has only one frame")
    for label in labels:
        if label.start > run.seconds + NEAR_S:
            raise InputError(
                f"{path}: it ends at {run.seconds:.1f} s, but line {label.line} of {SPANS} starts "
                f"at {label.start:g} s; times must be seconds from the start of the video"
            )
