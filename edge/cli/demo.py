"""`lidwatch demo`: the whole monitor on a simulated drive."""

from contextlib import ExitStack
from pathlib import Path

import click
from rich.console import Console

from edge.capture.pacing import Pace
from edge.cli.demo_view import Commentary, Dashboard
from edge.cli.options import annotate_option
from edge.outputs.taps import Tap
from edge.outputs.video.drawing import AnnotatedVideo
from edge.settings import Settings
from edge.unit.pipeline import Pipeline


@click.command()
@annotate_option
@click.option(
    "--sound/--silent", default=None, help="Whether the alarm is heard; by default, on a terminal."
)
def command(annotate: Path | None, sound: bool | None) -> None:
    """Watch and hear the whole monitor work on a simulated drive. It needs no camera."""
    from edge import sim
    from edge.monitor import warm_up

    script, console = sim.demo_drive(), Console(highlight=False)
    sound = console.is_interactive if sound is None else sound
    can_draw = console.is_interactive and not console.options.ascii_only
    with ExitStack() as stack:
        taps: list[Tap] = [Commentary(console, script.caption)]
        if annotate:
            taps.append(stack.enter_context(AnnotatedVideo(annotate, caption=script.caption)))
        console.print(f"A simulated drive of {script.seconds:.0f} s, through the real monitor.")
        with console.status("Starting (the first run compiles, which takes a while)"):
            warm_up()
            cab = sim.SimulatedCab(script)
            next(iter(cab))  # Compiles the simulator's kernels before the clock starts.
        if can_draw:
            taps.append(dashboard := Dashboard(console, script.seconds, script.caption))
            stack.enter_context(dashboard.live)
        settings = Settings(source="sim", lighting="alternating").changed({"speaker.enabled": True})
        pace = Pace() if sound or can_draw else None
        Pipeline(settings, taps=taps, open_frames=lambda _: cab, sound=sound, pace=pace).run()
    if annotate:
        click.echo(f"Saved {annotate}")
