"""The face finder: a sweep proposes, and the checker looks closely at the best proposals."""

from collections.abc import Sequence

from edge.face.checker import Face, check_faces, face_between
from edge.face.lids import PLAINLY_SEEN
from edge.face.proposals import LARGEST_IN_LEVEL, Proposal, propose, pyramid
from edge.face.reader import EyelidReader
from edge.frames import Pixels

SMALL_FRAME = 320 * 256
"""Up to this many pixels, a frame is also swept for eyes only 15 pixels apart."""
LARGEST_WHOLE_LEVEL = 40_000
BAND_ROWS, BAND_STEP = 64, 40
MOST_PROPOSALS, LOOKS = 8, 3
SMALLEST_FACE = 14.0
WORTH_ANOTHER_LOOK, LIKELY, CERTAIN = 0.1, 0.9, 0.9995


def _distinct(faces: list[Face]) -> list[Face]:
    """The faces that overlap no earlier one."""
    kept: list[Face] = []
    for face in faces:
        if not any(face.overlaps(other) for other in kept):
            kept.append(face)
    return kept


def _confirm(pixels: Pixels, guesses: list[Face]) -> list[Face]:
    """The guesses that are faces, better placed. Each look is centred by the one before."""
    for _ in range(LOOKS):
        if guesses:
            guesses = [f for f in check_faces(pixels, guesses) if f.score > WORTH_ANOTHER_LOOK]
    faces = [face for face in guesses if face.score > LIKELY and face.size >= SMALLEST_FACE]
    faces = _distinct(sorted(faces, key=lambda face: -face.score))
    return [face for face in faces if face.score > CERTAIN or _shows_an_eye(pixels, face)]


def _shows_an_eye(pixels: Pixels, face: Face) -> bool:
    """The reader's second opinion: what merely looks like a face has no eye to be read."""
    readings = EyelidReader().read_at(pixels, (face.left, face.right), face.axis)
    return min(reading.hidden for reading in readings) < PLAINLY_SEEN


class FaceFinder:
    def __init__(self) -> None:
        self._sweeps = 0

    def find(
        self, pixels: Pixels, whole: bool = True, leads: Sequence[Face] = (), smallest: float = 0
    ) -> list[Face]:
        """Every face, the largest first. `leads` are further places worth a look.

        Unless `whole`, the work is bounded: of a large frame's finest levels, where only the
        smallest faces are, each call sweeps one band in turn. Levels that hold only faces under
        `smallest` are skipped.
        """
        self._sweeps += 1
        proposals: list[Proposal] = []
        for shrink, level in pyramid(pixels, 1 if pixels.size <= SMALL_FRAME else 2):
            if LARGEST_IN_LEVEL * shrink < smallest:
                continue
            if whole or level.size <= LARGEST_WHOLE_LEVEL:
                proposals += propose(level, shrink)
            else:
                tops = range(0, max(len(level) - BAND_ROWS, 0) + BAND_STEP, BAND_STEP)
                top = tops[self._sweeps % len(tops)]
                proposals += propose(level[top : top + BAND_ROWS], shrink, top)
        best = sorted(proposals, key=lambda proposal: -proposal.logit)
        best = best[: MOST_PROPOSALS * (4 if whole else 1)]
        faces = _confirm(pixels, [*leads, *(face_between(left, right) for _, left, right in best)])
        return sorted(faces, key=lambda face: -face.size)
