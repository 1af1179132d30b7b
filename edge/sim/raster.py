"""The drawing kernels. A canvas is float32 grey levels, not yet clipped."""

from math import ceil, exp, floor, sqrt

import numpy as np
from numba import njit

# The places in the `eyes` array. Lengths are in eye distances and brightnesses in grey levels.
(
    ORIGIN_U,
    ORIGIN_V,
    TEXELS,
    PIXEL,
    GAP,
    GAZE_X,
    GAZE_Y,
    PUPIL_RADIUS,
    PUPIL_GLOW,
    IRIS,
    SCLERA,
    GLINT_X,
    GLINT_Y,
    GLINT,
) = range(14)
EYE_FIELDS = GLINT + 1
NO_EYES = np.zeros(EYE_FIELDS)

IRIS_RADIUS = 0.094
GLINT_SIGMA = 0.008
LOWER_LID = 0.066
"""How far below the eye's centre the lids meet; an open eye's lower lid is a little lower."""
LOWER_LID_DROP = 0.09

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@kernel
def inside(depth: float, softness: float) -> float:
    """The share of a pixel that lies within an edge, its centre being `depth` inside."""
    return min(max(0.5 + depth / softness, 0.0), 1.0)


@kernel
def shade_eye(
    x: float, y: float, side: float, skin: float, light: float, eyes: np.ndarray
) -> float:
    """The brightness at (x, y) from the centre of the eye whose outer corner is toward `side`."""
    soft = max(1.4 * eyes[PIXEL], 0.012)
    along = (x * side + 0.012) / 0.222
    bow = max(1 - along * along, 0.0)
    gap = eyes[GAP]
    lower = 0.028 - 0.012 * along + (LOWER_LID - 0.028 + LOWER_LID_DROP * gap) * bow
    upper = lower - gap * bow * (1.25 - 0.25 * bow)
    shut = max(1 - gap / 0.12, 0.0)
    ends = inside(1.08 - abs(along), 0.3)

    above = upper - y
    crease = (y - (0.0 - (0.085 + 0.15 * gap) * (1 - 0.7 * along * along))) / 0.016
    skin *= 1 - ends * (0.2 - 0.12 * shut) * exp(-crease * crease)
    skin *= 1 + 0.16 * shut * bow * max(1 - ((y + 0.015) / 0.07) ** 2, 0.0)
    if above > 0:
        skin *= 1 - ends * 0.3 * exp(-above / 0.022)
    else:
        skin *= 1 - ends * 0.3 * exp(-max(y - lower, 0.0) / (0.012 + 0.01 * shut))
    value = skin * light

    opening = max(inside(y - upper, soft) + inside(lower - y, soft) - 1, 0.0)
    if opening > 0:
        dx, dy = x - eyes[GAZE_X], y - eyes[GAZE_Y]
        radius = sqrt(dx * dx + dy * dy)
        ball = eyes[SCLERA] * (0.55 + 0.45 * bow)
        iris = eyes[IRIS] * (1.08 - 0.3 * (radius / IRIS_RADIUS) ** 4)
        ball += (iris - ball) * inside(IRIS_RADIUS - radius, soft + 0.008)
        ball *= light * (1 - 0.45 * exp(min(above, 0.0) / 0.025))
        pupil = 0.06 * light + eyes[PUPIL_GLOW]
        ball += (pupil - ball) * inside(eyes[PUPIL_RADIUS] - radius, soft)
        # The lens spreads a glint that is smaller than a pixel, and so dims it.
        spread = GLINT_SIGMA**2 + (0.5 * eyes[PIXEL]) ** 2
        off = (dx - eyes[GLINT_X]) ** 2 + (dy - eyes[GLINT_Y]) ** 2
        ball += eyes[GLINT] * GLINT_SIGMA**2 / spread * exp(-0.5 * off / spread)
        value += (ball - value) * opening

    # Lashes stand above an open lid's edge and hang below a shut one's.
    thickness = (0.008 + 0.003 * along + 0.003 * shut) * ends
    middle = above - 0.006 + 0.012 * shut
    lashes = inside(thickness - middle, soft + 0.006) + inside(thickness + middle, soft + 0.006) - 1
    return value * (1 - 0.68 * max(lashes, 0.0))


