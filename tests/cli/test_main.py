"""What every command does when its surroundings fail it."""

import os
import subprocess
import sys

import pytest

from tests.cli.conftest import COMMAND

# Permissions do not bind root, so every folder but the temporary one is refused instead.
READ_ONLY_INSTALL = """
import os, tempfile, click
from edge import cli

def only_temporary(real, refuse):
    return lambda path, *more, **named: (
        real(path, *more, **named) if str(path).startswith(tempfile.tempdir) else refuse()
    )

def read_only():
    raise OSError(30, "Read-only file system")

tempfile.tempdir = os.environ["TMPDIR"]
os.access = only_temporary(os.access, lambda: False)
os.makedirs = only_temporary(os.makedirs, read_only)
load_kernels = click.Command("run", callback=lambda: __import__("edge.monitor"))
cli.main.get_command = lambda *_: load_kernels
cli.main(["run"])
"""


def test_with_nowhere_to_cache_kernels_they_still_load(tmp_path):
    command = [sys.executable, "-c", READ_ONLY_INSTALL]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    [line] = done.stderr.splitlines()
    assert done.returncode == 0
    assert "NUMBA_CACHE_DIR" in line
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
@pytest.mark.parametrize("command", [["locate", "gone.png"], ["run", "--source", "trace.csv"]])
def test_an_unusable_standard_output_is_named(tmp_path, command, redirection):
    (tmp_path / "trace.csv").write_text("t,left,right\n0,1,1\n0.1,1,1\n")
    shell = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, *command]
    done = subprocess.run(shell, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Error: standard output")


def test_a_folder_is_not_said_to_be_missing(lidwatch, tmp_path):
    assert "not a file" in lidwatch("run", "--source", tmp_path).stderr
