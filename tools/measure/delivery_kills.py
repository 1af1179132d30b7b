"""Kill the broker and the monitor at random, and see that every journalled alert arrives in order.

python -m tools.measure.delivery_kills --rounds 100
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click

from edge.outputs.journal import read_journal
from tools.measure.delivery_rig import (
    Mosquitto,
    Subscriber,
    killed_at_exit,
    wait_until,
    write_dozing_trace,
)

# What docs/protocol.md asks of a fleet's broker.
DURABLE = "persistence true\nautosave_on_changes true\nautosave_interval 1\nmax_queued_messages 0"


@dataclass(frozen=True)
class Outcome:
    journalled: int
    lost: int
    repeats: int
    in_order: bool


def kill_rounds(folder: Path, rounds: int, seed: int) -> Outcome:
    chance = random.Random(seed)
    long_trace, quiet_trace = folder / "dozing.csv", folder / "awake.csv"
    write_dozing_trace(long_trace, closures=200)
    write_dozing_trace(quiet_trace, closures=0)
    journalled: dict[tuple[str, int], None] = {}

    with (
        Mosquitto(folder, DURABLE) as broker,
        Subscriber(broker.port, "lidwatch/+/alert", session="office") as office,
    ):

        def monitor(trace: Path) -> subprocess.Popen[bytes]:
            return subprocess.Popen(
                [sys.executable, "-m", "edge", "run", "--source", trace, "--mqtt", broker.url],
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"STATE_DIRECTORY": str(folder)},
                pipesize=4096,  # So that reading its output paces it.
            )

        # Its messages make the broker save the session.
        with killed_at_exit(monitor(quiet_trace)) as first:
            first.communicate()
        for _ in range(rounds):
            with killed_at_exit(monitor(long_trace)) as process:
                _one_round(process, broker, chance)
            stored = read_journal(folder / "journal.sqlite")
            journalled |= dict.fromkeys((alert.boot, alert.seq) for alert in stored)
        with killed_at_exit(monitor(quiet_trace)) as last:
            last.communicate()

        # The broker keeps order, so all that is coming has come when this has.
        office.client.publish("lidwatch/end/alert", '{"boot": "end", "seq": 0}', qos=1)
        wait_until(lambda: office.received and "/end/" in office.received[-1].topic, 120)

    arrivals = [(alert["boot"], alert["seq"]) for alert in office.json("alert")]
    distinct = dict.fromkeys(arrivals)
    return Outcome(
        journalled=len(journalled),
        lost=len(journalled.keys() - distinct.keys()),
        repeats=len(arrivals) - len(distinct),
        in_order=[key for key in distinct if key in journalled]
        == [key for key in journalled if key in distinct],
    )


def _one_round(process: subprocess.Popen[bytes], broker: Mosquitto, chance: random.Random) -> None:
    """The broker dies and returns; the monitor dies before, between or after."""
    steps = [broker.kill, broker.start]
    steps.insert(chance.randrange(3), process.kill)
    assert process.stdout is not None
    if not process.stdout.readline():
        raise RuntimeError("lidwatch run did not start")
    for step in steps:
        for _ in range(chance.randrange(150)):
            process.stdout.readline()
            time.sleep(chance.uniform(0, 0.008))
        step()


@click.command()
@click.option("--rounds", default=100, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(rounds: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        outcome = kill_rounds(Path(folder), rounds, seed)
    print(f"{rounds} rounds: {outcome}")
    raise SystemExit(not outcome.journalled or bool(outcome.lost) or not outcome.in_order)


if __name__ == "__main__":
    main()
