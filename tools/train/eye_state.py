"""Train the eye-state network."""

import torch
from torch import Tensor, nn

from edge.nets.eye_state import GAP_UNIT, GAZE_UNIT, SHIFT_UNIT, SIDE, SPAN
from tools.train import fitting
from tools.train.recipe import Stage
from tools.train.samples import camera, eyes
from tools.train.samples.faces import SIZE

LAYERS: fitting.Layers = [
    (4, 2, 1, 16),
    (3, 2, 1, 32),
    (3, 1, 1, 32),
    (3, 2, 1, 64),
    (3, 1, 0, 64),
    (2, 1, 0, 96),
    (1, 1, 0, 16),
]
READABLE_BLUR, UNREADABLE_BLUR = 0.045, 0.065
"""In eye distances: past this, a slit and a line of lashes look alike."""
READABLE_NOISE, UNREADABLE_NOISE = 1.3, 2.6
WRONG_SIDE = 0.05
"""The share shown mirrored, since a track can slip from one eye onto the other."""
LAMPS = 16
"""How many eyes of a batch have a lamp's reflection on or near them."""
GLINT, DAZZLE = 0.3, 0.55
"""The shares of an eye that a reflection hides. Between them, either answer is fair."""
X, Y, GAP, SHUT, HIDDEN, DOWN, BLUR, YAW, PITCH, GLARE = range(10)
CELLS = (torch.arange(SIDE + 2 * camera.MARGIN) - (SIDE - 1) / 2 - camera.MARGIN) * SPAN / SIDE


def _ramp(values: Tensor, low: float, high: float) -> Tensor:
    return ((values - low) / (high - low)).clamp(0, 1)


def _spots(centres: Tensor, across: Tensor, down: Tensor, power: Tensor | int = 2) -> Tensor:
    """Of height 1. Lengths are in eye distances, from the middle of the view."""
    x, y = (
        ((CELLS - c[:, None]) / r[:, None]) ** 2
        for c, r in zip(centres.T, (across, down), strict=True)
    )
    return (-((x[:, None] + y[:, :, None]) ** (power / 2)).clamp(max=30)).exp()


def _lamps(targets: Tensor) -> Tensor:
    """The light of reflections in spectacles, for the first eyes. Their targets are amended."""
    wanted = targets[:LAMPS]
    eye = wanted[:, :2].nan_to_num() * SHIFT_UNIT
    radius = 0.025 * 6 ** torch.rand(LAMPS) ** 0.8
    centre = eye + torch.randn(LAMPS, 2) * camera.uniform(LAMPS, 0, 0.4)[:, None] ** 2 * 1.3
    width, power = (
        radius * (1 + camera.sometimes(LAMPS, 0.3, 0, 0.8)),
        2 + camera.sometimes(LAMPS, 0.3, 0, 4),
    )
    light = _spots(centre, width, radius, power[:, None, None])
    light *= camera.uniform(LAMPS, 250, 750)[:, None, None]
    opening = _spots(eye, torch.full((LAMPS,), 0.13), torch.full((LAMPS,), 0.05))
    hidden = ((light / 170).clamp(max=1) * opening).sum((1, 2)) / opening.sum((1, 2))
    # A spot on a shut lid is the very look of a bright pupil, so it must never pass for one.
    dazzled = (hidden > DAZZLE) & (wanted[:, HIDDEN] < 1)
    wanted[(hidden > GLINT) & (wanted[:, HIDDEN] < 1), HIDDEN] = 0.4
    wanted[hidden > GLINT, YAW:] = torch.nan
    wanted[dazzled, HIDDEN] = wanted[dazzled, GLARE] = 1
    return light


def photographed(pictures: Tensor, labels: Tensor) -> fitting.Batch:
    """As a camera and a tracker would show these eyes, with the targets to match."""
    count, targets = len(pictures), labels.clone()
    error = torch.tensor([0.02, 0.04, 0.06, 0.1])[torch.randint(4, (count,))]
    error = torch.where(targets[:, X].isnan(), error.clamp(max=0.04), error)
    centre, turn = torch.view_as_complex(torch.randn(2, count, 2))
    centre *= error / (centre.abs() * error / 0.2).clamp(min=1)
    axis, facing = (0.1 * turn).exp(), 1 - 2 * (torch.rand(count) < WRONG_SIDE)
    axis *= 1 + camera.sometimes(count, 0.12, 0, 0.4)  # Strong lenses shrink an eye.
    flatter = 1 + camera.sometimes(count, 0.2, -0.1, 0.25)  # Narrower, open or shut alike.
    step = axis * SIZE * SPAN / SIDE
    views = camera.view(pictures, centre * SIZE, step * facing, step * 1j * flatter, SIDE)

    shift = (torch.complex(targets[:, X], targets[:, Y]) - centre) / axis / SHIFT_UNIT
    targets[:, X], targets[:, Y] = shift.real * facing, shift.imag / flatter
    targets[:, GAP] /= axis.abs() * GAP_UNIT * flatter
    targets[:, YAW] *= facing / GAZE_UNIT
    targets[:, PITCH] /= GAZE_UNIT
    shot = camera.photograph(views, 0.08 * SIDE / SPAN, 3.0, 10, lamps=_lamps(targets))
    # A lid is a level line, so blur across matters less than blur down.
    blur = torch.maximum(0.6 * shot.blur[0], shot.blur[1]).mul(SPAN / SIDE).hypot(targets[:, BLUR])
    blurred = _ramp(blur, READABLE_BLUR, UNREADABLE_BLUR)
    noisy = _ramp(shot.noise, READABLE_NOISE, UNREADABLE_NOISE)
    targets[:, HIDDEN] = targets[:, HIDDEN].maximum(blurred).maximum(noisy)
    return fitting.standardised(shot.pictures), targets


