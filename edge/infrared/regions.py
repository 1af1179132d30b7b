"""Candidate regions: the spots that stand out most in a difference picture.

Head motion and unequal shadows leave edges in the difference that outshine a weak pupil. A spot
differs from an edge in standing above (or below) a whole ring around it, so that height is what
gets thresholded. Halving the picture finds larger spots with the same ring.
"""

import numpy as np

from edge.frames import Pixels
from edge.infrared.difference import balanced_difference
from edge.infrared.kernel import index, integer, kernel

RING = 3
LEVELS = 4
KEPT_SHARE = 1 / 1000
MOST_REGIONS = 512
LOWEST_SPOT = 4
"""Grey levels, and twice this before any halving. Lower spots are only the sensor's noise."""
SMALLEST_REGION = 3

REGION = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("size", "f8"),  # 1, 2, 4 or 8: about the spot's radius
        ("sign", "f8"),  # +1 if the first frame is the brighter there, else -1
        ("promise", "f8"),  # the order in which regions deserve a closer look
    ]
)


@kernel
def spot_heights(picture: Pixels, width: int, lowest: int, out: Pixels) -> None:
    """For each peak or pit of a flat picture, how far it clears its ring; elsewhere zero."""
    margin = RING * width + RING
    floor = np.uint8(lowest)
    for step in range(len(picture) - 2 * margin):
        at = step + margin
        centre = picture[index(at)]
        a, b = picture[index(at - RING)], picture[index(at + RING)]
        c, d = picture[index(at - RING * width)], picture[index(at + RING * width)]
        e, f = picture[index(at - 2 * width - 2)], picture[index(at - 2 * width + 2)]
        g, h = picture[index(at + 2 * width - 2)], picture[index(at + 2 * width + 2)]
        ring_top = max(a, b, c, d, e, f, g, h)
        ring_bottom = min(a, b, c, d, e, f, g, h)
        a, b = picture[index(at - 1)], picture[index(at + 1)]
        c, d = picture[index(at - width)], picture[index(at + width)]
        rise = np.uint8(max(centre, ring_top) - ring_top)
        fall = np.uint8(ring_bottom - min(centre, ring_bottom))
        rise = rise if centre >= max(a, b, c, d) else np.uint8(0)
        fall = fall if centre <= min(a, b, c, d) else np.uint8(0)
        height = max(rise, fall)
        out[index(at)] = height if height >= floor else np.uint8(0)


