"""Compiles and runs the kernels on an emulated Cortex-A72. Exits 1 unless they match this
processor's results and use NEON. Needs apt, pip and Debian's qemu-user."""

import argparse
import json
import math
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edge.face.network import evaluate
from edge.face.patches import SIDE, cut_patch, standardise
from edge.infrared.kalman import ONE
from edge.sim import Person, Script, SimulatedCab
from edge.visible.ipd import shipped_cascade
from tools.data import BUILD, ROOT
from tools.measure.arm_probe import FPS, HOT_KERNELS, assembly_path
from tools.measure.arm_root import arm_python
from tools.measure.speed import heading, row

CPU = "cortex-a72"
SIZE = (320, 240)
NETWORK_LIMIT = 1e-4
"""Of the largest output."""
# Float sums round differently on the two, and tracking feeds each answer into the next frame.
EYE_LIMIT_PX, OPENNESS_LIMIT, BLINK_LIMIT_S = 1.0, 0.1, 0.01
ACCUMULATORS = 16
"""Four cells of sixteen channels, four floats to a register."""

VECTOR = re.compile(r"\bv\d+\.(16b|8b|8h|4h|4s|2s|2d)\b|\bq\d+\b")
STACK = re.compile(r"\[(sp|x29)\b")

Check = tuple[str, object, bool]


def save_inputs(path: Path) -> None:
    random = np.random.default_rng(0)
    driver = Person().sways().blink(0.6).shuts_eyes(1.5, 1.5).blink(5).shuts_eyes(6, 1.5)
    cab = SimulatedCab(Script(8, driver).sunlight(4), SIZE, FPS)
    frames = np.array([frame.pixels for frame in cab])
    # Each row is elapsed, agility, x, y and noise, from a frame's step to the longest allowed.
    ranges = np.log([(0.004, 1e2, 1, 1, 0.01), (2, 1e7, 8000, 8000, 100)])
    steps = (np.exp(random.uniform(*ranges, (2000, 5))) * ONE).astype(np.int64)
    blocks = random.integers(-128, 128, (200, shipped_cascade()[0].shape[1]), np.int8)
    blocks[0], blocks[1] = -128, 127
    centres = random.uniform(-20, np.add(SIZE, 20), (100, 2)) @ (1, 1j)
    places = np.c_[centres, random.uniform(0.5, 5, 100) * np.exp(1j * random.uniform(-1, 1, 100))]
    patches = np.zeros((len(places), SIDE + 2, SIDE + 2), np.float32)
    for place, patch in zip(places.tolist(), patches, strict=True):
        cut_patch(frames[0], *place, patch)
    standardise(patches)
    # An odd size leaves a remainder after each vector loop.
    noise = random.integers(0, 256, (2, 131, 203), np.uint8)
    np.savez(
        path, frames=frames, steps=steps, blocks=blocks, places=places, patches=patches, noise=noise
    )


def probe(python: list[str], folder: Path, name: str) -> None:
    """With an empty kernel cache, since numba keeps no assembly for a cached kernel."""
    out = folder / name
    out.mkdir()
    subprocess.run(
        [*python, "-m", "tools.measure.arm_probe", folder / "inputs.npz", out],
        cwd=folder / "tree",
        env=os.environ | {"NUMBA_CACHE_DIR": str(out / "cache")},
        check=True,
    )


def compare_kernels(host: Path, arm: Path) -> Iterator[Check]:
    theirs = np.load(arm / "exact.npz")
    for name, ours in np.load(host / "exact.npz").items():
        differing = np.sum(ours != theirs[name]) if ours.shape == theirs[name].shape else ours.size
        yield name, f"{differing} of {ours.size:,} differ", ours.any() and not differing
    theirs = np.load(arm / "networks.npz")
    for name, ours in np.load(host / "networks.npz").items():
        error = np.abs(ours - theirs[name]).max() / np.abs(ours).max()
        yield f"Network: {name}", f"{error:.1g} of the largest output", error <= NETWORK_LIMIT


