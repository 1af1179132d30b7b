"""Counts wrongly labelled frames in virtual time, on a fake camera with every flaw at once.

python -m tools.measure.strobe [--frames 1000000]
"""

from collections import Counter
from itertools import islice
from math import inf

import click

from tests.hardware.bench import Bench
from tests.hardware.fake_sensor import IMX708, OV9281, Flaws
from tests.hardware.virtual_clock import VirtualClock
from tests.hardware.wired_pins import WiredPins

FLAWS = Flaws(drops=0.05, stamp_jitter=80e-6, late_stamps=0.002, drift=500e-6, hold_ups=0.001)


@click.command()
@click.option("--frames", default=1_000_000, help="In all; half on each kind of shutter.")
@click.option("--seed", default=1)
def main(frames: int, seed: int) -> None:
    wrong = 0
    for shutter, model in (("global", OV9281), ("rolling", IMX708)):
        clock = VirtualClock(lateness=0.0003, hiccups=0.002, seed=seed)
        pins = WiredPins(clock.now, clock.hold_up, memory=256)
        bench = Bench(model, clock=clock, pins=pins, sensor_options={"flaws": FLAWS, "seed": seed})
        count: Counter[str] = Counter()
        with bench.open():
            for shot in islice(bench.shots(inf), frames // 2):
                count.update(
                    frames=1,
                    wrong=shot.wrong,
                    usable=shot.paired,
                    spoilt=shot.truth.ring in ("mixed", "none"),
                )
        wrong += count["wrong"]
        click.echo(
            f"{shutter:8}{count['frames']} frames: {count['wrong']} wrong, "
            f"{count['usable'] / count['frames']:.2%} usable, {count['spoilt']} really mis-lit"
        )
    raise SystemExit(wrong > 0)


if __name__ == "__main__":
    main()