def losses(outputs: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    found, readable = outputs[:, 0, 0], 1.1 - wanted[:, HIDDEN]
    gaze = wanted[:, YAW:GLARE]
    return {
        "centre": 1.6 * fitting.distance(found[:, :2], wanted[:, :2], readable[:, None]),
        "gap": 0.6 * fitting.distance(found[:, 2], wanted[:, GAP], readable),
        "shut": 8 * fitting.cross_entropy(found[:, 3], wanted[:, SHUT], readable),
        "unreadable": 2.5 * fitting.cross_entropy(found[:, 4], wanted[:, HIDDEN]),
        "down": 0.7 * fitting.cross_entropy(found[:, 5], wanted[:, DOWN], readable),
        "error": 0.1 * fitting.error_size(found[:, 6], found[:, :2], wanted[:, :2]),
        "gaze": 1.1 * fitting.distance(found[:, 7:9], gaze, readable[:, None]),
        "gaze error": 0.1 * fitting.error_size(found[:, 9], found[:, 7:9], gaze),
        "glare": fitting.cross_entropy(found[:, 10], wanted[:, GLARE]),
    }


def false_lids(network: nn.Module, covered: fitting.Batch) -> fitting.Batch:
    """Of a sample of covered eyes, those that the network is likeliest to read as shut."""
    pictures, targets = fitting.pick(covered, 8000)
    likelihoods = []
    for some in zip(pictures.split(200), targets.split(200), strict=True):
        outputs = network(photographed(*some)[0][:, None])[:, :, 0, 0]
        likelihoods.append(outputs[:, 3].sigmoid() * (-outputs[:, 4]).sigmoid())
    worst = torch.cat(likelihoods).topk(600).indices
    return pictures[worst], targets[worst]


@torch.no_grad()
def remembered(earlier: nn.Module, patches: Tensor, targets: Tensor) -> fitting.Batch:
    """Move the targets halfway to what the earlier network makes of each eye and its mirror image.

    Without this, learning low lids that are awake costs real shut ones. Lamps and looks down,
    which are there to be learnt, keep their own targets, and a shut lid stays wholly shut.
    """
    with fitting.halved():
        both = earlier(torch.cat([patches, patches.flip(2)])[:, None])[:, :, 0, 0].float()
    plain, mirrored = both.chunk(2)
    mirrored[:, X] *= -1
    opinion = (plain + mirrored) / 2
    opinion[:, SHUT] = opinion[:, SHUT].sigmoid().maximum(targets[:, SHUT])
    kept = (torch.arange(len(patches)) >= LAMPS) & (targets[:, DOWN] != 1)
    for column in (X, Y, SHUT):
        targets[kept, column] = (targets[kept, column] + opinion[kept, column]) / 2
    return patches, targets


def fit(stage: Stage) -> None:
    usual = fitting.pool(stage.recipe, "eyes", eyes.samples, 220_000)
    hard = fitting.pool(stage.recipe, "hard_eyes", eyes.hard_samples, 50_000)
    covered = hard[0][hard[1][:, HIDDEN] == 1], hard[1][hard[1][:, HIDDEN] == 1]
    mined, typical = [covered], photographed(*fitting.pick(usual, 1000))[0]
    start = stage.recipe.start
    earlier = start and fitting.restored(start / "eye_state.npz", LAYERS, typical)

    def review(network: nn.Module, done: int) -> None:
        if done >= stage.steps // 4:
            mined[0] = false_lids(network, covered)

    def batch() -> fitting.Batch:
        picks = fitting.pick(usual, 102), fitting.pick(hard, 21), fitting.pick(mined[0], 5)
        shown = photographed(*map(torch.cat, zip(*picks, strict=True)))
        return remembered(earlier, *shown) if earlier else shown

    fitting.train(stage, LAYERS, batch, losses, review)
