"""Fit the infrared tracker's PPCA models of eyes and faces."""

import numpy as np

from edge.infrared.appearance import EYE_SHAPE, FACE_SHAPE, log_odds
from tools.train.fitting import Stage
from tools.train.samples.patches import collect

SEED = 2000
EYE_COMPONENTS, FACE_COMPONENTS = 40, 24
DEGREES_OF_FREEDOM = 10
"""Of the Student's t that stands in for the Gaussian."""


def fit_density(patches: np.ndarray, components: int) -> np.ndarray:
    """Tipping and Bishop's maximum-likelihood fit, in the layout that `log_density` reads."""
    variances, axes = np.linalg.eigh(np.cov(patches, rowvar=False))
    kept, noise = variances[-components:], variances[:-components].mean()
    constants = np.zeros(len(variances))
    constants[0] = -(np.log(kept).sum() + (len(variances) - components) * np.log(noise)) / 2
    constants[1] = (DEGREES_OF_FREEDOM + len(variances)) / 2
    constants[2] = 1 / (DEGREES_OF_FREEDOM * noise)
    scaled_axes = (axes[:, -components:] * np.sqrt(1 - noise / kept)).T
    return np.vstack([patches.mean(axis=0), scaled_axes, constants])


def scores(model: np.ndarray, patches: np.ndarray) -> np.ndarray:
    return np.array([log_odds(model, patch) for patch in patches])


def calibrate(model: np.ndarray, things: np.ndarray, others: np.ndarray) -> None:
    """Make the log odds honest for even priors: raw densities are far too sure."""
    raw = np.concatenate([scores(model, things), scores(model, others)])
    is_thing = np.arange(len(raw)) < len(things)
    weights = np.where(is_thing, 1 / len(things), 1 / len(others))
    inputs, line = np.column_stack([raw, np.ones_like(raw)]), np.zeros(2)
    for _ in range(15):
        chance = (1 + np.tanh(inputs @ line / 2)) / 2
        curvature = inputs.T @ (inputs * (weights * chance * (1 - chance))[:, None])
        line += np.linalg.solve(curvature, inputs.T @ (weights * (is_thing - chance)))
    model[:, -1, :2] *= line[0]
    model[0, -1, 0] += line[1]


def with_mirrors(patches: list[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    stack = np.array(patches)
    return np.vstack([stack, stack.reshape(-1, *shape)[..., ::-1].reshape(stack.shape)])


def fit_pair(things: list, others: list, shape: tuple[int, int], components: int) -> np.ndarray:
    things, others = with_mirrors(things, shape), with_mirrors(others, shape)
    model = np.ascontiguousarray(
        [fit_density(things, components), fit_density(others, components)], np.float32
    )
    calibrate(model, things, others)
    return model


def fit(stage: Stage) -> None:
    train = collect(stage.recipe, np.random.default_rng(SEED))
    eye = fit_pair(train.eyes, train.not_eyes, EYE_SHAPE, EYE_COMPONENTS)
    face = fit_pair(train.faces, train.not_faces, FACE_SHAPE, FACE_COMPONENTS)
    np.savez_compressed(stage.recipe.out / "ppca.npz", eye=eye, face=face)
    print(f"trained on {len(train.eyes)} eyes and {len(train.faces)} faces, and their mirrors")
