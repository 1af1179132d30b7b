"""Tables and plots of eye-position errors."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tools.data import ROOT, load_mesh
from tools.mesh import eye_centres, lid_gaps
from tools.train.ipd import OPEN_GAP

LIMITS = (0.05, 0.10, 0.25)


def eye_errors(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(n, 2), in eye distances, from two (n, 2, 2). Infinite where nothing was found."""
    eye_distance = np.linalg.norm(truth[:, 1] - truth[:, 0], axis=-1, keepdims=True)
    errors = np.linalg.norm(found - truth, axis=-1) / eye_distance
    return np.where(np.isnan(errors), np.inf, errors)


def video_errors(video: Path, found: np.ndarray) -> np.ndarray:
    """Against MediaPipe's iris centres. Like the paper's labels, they leave out shut eyes."""
    points = load_mesh(video.name)["points"][: len(found)]
    labelled = lid_gaps(points).min(axis=1) > OPEN_GAP
    return eye_errors(found[labelled], eye_centres(points[labelled]))


def hit_rate(errors: np.ndarray, limit: float) -> float:
    return 100 * float(np.mean(errors <= limit + 1e-9))


def hit_rates(errors: np.ndarray) -> str:
    """Of the worse eye."""
    return " / ".join(f"{hit_rate(errors.max(axis=1), limit):.1f}" for limit in LIMITS)


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")
    print()


def plot_hit_rates(name: str, panels: dict[str, dict[str, np.ndarray]]) -> None:
    """docs/images/NAME.png: a panel for each title, and in it a curve for each list of errors."""
    figure = Figure(figsize=(3.6 * len(panels), 3), layout="constrained")
    limits = np.linspace(0, 0.25, 101)
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, curves) in zip(all_axes, panels.items(), strict=True):
        for label, errors in curves.items():
            axes.plot(limits, [hit_rate(errors, limit) for limit in limits], label=label, lw=1.2)
        axes.set(xlabel="error, in eye distances", xlim=(0, 0.25), ylim=(0, 100))
        axes.set_title(title, fontsize=10)
        axes.grid(alpha=0.3)
        axes.legend(fontsize=8, loc="lower right")
    all_axes[0].set_ylabel("hit rate, %")
    figure.savefig(ROOT / "docs" / "images" / f"{name}.png", dpi=80, metadata={"Software": None})
