import json
import subprocess
import sys

import pytest

from edge.monitor import warm_up
from tests.sim.staging import Person, Script, SimulatedCab, write_video

COMMAND = [sys.executable, "-m", "edge"]


@pytest.fixture(scope="session")
def lidwatch():
    """Runs the real command; the result also has its parsed `lines`."""
    warm_up()  # A first start reports its progress on standard error.

    def run(*arguments):
        done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)
        done.lines = [json.loads(line) for line in done.stdout.splitlines() if line[:1] == "{"]
        return done

    return run


@pytest.fixture
def start():
    processes = []

    def start(*arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def nap(tmp_path_factory):
    """Four seconds of alternating light, with the eyes shut from 1.5 s to 3 s."""
    path = tmp_path_factory.mktemp("videos") / "a nap, café.avi"
    write_video(path, SimulatedCab(Script(4, Person().shuts_eyes(1.5, 1.5)), (320, 240), 30), 30)
    return path
