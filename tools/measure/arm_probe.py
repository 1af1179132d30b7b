"""Runs single kernels, then the whole monitor, on saved inputs. Run once on each processor."""

import json
import platform
import sys
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

from edge.face import network, patches
from edge.frames import Frame, Light
from edge.infrared import difference, kalman, motion, regions
from edge.infrared import patches as infrared_patches
from edge.monitor import Monitor
from edge.visible import ipd, window

FPS = 30
TURNS = (Light.BRIGHT, Light.DARK)
NETWORKS = ("finder", "checker", "reader")
HOT_KERNELS = (
    network.evaluate,
    ipd.integer_sums,
    ipd.score_region,
    difference.subtract,
    difference.cell_sums,
    difference.fill_field,
    regions.spot_heights,
    regions.halve,
    infrared_patches.cut,
    motion.correlations,
    patches.standardise,
    window.difference_of_gaussians,
)

Results = dict[str, np.ndarray]


def kalman_states(steps: np.ndarray) -> Results:
    state, states = np.zeros(kalman.STATE_SIZE, np.int64), []
    kalman.start(state, 0, 0, 0, 0, kalman.ONE, 1000 * kalman.ONE)
    for elapsed, agility, x, y, noise in steps.tolist():
        kalman.predict(state, elapsed, agility)
        kalman.correct(state, x, y, noise)
        states.append(state.copy())
    return {"Kalman states": np.array(states)}


def ipd_sums(blocks: np.ndarray) -> Results:
    weights, means, *_ = ipd.shipped_cascade()
    stages = list(zip(weights, means, strict=True))
    sums = [ipd.integer_sums(block, *stage) for block in blocks for stage in stages]
    return {"IPD sums": np.array(sums)}


def infrared_pass(pairs: list[np.ndarray]) -> Results:
    pyramids, found, fields = [], [], []
    for first, second in pairs:
        workspace = regions.make_workspace(first.shape)
        table = np.zeros(regions.MOST_REGIONS, regions.REGION)
        table = table[: regions.find_regions(first, second, workspace, table)]
        pyramids.append(workspace.ravel())
        found += [table[name] for name in ("x", "y", "size", "sign")]
        difference.fill_field(first, 1, field := np.empty_like(first))
        fields.append(field.ravel())
    return {
        "Difference pyramid and spot heights": np.concatenate(pyramids),
        "Regions kept by the histogram": np.concatenate(found),
        "Interlaced fields": np.concatenate(fields),
    }


def sampled_patches(pixels: np.ndarray, places: np.ndarray) -> Results:
    upright, turned = [], []
    padded = np.zeros((len(places), patches.SIDE + 2, patches.SIDE + 2), np.float32)
    for (centre, step), patch in zip(places.tolist(), padded, strict=True):
        x, y = centre.real, centre.imag
        upright += [infrared_patches.cut(pixels, x, y, cell, 37, 21) for cell in (1.0, step.real)]
        turned.append(infrared_patches.warp(pixels, x, y, step.real, step.imag, 24, 16))
        patches.cut_patch(pixels, centre, step, patch)
    return {
        "Upright infrared patches": np.array(upright),
        "Turned infrared patches": np.array(turned),
        "The networks' patches": padded,
    }


def run_monitor(frames: np.ndarray) -> bytes:
    monitor = Monitor()
    events = [
        event
        for index, pixels in enumerate(frames)
        for event in monitor.process(Frame(pixels, index / FPS, index, TURNS[index % 2]))
    ]
    return msgspec.json.encode(events, enc_hook=lambda number: number.item())


def assembly_path(out: Path, kernel: Callable[..., object]) -> Path:
    return out / f"{kernel.__module__}.{kernel.__name__}.s"


def save_assembly(out: Path) -> None:
    for kernel in HOT_KERNELS:
        path = assembly_path(out, kernel)
        if kernel.signatures and not path.exists():
            path.write_text(kernel.inspect_asm(kernel.signatures[0]))


def main(inputs_path: Path, out: Path) -> None:
    """The single kernels' results are saved first: the rest takes many minutes under emulation."""
    inputs = dict(np.load(inputs_path))
    frames = inputs["frames"]
    exact = (
        kalman_states(inputs["steps"])
        | ipd_sums(inputs["blocks"])
        | infrared_pass([frames[:2], frames[-2:], inputs["noise"]])
        | sampled_patches(frames[0], inputs["places"])
    )
    np.savez(out / "exact.npz", **exact)
    outputs = {
        name: network.evaluate(*network.load_network(name), inputs["patches"]) for name in NETWORKS
    }
    np.savez(out / "networks.npz", **outputs)
    save_assembly(out)
    (out / "events.json").write_bytes(run_monitor(frames))
    save_assembly(out)
    about = {"machine": platform.machine(), "processor_s": time.process_time()}
    (out / "about.json").write_text(json.dumps(about))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
