"""The outputs' delay, cost and losses: `python -m tools.measure.delivery --help`. Linux only.

The broker and the pseudo-terminal are real, the pins are gpiozero's mocks and the driver a script.
"""

import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import click
import msgspec
import numpy as np
from gpiozero.pins.mock import MockFactory

from edge.events import Alert, AlertKind, Event, Health, Status
from edge.fatigue.judge import Judge
from edge.observations import Eye, EyeState, HeadPose, Mode, Observation
from edge.outputs.hub import Outputs
from edge.outputs.journal.reader import read_journal
from edge.outputs.journal.records import type_of
from edge.outputs.sound.alarm import Alarm
from edge.settings import Settings
from tools.measure.delivery_rig import Mosquitto, SerialHost, Subscriber, killed_at_exit, wait_until

# What docs/protocol.md asks of a fleet's broker.
DURABLE = "persistence true\nautosave_on_changes true\nautosave_interval 1\nmax_queued_messages 0"
OPEN, SHUT = (Eye(0, 0, EyeState.OPEN, 0.15),) * 2, (Eye(0, 0, EyeState.CLOSED, 0.0),) * 2


def unit(stack: ExitStack, folder: Path, url: str, **tables: object) -> Outputs:
    tables |= {"mqtt": {"url": url}, "journal": {"file": str(folder / "journal.sqlite")}}
    nowhere = stack.enter_context(Path(os.devnull).open("wb"))  # noqa: SIM115
    return stack.enter_context(Outputs(msgspec.convert(tables, Settings), "camera", nowhere, False))


def drive(outputs: Outputs, every_s: int) -> Iterator[tuple[float, list[Event]]]:
    """Ten frames to a scripted second, with a microsleep `every_s`. Yields them to be sent."""
    trip, health = Judge(Settings()), Health("0.1.0", "0123456789ab", 59.9, 61.2, False)
    for index in itertools.count():
        shut = index > 200 and (index % (10 * every_s) < 15 or index % 40 == 30)
        seen = Observation(index / 10, index, Mode.VISIBLE, SHUT if shut else OPEN)
        seen.head, began = HeadPose(-3, 2, 0, 3), time.monotonic()
        events = trip.judge(seen, outputs.vehicle(), 0.0)
        # The beeps of `drowsy` could be taken for the next alarm's.
        events = [event for event in events if getattr(event, "kind", "") != AlertKind.DROWSY]
        for event in events:
            if type(event) is Status:
                event.source, event.health = "camera", health
        yield began, events
        outputs.taps[0].see(None, seen, events)


@click.group()
def main() -> None:
    pass


@main.command()
@click.option("--closures", default=40, show_default=True)
@click.option("--stalled", is_flag=True, help="Freeze the broker, and leave the port unread.")
def delay(closures: int, stalled: bool) -> None:
    """From the deciding frame's eyes to the buzzer's pin and to an MQTT subscriber."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker, host = stack.enter_context(Mosquitto(folder)), SerialHost(folder / "tty")
        office = stack.enter_context(Subscriber(broker.port))
        host.clog() if stalled else stack.enter_context(host.reading())
        settings, pins = msgspec.convert({"speaker": {"enabled": False}}, Settings), MockFactory()
        pin, rises = pins.pin(settings.buzzer.pin), []
        pin._change_state = lambda high: high and rises.append(time.monotonic())
        alarm = stack.enter_context(Alarm(settings, True, pins))
        outputs = unit(stack, folder, broker.url, serial={"port": str(host.path)})
        wait_until(lambda: office.on("availability"))
        if stalled:
            broker.freeze()
            stack.callback(broker.thaw)
        alerts = []
        for began, events in itertools.islice(drive(outputs, 10), 250 + 100 * closures):
            alarm.send(events)
            outputs.send(events)
            alerts += [(began, event) for event in events if type(event) is Alert]
            time.sleep(0.01)
        starts = [began for began, alert in alerts if alert.phase == "start"]
        delays = {"buzzer": [next(r for r in rises if r > began) - began for began in starts]}
        if not stalled:
            arrivals = zip(office.on("alert"), alerts, strict=True)
            delays["subscriber"] = [message.at - began for message, (began, _) in arrivals]
    for name, seconds in delays.items():
        median, worst = np.percentile(seconds, [50, 100]) * 1000
        print(f"{name}: median {median:.1f} ms, worst {worst:.1f} ms, of {len(seconds)}")


@main.command()
def traffic() -> None:
    """The size of each type of MQTT message, over 20 minutes with a microsleep in each."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Mosquitto(folder))
        office = stack.enter_context(Subscriber(broker.port))
        outputs = unit(stack, folder, broker.url, device={"id": "raspberrypi-a1b2c3d4"})
        for _, events in itertools.islice(drive(outputs, 60), 12_100):
            outputs.send(events)
            outputs.catch_up()
        outputs.close()
        wait_until(lambda: office.on("availability")[-1].payload == b"stopped")
    for leaf in ("state", "minute", "unit", "alert", "curves"):
        sizes = [len(message.payload) for message in office.on(leaf)]
        print(f"{leaf}: {len(sizes)} of {np.mean(sizes):.0f} bytes")


