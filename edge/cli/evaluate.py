"""`lidwatch evaluate`."""

from pathlib import Path

import click

from edge.cli.options import chosen_settings, config_option, file_name, fps_option, number_from


@click.command("evaluate")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@config_option
@fps_option
@click.option("--speed", type=number_from(0, 300), metavar="KMH", help="The vehicle's speed.")
@click.option(
    "-o",
    "--output",
    type=file_name,
    metavar="FOLDER",
    default="evaluation",
    show_default=True,
    help="The folder for findings.csv and the contact sheets.",
)
@click.option("--no-sheets", is_flag=True, help="Draw no contact sheets, and so save no picture.")
def command(
    folder: Path,
    config: Path | None,
    video_fps: float | None,
    speed: float | None,
    output: Path,
    no_sheets: bool,
) -> None:
    """Score the monitor on the videos in FOLDER, against the labels in FOLDER/spans.csv.

    The columns of spans.csv are file, kind, start and end, with times in seconds. The main kinds
    are shut, yawn, away and down. All other time counts as awake, with the eyes on the road.
    """
    from edge.office.evaluate.evaluation import Evaluation

    settings = chosen_settings(config, video_fps=video_fps)
    Evaluation(folder, settings, speed, output, not no_sheets).run()