def compare_monitor(host: Path, arm: Path) -> Iterator[Check]:
    runs = [json.loads((side / "events.json").read_text()) for side in (host, arm)]
    frames = [[event for event in run if event["type"] == "frame"] for run in runs]
    ours, theirs = (
        [(frame["mode"], [eye["state"] for eye in frame["eyes"]]) for frame in run]
        for run in frames
    )
    differing = sum(a != b for a, b in zip(ours, theirs, strict=True))
    both_modes = {mode for mode, _ in ours} >= {"infrared", "visible"}
    figure = f"{differing} of {len(ours)} frames differ"
    yield "Monitor: mode and eye states", figure, both_modes and not differing
    if not differing:
        eyes = zip(*([eye for f in run for eye in f["eyes"]] for run in frames), strict=True)
        pairs = [(a, b) for a, b in eyes if None not in (*a.values(), *b.values())]
        apart = max(math.hypot(a["x"] - b["x"], a["y"] - b["y"]) for a, b in pairs)
        yield "Monitor: eye positions", f"at most {apart:.2g} px apart", apart <= EYE_LIMIT_PX
        apart = max(abs(a["openness"] - b["openness"]) for a, b in pairs)
        yield "Monitor: openness", f"at most {apart:.2g} apart", apart <= OPENNESS_LIMIT
    ours, theirs = ([e for e in run if e["type"] == "alert"] for run in runs)
    yield "Monitor: alerts", f"{len(ours)} here, {len(theirs)} there", bool(ours) and ours == theirs
    ours, theirs = ([e["t"] for e in run if e["type"] == "blink"] for run in runs)
    same = len(ours) == len(theirs) > 0 and np.allclose(ours, theirs, 0, BLINK_LIMIT_S)
    yield "Monitor: blinks", f"{len(ours)} here, {len(theirs)} there", same


def inner_loops(path: Path) -> Iterator[list[str]]:
    """The instructions of each block that branches back to its own label, in the kernel itself."""
    name = path.stem.rpartition(".")[2]
    body = re.search(
        rf"(?ms)^_ZN4edge\w*?\d{name}(_[0-9a-f]{{8}})?B.*?^\.Lfunc_end", path.read_text()
    )[0]
    for loop in re.finditer(r"(?m)^(\.LBB\w+):\n((?:\t.*\n)*?\t(?:b\.|[ct]bn?z).*\s\1\n)", body):
        yield [line.strip() for line in loop[2].splitlines() if not line.startswith("\t.")]


def count(pattern: re.Pattern[str], loop: list[str]) -> int:
    return sum(bool(pattern.search(line)) for line in loop)


def check_assembly(arm: Path) -> Iterator[Check]:
    for path in (assembly_path(arm, kernel) for kernel in HOT_KERNELS):
        loop = max(inner_loops(path), key=lambda loop: count(VECTOR, loop), default=[])
        vector, stack = count(VECTOR, loop), count(STACK, loop)
        figure = f"{vector} of {len(loop)} instructions are NEON, {stack} use the stack"
        yield f"`{path.stem.removeprefix('edge.')}`", figure, vector > len(loop) / 3
    fused = re.compile(r"^fmla\s+(v\d+)\.4s")
    loops = inner_loops(assembly_path(arm, evaluate))
    loop = max(loops, key=lambda loop: count(fused, loop))
    sums = {found[1] for line in loop if (found := fused.match(line))}
    spills = count(STACK, loop) + count(re.compile(r"^st|^mov\s+v"), loop)
    figure = f"{len(sums)} accumulators in {len(loop)} instructions, {spills} spills or copies"
    yield "The network's inner loop", figure, len(sums) == ACCUMULATORS and not spills


def report(host: Path, arm: Path) -> bool:
    abouts = [json.loads((side / "about.json").read_text()) for side in (host, arm)]
    for about in abouts:
        print(f"{about['machine']}: {about['processor_s']:.0f} s of processor time")
    checks = [*compare_kernels(host, arm), *compare_monitor(host, arm), *check_assembly(arm)]
    heading("Check", "Figure", "")
    for name, figure, passed in checks:
        row(name, figure, "ok" if passed else "FAILED")
    return all(passed for *_, passed in checks)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if not shutil.which("qemu-aarch64"):
        sys.exit("qemu-aarch64 is missing: sudo apt install qemu-user")
    folder = BUILD / "arm" / "run"
    shutil.rmtree(folder, ignore_errors=True)
    # Both processors run this copy, so the checkout may change meanwhile.
    for package in ("edge", "tools"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / package, folder / "tree" / package, ignore=ignored)
    emulated = arm_python(BUILD / "arm" / "root", CPU)
    save_inputs(folder / "inputs.npz")
    probe([sys.executable], folder, "host")
    probe(emulated, folder, "arm")
    sys.exit(not report(folder / "host", folder / "arm"))


if __name__ == "__main__":
    main()
