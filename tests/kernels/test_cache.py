"""Three small modules are edited and imported afresh, as after an upgrade."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from edge.kernels import processor

SOURCES = {
    "limits": "GAIN = 2",
    "helper": "from limits import GAIN\n@kernel\ndef scaled(x: float): return GAIN * x",
    "entry": "import helper\n@kernel\ndef answer(x: float): return helper.scaled(x) + 1",
}


class Project:
    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        for name, source in SOURCES.items():
            (folder / f"{name}.py").write_text(f"from edge.kernels import kernel\n{source}\n")

    def edit(self, name, old, new):
        path = self.folder / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))

    def run(self):
        """The answer, and whether it had to be compiled."""
        for name in SOURCES:
            sys.modules.pop(name, None)
        answer = importlib.import_module("entry").answer
        assert answer(10.0) == answer(10)
        assert len(answer.signatures) == 1
        return answer(10.0), bool(answer.stats.cache_misses)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    project = Project(tmp_path)
    assert project.run() == (21, True)
    return project


def test_a_change_to_any_kernel_or_constant_that_is_used_replaces_the_code(project):
    project.edit("helper", "GAIN * x", "GAIN + x")
    assert project.run() == (13, True)
    project.edit("limits", "2", "3")
    assert project.run() == (14, True)
    assert len(list(project.cache.iterdir())) == 1


def test_a_change_to_a_member_of_an_enum_replaces_the_code(project):
    project.edit("limits", "GAIN = 2", "from enum import IntEnum\nclass GAIN(IntEnum): HIGH = 2")
    project.edit("helper", "GAIN * x", "GAIN.HIGH.value * x")
    assert project.run() == (21, True)
    project.edit("limits", "2", "3")
    assert project.run() == (31, True)


def test_other_changes_cost_nothing(project):
    project.edit("helper", "@kernel", "UNUSED = 1  # A comment.\n\n@kernel")
    project.edit("entry", "import helper", "import helper\n\n")
    assert project.run() == (21, False)


def test_a_file_cut_short_by_a_power_failure_is_made_again(project):
    [path] = project.cache.iterdir()
    path.write_bytes(path.read_bytes()[:-100])
    assert project.run() == (21, True)
    assert project.run() == (21, False)


def test_a_cache_may_be_moved_and_is_never_written_while_it_is_good(project, monkeypatch):
    clone = project.cache.rename(project.folder / "clone")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(clone))
    paths = [clone, *clone.iterdir()]
    for path in paths:
        os.utime(path, (0, 0))
    assert project.run() == (21, False)
    assert not any(path.stat().st_mtime for path in paths)


def test_with_nowhere_to_keep_it_a_kernel_still_runs_and_says_so(project, monkeypatch, caplog):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(project.folder / "entry.py" / "cache"))
    assert project.run() == (21, True)
    assert "compiling entry.answer" in caplog.text
    assert "NUMBA_CACHE_DIR" in caplog.text


@pytest.mark.skipif(not processor.PROCESSORS, reason="no package is built for this machine")
def test_packaged_kernels_load_with_no_variable_set_until_the_source_is_edited(project):
    kernels = shutil.copytree(
        Path(processor.__file__).parent,
        project.folder / "edge" / "kernels",
        ignore=shutil.ignore_patterns("*.kernel"),
    )
    (kernels.parent / "__init__.py").touch()

    def start(**variables):
        """numba is imported first, as it may be in a user's program."""
        code = "import numba, entry as e; print(e.answer(10.0), len(e.answer.stats.cache_misses))"
        command = [sys.executable, "-B", "-c", code]
        plain = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
        return subprocess.check_output(command, cwd=project.folder, env=plain | variables).split()

    oldest = list(processor.PROCESSORS)[-1]
    packaged = kernels / processor.PACKAGED.name / oldest
    assert start(NUMBA_CPU_NAME=oldest, NUMBA_CACHE_DIR=str(packaged)) == [b"21.0", b"1"]
    assert start() == [b"21.0", b"0"]
    project.edit("helper", "GAIN * x", "GAIN + x")
    assert start() == [b"13.0", b"1"]
