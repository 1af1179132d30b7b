"""Fits a stack of convolutions, resumably, and stores it for `edge.nets.runtime`."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from edge.nets.contrast import standardise
from tools.train.quantize import dequantize, quantize
from tools.train.recipe import Recipe, Stage

Layers = list[tuple[int, int, int, int]]
"""Kernel side, stride, padding, output channels."""
Samples = Iterator[tuple[np.ndarray, np.ndarray]]
"""8-bit pictures and their targets; NaN is a target that is not known."""
Batch = tuple[Tensor, Tensor]
Losses = Callable[[Tensor, Tensor], dict[str, Tensor]]
Review = Callable[[nn.Module, int], None]

CHECKPOINT_EVERY = 1000
FORMAT = np.array([2])
"""Goes up when an output changes its meaning, so that older weights are refused."""


def pool(
    recipe: Recipe, name: str, samples: Callable[[Recipe, np.random.Generator], Samples], size: int
) -> Batch:
    """Samples cost more to draw than to learn from, so they are kept, and photographed afresh."""
    path = recipe.work / f"{name}-pool.pt"
    if not path.exists():
        random = np.random.default_rng(list(name.encode()))
        pictures, targets = zip(
            *islice(samples(recipe, random), min(size, recipe.most_samples)), strict=True
        )
        arrays = np.array(pictures), np.array(targets, np.float32)
        _save([torch.from_numpy(array) for array in arrays], path)
    pictures, targets = torch.load(path)
    return pictures, targets


def _save(value: object, path: Path) -> None:
    torch.save(value, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def pick(samples: Batch, count: int) -> Batch:
    chosen = torch.randint(len(samples[0]), (count,))
    return samples[0][chosen], samples[1][chosen]


def standardised(patches: Tensor) -> Tensor:
    for patch in patches.flatten(1).numpy():
        standardise(patch)
    return patches


def halved() -> torch.autocast:
    """Where the processor has bfloat16, it saves two fifths of a network's time."""
    return torch.autocast("cpu", enabled=torch.ops.mkldnn._is_mkldnn_bf16_supported())


def build(layers: Layers) -> nn.Sequential:
    modules: list[nn.Module] = []
    channels = 1
    for index, (side, stride, padding, outputs) in enumerate(layers):
        last = index == len(layers) - 1
        modules.append(nn.Conv2d(channels, outputs, side, stride, padding, bias=last))
        if not last:
            modules += [nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
        channels = outputs
    return nn.Sequential(*modules).to(memory_format=torch.channels_last)


def _known_mean(loss: Callable[[Tensor], Tensor], wanted: Tensor, weight: Tensor | float) -> Tensor:
    weights = ~wanted.isnan() * weight
    return (loss(wanted.nan_to_num()) * weights).sum() / weights.sum().clamp(min=1)


def distance(found: Tensor, wanted: Tensor, weight: Tensor | float = 1.0) -> Tensor:
    return _known_mean(lambda known: ((found - known) ** 2 + 0.0025).sqrt(), wanted, weight)


def cross_entropy(logits: Tensor, wanted: Tensor, weight: Tensor | float = 1.0) -> Tensor:
    return _known_mean(lambda p: nn.functional.softplus(logits) - logits * p, wanted, weight)


def error_size(log_scale: Tensor, found: Tensor, wanted: Tensor) -> Tensor:
    """Teaches the network how far off its own positions are: a Laplace likelihood."""
    error = (found.detach() - wanted).abs().mean(1)
    return _known_mean(lambda known: known * (-log_scale).exp() + log_scale, error, 1.0)


@torch.no_grad()
def restored(path: Path, layers: Layers, typical: Tensor) -> nn.Sequential:
    """A network that computes what the stored one does, with its normalisations back in."""
    network = build(layers)
    with np.load(path) as stored:
        weights, biases = ([torch.from_numpy(a) for a in arrays] for arrays in dequantize(stored))
    values, units = typical[:, None], torch.ones(1)
    for convolution, norm, weight, bias in zip(
        network[:-1:3], network[1::3], weights, biases, strict=False
    ):
        weight = weight * units[:, None, None]
        # A kernel's size is free, since it is normalised. At about a new one's, it learns as fast.
        size = 1.5 * weight.flatten(1).norm(dim=1).clamp(min=1e-9)
        convolution.weight.copy_(weight / size[:, None, None, None])
        sums = convolution(values)
        mean, spread = sums.mean((0, 2, 3)), (sums.var((0, 2, 3)) + norm.eps).sqrt()
        units = (size * spread).maximum(bias.abs() / 8)
        norm.weight.copy_(size * spread / units)
        norm.bias.copy_((size * mean + bias) / units)
        norm.running_mean, norm.running_var = mean, sums.var((0, 2, 3))
        values = norm.eval()(sums).relu()
    network[-1].weight.copy_(weights[-1] * units[:, None, None])
    network[-1].bias.copy_(biases[-1])
    return network.eval()


def train(
    stage: Stage,
    layers: Layers,
    batch: Callable[[], Batch],
    losses: Losses,
    review: Review = lambda network, done: None,
) -> None:
    """`losses` gets the outputs with channels last, and `review` the network at each checkpoint.

    A stopped run goes on from its checkpoint.
    """
    (recipe, name, steps), rate = stage, 1e-3 if stage.recipe.start else 5e-3
    typical = torch.cat([batch()[0] for _ in range(8)])
    start = recipe.start and restored(recipe.start / f"{name}.npz", layers, typical)
    network = (start or build(layers)).train()
    kernels = [p for p in network.parameters() if p.ndim > 1]
    others = [p for p in network.parameters() if p.ndim == 1]
    groups = [{"params": kernels}, {"params": others, "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, betas=(0.9, 0.99), fused=True)
    checkpoint, done, recent = recipe.work / f"{name}.pt", 0, {}
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    for step in range(done + 1, steps + 1):
        if step % CHECKPOINT_EVERY == 1 and step > 1:
            torch.manual_seed(-step)
            with torch.no_grad():
                review(network.eval(), step - 1)
            network.train()
        torch.manual_seed(step)
        for group in optimiser.param_groups:
            group["lr"] = rate * min(step / 300, 1, (1 - step / steps) / 0.7 + 1e-3)
        inputs, targets = batch()
        with halved():
            features = network[:-1](inputs[:, None])
        parts = losses(network[-1](features.float()).permute(0, 2, 3, 1), targets)
        optimiser.zero_grad()
        sum(parts.values()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        optimiser.step()
        recent = {k: 0.995 * recent.get(k, v.item()) + 0.005 * v.item() for k, v in parts.items()}
        if step % CHECKPOINT_EVERY == 0 or step == steps:
            _save((step, network.state_dict(), optimiser.state_dict()), checkpoint)
            figures = " ".join(f"{part} {value:.4f}" for part, value in recent.items())
            print(f"{name} step {step}, {time.process_time():.0f} s: {figures}", flush=True)
    _export(network, layers, typical, recipe.out / f"{name}.npz")


def _export(network: nn.Sequential, layers: Layers, typical: Tensor, path: Path) -> None:
    network.eval()
    convolutions = [
        nn.utils.fuse_conv_bn_eval(network[i], network[i + 1])
        for i in range(0, len(network) - 1, 3)
    ]
    convolutions.append(network[-1])
    weights = [convolution.weight.detach().numpy() for convolution in convolutions]
    biases = [convolution.bias.detach().numpy() for convolution in convolutions]
    np.savez_compressed(path, **quantize(layers, weights, biases, typical.numpy()), format=FORMAT)
