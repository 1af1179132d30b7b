"""A progress bar on standard error for a run on a file."""

from collections.abc import Sequence

from rich.console import Console
from rich.progress import Progress

from edge.events import Event
from edge.frames import Frame
from edge.observations import Observation
from edge.outputs.taps import Tap
from edge.unit.pipeline import Pipeline

FRAMES_A_STEP = 100


class ProgressBar(Tap):
    """The caller stops `bar`."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._pipeline, self._task = pipeline, self.bar.add_task("Judging")

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        source = self._pipeline.source
        if (observation.index + 1) % FRAMES_A_STEP == 0 and source and source.frame_count:
            self.bar.start()
            self.bar.update(self._task, completed=observation.index, total=source.frame_count)
