"""A progress bar on standard error for a long run on a file."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from edge.unit.pipeline import Pipeline

LONG_RUN_S, REFRESH_S = 1.5, 0.25


@contextmanager
def progress_bar(pipeline: Pipeline) -> Iterator[None]:
    done = threading.Event()
    painter = threading.Thread(target=_paint, args=(pipeline, done), name="progress", daemon=True)
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()


def _paint(pipeline: Pipeline, done: threading.Event) -> None:
    while not done.wait(LONG_RUN_S):
        if total := pipeline.source and pipeline.source.frame_count:
            from rich.console import Console
            from rich.progress import Progress

            console = Console(stderr=True)
            with Progress(
                console=console, transient=True, auto_refresh=False, redirect_stdout=False
            ) as progress:
                task = progress.add_task("Judging", total=total)
                while not done.is_set():
                    progress.update(task, completed=pipeline.frames_done, refresh=True)
                    done.wait(REFRESH_S)