@kernel
def fill_triangle(
    canvas: np.ndarray, texture: np.ndarray, corners: np.ndarray, eyes: np.ndarray
) -> None:
    """`corners` is three of (x, y, light, u, v). Pixels on a shared edge are drawn once."""
    x0, y0 = corners[0, 0], corners[0, 1]
    ax, ay = corners[1, 0] - x0, corners[1, 1] - y0
    bx, by = corners[2, 0] - x0, corners[2, 1] - y0
    area = ax * by - ay * bx
    if area < 1e-6:  # It faces away.
        return
    al, au, av = (
        corners[1, 2] - corners[0, 2],
        corners[1, 3] - corners[0, 3],
        corners[1, 4] - corners[0, 4],
    )
    bl, bu, bv = (
        corners[2, 2] - corners[0, 2],
        corners[2, 3] - corners[0, 3],
        corners[2, 4] - corners[0, 4],
    )
    light_x, light_y = (al * by - bl * ay) / area, (bl * ax - al * bx) / area
    u_x, u_y = (au * by - bu * ay) / area, (bu * ax - au * bx) / area
    v_x, v_y = (av * by - bv * ay) / area, (bv * ax - av * bx) / area
    last_u, last_v = texture.shape[1] - 1.001, texture.shape[0] - 1.001
    per_texel = 1 / eyes[TEXELS] if eyes[TEXELS] else 0.0
    top = min(corners[0, 1], corners[1, 1], corners[2, 1])
    bottom = max(corners[0, 1], corners[1, 1], corners[2, 1])
    for row in range(max(ceil(top), 0), min(ceil(bottom), canvas.shape[0])):
        left, right = 1e9, -1e9
        for edge in range(3):
            high, low = edge, (edge + 1) % 3
            if corners[high, 1] > corners[low, 1]:
                high, low = low, high
            if corners[high, 1] <= row < corners[low, 1]:
                share = (row - corners[high, 1]) / (corners[low, 1] - corners[high, 1])
                crossing = corners[high, 0] + share * (corners[low, 0] - corners[high, 0])
                left, right = min(left, crossing), max(right, crossing)
        for column in range(max(ceil(left), 0), min(ceil(right), canvas.shape[1])):
            dx, dy = column - x0, row - y0
            u = min(max(corners[0, 3] + u_x * dx + u_y * dy, 0.0), last_u)
            v = min(max(corners[0, 4] + v_x * dx + v_y * dy, 0.0), last_v)
            i, j = np.uintp(v), np.uintp(u)
            k, m = i + np.uintp(1), j + np.uintp(1)
            fu, fv = u - j, v - i
            w00, w01, w10, w11 = (1 - fu) * (1 - fv), fu * (1 - fv), (1 - fu) * fv, fu * fv
            alpha = texture[i, j, 1] * w00 + texture[i, m, 1] * w01
            alpha += texture[k, j, 1] * w10 + texture[k, m, 1] * w11
            if alpha < 0.004:
                continue
            albedo = texture[i, j, 0] * w00 + texture[i, m, 0] * w01
            albedo += texture[k, j, 0] * w10 + texture[k, m, 0] * w11
            light = corners[0, 2] + light_x * dx + light_y * dy
            value = albedo * light
            y = (v - eyes[ORIGIN_V]) * per_texel
            if per_texel and abs(y) < 0.17:
                x = (u - eyes[ORIGIN_U]) * per_texel
                side = 1.0 if x > 0 else -1.0
                if abs(x - 0.5 * side) < 0.29:
                    value = shade_eye(x - 0.5 * side, y, side, albedo, light, eyes)
            canvas[row, column] += (value - canvas[row, column]) * alpha


@kernel
def draw_sheet(
    canvas: np.ndarray,
    texture: np.ndarray,
    grid: np.ndarray,
    cells: np.ndarray,
    eyes: np.ndarray,
) -> None:
    """Lay a texture of (albedo, opacity) over a grid of (x, y, light, u, v).

    `cells` lists the (row, column) of each cell to draw, farthest first.
    """
    corners = np.empty((3, 5))
    for cell in range(len(cells)):
        row, column = cells[cell, 0], cells[cell, 1]
        for half in range(2):
            for field in range(5):
                corners[0, field] = grid[row + half, column + half, field]
                corners[1, field] = grid[row + half, column + 1 - half, field]
                corners[2, field] = grid[row + 1 - half, column + half, field]
            fill_triangle(canvas, texture, corners, eyes)


@kernel
def draw_spots(canvas: np.ndarray, spots: np.ndarray) -> None:
    """Add soft-edged discs of light, each (x, y, radius, brightness)."""
    for spot in range(len(spots)):
        x, y, radius, brightness = spots[spot, 0], spots[spot, 1], spots[spot, 2], spots[spot, 3]
        soft = 1.4 + 0.5 * radius
        reach = radius + soft / 2
        for row in range(max(ceil(y - reach), 0), min(floor(y + reach) + 1, canvas.shape[0])):
            for col in range(max(ceil(x - reach), 0), min(floor(x + reach) + 1, canvas.shape[1])):
                distance = sqrt((col - x) ** 2 + (row - y) ** 2)
                canvas[row, col] += brightness * inside(radius - distance, soft)


@kernel
def expose(canvas: np.ndarray, noise: np.ndarray, sigma: float, pixels: np.ndarray) -> None:
    """Add read and shot noise, `sigma` in all at mid-grey, and round. The arrays are flat."""
    read, shot = np.float32(0.25 * sigma**2), np.float32(0.75 * sigma**2 / 128)
    black, white, half = np.float32(0), np.float32(255), np.float32(0.5)
    for i in range(len(pixels)):
        level = max(canvas[i], black)
        level += noise[i] * np.sqrt(read + shot * level) + half
        pixels[i] = np.int32(min(max(level, black), white))