@kernel
def halve(picture: Pixels, width: int, out: Pixels) -> None:
    half = width // 2
    for y in range(len(picture) // width // 2):
        top, row = 2 * y * width, y * half
        for x in range(half):
            total = np.uint16(picture[index(top + 2 * x)]) + picture[index(top + 2 * x + 1)]
            total += picture[index(top + width + 2 * x)]
            total += picture[index(top + width + 2 * x + 1)]
            out[index(row + x)] = np.uint8(np.uint16(total + np.uint16(2)) >> np.uint16(2))


@kernel
def list_spots(heights: Pixels, places: np.ndarray) -> int:
    """Note where `heights` is not zero, skipping sixteen pixels at a time; returns how many."""
    words = heights[: len(heights) // 8 * 8].view(np.uint64)
    count = 0
    for group in range(len(words) // 2):
        if words[index(2 * group)] | words[index(2 * group + 1)]:
            if count + 16 > len(places):
                break
            for at in range(16 * group, 16 * group + 16):
                places[index(count)] = at
                count += heights[index(at)] != 0
    return count


@kernel
def spot_sign(picture: Pixels, at: int) -> float:
    return 1.0 if picture[at] > picture[at + RING] else -1.0


@kernel
def is_connected(picture: Pixels, width: int, at: int, height: int) -> bool:
    """Whether enough pixels touch the peak and share a quarter of its height."""
    connected = 0
    for down in range(-1, 2):
        for across in range(-1, 2):
            drop = integer(picture[at]) - integer(picture[at + down * width + across])
            connected += int(4 * abs(drop) <= 3 * height)
    return connected >= SMALLEST_REGION


@kernel
def back_integrate(histogram: np.ndarray, kept: int) -> int:
    """The lowest threshold that at most `kept` of the histogram's entries lie above."""
    threshold = len(histogram) - 1
    while threshold > 0 and histogram[threshold] <= kept:
        kept -= histogram[threshold]
        threshold -= 1
    return threshold


@kernel
def darkness(frame: Pixels, x: float, y: float, size: float) -> float:
    """How many times brighter the surroundings are: an eye is a dark place in a dark frame."""
    height, width = frame.shape
    around = 0.0
    for reach in (5 * size, 14 * size):
        for across, down in ((-1.0, 0.3), (1.0, 0.3), (0.0, -0.7), (0.0, 1.0)):
            row = min(max(int(y + down * reach), 0), height - 1)
            around += frame[row, min(max(int(x + across * reach), 0), width - 1)]
    return min(around / 8 / (frame[int(y + 0.5), int(x + 0.5)] + 8.0), 2.5)


def make_regions(shape: tuple[int, ...]) -> np.ndarray:
    """Room for as many regions as may pass the threshold, which is how the threshold is set."""
    return np.zeros(min(max(int(shape[0] * shape[1] * KEPT_SHARE), 32), MOST_REGIONS), REGION)


def make_workspace(shape: tuple[int, ...]) -> Pixels:
    """Room for every level of the difference and of its spot heights."""
    return np.zeros((2, shape[0] * shape[1] * 4 // 3 + 8 * LEVELS), np.uint8)


@kernel
def contrast(first: Pixels, second: Pixels, at: int, level: int, height: int) -> int:
    """A spot's height beside the darker frame there, from 0 to 255, so that a dim face counts."""
    row, column = divmod(np.uint32(at), np.uint32(first.shape[1] >> level))
    y, x = index((2 * row + 1 << level) // 2), index((2 * column + 1 << level) // 2)
    return int(np.float32(255 * height) / np.float32(height + 24 + min(first[y, x], second[y, x])))


@kernel
def find_regions(first: Pixels, second: Pixels, workspace: Pixels, regions: np.ndarray) -> int:
    """Search two whole frames; fills at most all of `regions`, and returns how many there are."""
    rows, columns = first.shape
    places = np.empty((LEVELS, rows * columns // 40 + 64), np.int32)
    contrasts = np.empty(places.shape, np.uint8)
    counts, starts = np.zeros(LEVELS, np.int64), np.zeros(LEVELS + 1, np.int64)
    histogram = np.zeros(256, np.int64)
    picture = workspace[0, : rows * columns]
    balanced_difference(first, second, picture)
    for level in range(LEVELS):
        width, start = columns >> level, starts[level]
        end = start + width * (rows >> level)
        starts[level + 1] = (end + 7) // 8 * 8
        if level:
            halve(picture, columns >> (level - 1), workspace[0, start:end])
        picture, heights = workspace[0, start:end], workspace[1, start:end]
        spot_heights(picture, width, LOWEST_SPOT * (2 if level == 0 else 1), heights)
        counts[level] = list_spots(heights, places[level])
        for spot in range(counts[level]):
            at = integer(places[level, spot])
            contrasts[level, spot] = contrast(first, second, at, level, integer(heights[at]))
            histogram[contrasts[level, spot]] += 1

    threshold, ties = back_integrate(histogram, len(regions)), len(regions)
    for above in range(threshold + 1, 256):
        ties -= histogram[above]
    found = 0
    for level in range(LEVELS - 1, -1, -1):
        width, size = columns >> level, float(1 << level)
        picture, heights = workspace[0, starts[level] :], workspace[1, starts[level] :]
        for spot in range(counts[level]):
            ties -= contrasts[level, spot] == threshold
            if contrasts[level, spot] < threshold + (ties < 0):
                continue
            at = integer(places[level, spot])
            if not is_connected(picture, width, at, integer(heights[at])):
                continue
            region = regions[found]
            region.x, region.y = (at % width + 0.5) * size - 0.5, (at // width + 0.5) * size - 0.5
            region.size, region.sign = size, spot_sign(picture, at)
            dark = second if region.sign > 0 else first
            region.promise = contrasts[level, spot] * darkness(dark, region.x, region.y, size) ** 2
            found += 1
    return found


@kernel
def take_region(regions: np.ndarray) -> int:
    """The most promising region left, or -1. It and those its window overlaps are used up."""
    best, promise = -1, 0.0
    for number in range(len(regions)):
        if regions[number].promise > promise:
            best, promise = number, regions[number].promise
    if best >= 0:
        taken = regions[best]
        discard_regions(regions, taken.x, taken.y, 2 + RING * taken.size)
    return best


@kernel
def discard_regions(regions: np.ndarray, x: float, y: float, reach: float) -> None:
    for number in range(len(regions)):
        region = regions[number]
        if max(abs(region.x - x), abs(region.y - y)) <= reach:
            region.promise = 0.0