@main.command(hidden=True)
@click.argument("folder", type=Path)
@click.argument("url")
def doze(folder: Path, url: str) -> None:
    """The unit that `kills` kills. Each line of input is ten seconds of its drive."""
    with ExitStack() as stack:
        outputs = unit(stack, folder, url)
        frames = drive(outputs, 10)
        for _ in sys.stdin:
            for _, events in itertools.islice(frames, 100):
                outputs.send(events)
            print(flush=True)


def kill_rounds(folder: Path, rounds: int) -> tuple[int, int, bool]:
    """How many records were journalled, how many never arrived, and if alerts came in order."""
    chance, journal = random.Random(0), folder / "journal.sqlite"
    with Mosquitto(folder, DURABLE) as broker, Subscriber(broker.port, session="office") as office:
        command = [sys.executable, "-m", "tools.measure.delivery", "doze", folder, broker.url]
        subprocess.run(command, input=b"", check=True)  # It makes the broker save the session.
        for _ in range(rounds):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            with killed_at_exit(subprocess.Popen(command, **pipes)) as process:
                steps = [broker.kill, broker.start]
                steps.insert(chance.randrange(3), process.kill)
                for step in steps:
                    for _ in range(0 if process.poll() else chance.randrange(4, 12)):
                        process.stdin.write(b"\n")
                        process.stdout.readline()
                        time.sleep(chance.uniform(0, 0.02))
                    step()
                    if step == process.kill:
                        process.wait()
        for _ in range(rounds):  # A stop flushes for 5 s, which may not clear the backlog.
            subprocess.run(command, input=b"", check=True)
            if not any(waiting for _, _, waiting in read_journal(journal).rows):
                break
        # The broker keeps order, so all that is coming has come when this has.
        office.client.publish("end/mark", qos=1)
        wait_until(lambda: office.on("mark"), 120)
    kept = [(r.boot, type_of(r), r.seq) for r in read_journal(journal).records]
    sent = (message for leaf in {key[1] for key in kept} for message in office.json(leaf))
    arrived = dict.fromkeys((message["boot"], message["type"], message["seq"]) for message in sent)
    both = {key for key in kept if key[1] == "alert"} & arrived.keys()
    in_order = [key for key in arrived if key in both] == [key for key in kept if key in both]
    return len(kept), len(set(kept) - arrived.keys()), in_order


@main.command()
@click.option("--rounds", default=30, show_default=True)
def kills(rounds: int) -> None:
    """Kill the broker and the unit at random, and see that every journalled record arrives."""
    with tempfile.TemporaryDirectory() as folder:
        kept, lost, in_order = kill_rounds(Path(folder), rounds)
    print(f"{kept} records journalled, {lost} lost; alerts in order: {in_order}")
    sys.exit(not kept or bool(lost) or not in_order)


if __name__ == "__main__":
    main()
