"""Finds faces: the detector proposes, and the head-pose network looks closely at the best."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from edge.frames import Pixels
from edge.nets.detector import LARGEST_IN_LEVEL, Proposal, propose, pyramid
from edge.nets.eye_state import EyeStateNetwork
from edge.nets.head_pose import Head, HeadPoseNetwork
from edge.nets.runtime import load_network

LARGEST_WHOLE_LEVEL = 40_000
"""In pixels. Larger levels, where only the smallest faces are, are swept a band at a time."""
BAND_ROWS, BAND_STEP = 64, 40
THOROUGH = 8
"""How many times the usual work a still, or a video's first frame, may have."""
MOST_PROPOSALS, LOOKS = 6, 3
SMALLEST_FACE, USUAL_FACE = 11.0, 50.0
"""Eye distances in pixels."""
WORTH_ANOTHER_LOOK, NO_EYE_COST, FOUND_OVER = -2.0, 3.0, 3.1
"""Log odds."""
SAME_FACE, MOVED_FACE = 0.9, 2.5
"""In eye distances."""


class Sighting(NamedTuple):
    evidence: float
    """Log odds, from both face networks, the size and the eyes."""
    head: Head


def overlap(bridge: complex, axis: complex, head: Head, reach: float = SAME_FACE) -> bool:
    return abs(bridge - head.bridge) < reach * max(abs(axis), abs(head.axis))


class FaceSearch:
    def __init__(self, head_pose: HeadPoseNetwork, eye_state: EyeStateNetwork, models: str) -> None:
        self._head_pose, self._eye_state, self._models = head_pose, eye_state, models
        load_network("detector", models)  # Now, so that a wrong file is refused at the start.
        self._sweeps = [0] * 4
        """For each way up, since each goes through the bands in turn."""

    def find(
        self,
        pixels: Pixels,
        leads: Sequence[Proposal] = (),
        effort: int = 1,
        turns: int = 0,
        beside: Head | None = None,
    ) -> list[Sighting]:
        """The faces turned by `turns` right angles. `leads` are further places worth a look."""
        self._sweeps[turns] += 1
        # Beside the driver, a face under half the size could never be taken for the driver's.
        smallest = abs(beside.axis) / 2 if beside else 0
        proposals = sorted(self._propose(pixels, effort, turns, smallest), key=lambda p: -p.logit)
        known, sightings = [beside] if beside else [], []
        for proposal in [*proposals[: MOST_PROPOSALS * effort], *leads]:
            # A face that has moved leaves an ear or a headrest where it was expected.
            if proposal in leads and any(overlap(*proposal[1:], h, MOVED_FACE) for h in known):
                continue
            sighting = self._examine(pixels, proposal, known)
            if sighting and sighting.evidence > FOUND_OVER:
                sightings.append(sighting)
                known.append(sighting.head)
        # A nose and mouth can pass for a small face, so the better of two in one place is kept.
        faces = [Sighting(math.inf, beside)] if beside else []
        for sighting in sorted(sightings, key=lambda sighting: -sighting.evidence):
            if not any(overlap(sighting.head.bridge, sighting.head.axis, h) for _, h in faces):
                faces.append(sighting)
        return faces[beside is not None :]

    def _examine(self, pixels: Pixels, proposal: Proposal, known: list[Head]) -> Sighting | None:
        """Each look is centred by the one before."""
        logit, bridge, axis = proposal
        for _ in range(LOOKS):
            # By the known face's size alone, so that a larger one round it is still examined.
            if not axis or any(overlap(bridge, 0, head) for head in known):
                return None
            head = self._head_pose.estimate(pixels, bridge, axis)
            bridge, axis = head.bridge, head.axis
            if head.score < WORTH_ANOTHER_LOOK:
                return None
        if abs(axis) < SMALLEST_FACE or head.score < -1:
            return None
        # A face is one in a mirror too, and what merely resembles one seldom is.
        score = min(head.score, self._head_pose.score_in_mirror(pixels, head))
        readings = self._eye_state.read_both(pixels, head.left, head.right, axis)
        unreadable = min(reading.unreadable for reading in readings)
        # There are four times as many places for a lookalike of half the size.
        smallness = 2 * math.log(max(USUAL_FACE / abs(axis), 1))
        return Sighting(logit + score - smallness - NO_EYE_COST * unreadable, head)

    def _propose(
        self, pixels: Pixels, effort: int, turns: int, smallest: float
    ) -> Iterator[Proposal]:
        sweep = partial(propose, turns=turns, models=self._models)
        for shrink, level in pyramid(pixels):
            if LARGEST_IN_LEVEL * shrink < smallest:
                continue
            if level.size <= LARGEST_WHOLE_LEVEL * effort:
                yield from sweep(level, shrink)
            elif shrink > 2 or level.size <= LARGEST_WHOLE_LEVEL * effort * 4:
                tops = range(0, max(len(level) - BAND_ROWS, 0) + BAND_STEP, BAND_STEP)
                top = tops[self._sweeps[turns] % len(tops)]
                yield from sweep(level[top : top + BAND_ROWS], shrink, top=top)
