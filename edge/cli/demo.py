"""`lidwatch demo`: the whole monitor on a simulated drive."""

from contextlib import ExitStack
from pathlib import Path

import click


@click.command()
@click.option(
    "--annotate",
    type=click.Path(path_type=Path),
    metavar="OUT.mp4",
    help="Also save the drive as a video, with the results drawn on it.",
)
def command(annotate: Path | None) -> None:
    """Watch the whole monitor work on a simulated drive. It needs no camera."""
    from rich.console import Console

    from edge.cli.demo_view import Commentary, Dashboard
    from edge.monitor import Monitor
    from edge.outputs.drawing import AnnotatedVideo
    from edge.settings import Settings
    from edge.sim import SimulatedCab, demo_drive

    script = demo_drive()
    console = Console(highlight=False)
    commentary = Commentary(console)
    with ExitStack() as stack:
        video = stack.enter_context(AnnotatedVideo(annotate)) if annotate else None
        console.print(f"A simulated drive of {script.seconds:.0f} s, through the real monitor.")
        with console.status("Starting (the first run compiles, which takes a while)"):
            monitor = Monitor(Settings(source="sim", lighting="alternating"))
            cab = SimulatedCab(script)
            next(iter(cab))  # Compiles the simulator's kernels before the clock starts.
        can_draw = console.is_interactive and not console.options.ascii_only
        dashboard = Dashboard(console, script.seconds) if can_draw else None
        if dashboard:
            stack.enter_context(dashboard.live)
        for frame in cab:
            events = monitor.process(frame)
            cab.steer(monitor.hint)
            caption = script.caption(frame.t)
            commentary.tell(frame.t, events, caption)
            if dashboard:
                dashboard.show(frame, events, caption)
            if video:
                video.write(frame, events, caption)
    commentary.sum_up(monitor.finish())
    if annotate:
        click.echo(f"Saved {annotate}")
