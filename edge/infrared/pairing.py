"""Pairing tracked eyes into faces."""

import math

import numpy as np

from edge.frames import Pixels
from edge.infrared.appearance import eye_patch, face_patch, log_odds
from edge.infrared.kernel import Floats, kernel
from edge.infrared.orders import EFFORT, LARGEST, SMALLEST, T
from edge.infrared.tracks import DRIVER_ODDS

STEEPEST_ROLL = math.radians(50)
FORESHORTENING = 0.7
"""A turned head's eyes come this much closer together than the smallest face searched for."""
SHRINKAGE = 0.99
"""The most that a face's scale falls in a frame."""
SCALE_DOUBT, WILD_GUESS = 0.6, 1.0
"""The usual and the largest error counted, in the logarithm of a lone eye's guessed scale."""

# Log odds.
IMPOSSIBLE, WORST_PRIOR = -1000.0, -4.0
NEW_FACE_COST = 7.0
"""Against any two regions being a face, before they are looked at."""
KEPT_FACE_BONUS = 2.0
CLEAR_SPOT = 0.8
"""A spot with better odds is surely a pupil."""
SETTLED_ODDS = 8.0
"""Two eyes that each belong to a face this clear are not tried together."""

TURNED_DECAY, UNSEEN_DECAY = 0.98, 0.94
"""Each frame, so that a pair in plain view soon outbids one that is only remembered."""
NEW_PAIRS_TRIED, MOST_STEPS = 6, 2000


@kernel
def best_assignment(ends: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Which pairs to take, no two sharing an end, for the greatest sum of `odds`.

    Branch and bound, over pairs in falling order of odds. Its first answer is the greedy one, so
    stopping after MOST_STEPS in a crowd still gives a good one.
    """
    count = len(odds)
    taken, best = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    used, at, total, best_total = 0, 0, 0.0, 0.0
    for _ in range(MOST_STEPS):
        hope = total
        for later in range(at, count):
            hope += odds[later] * (used & ends[later] == 0)
        if hope > best_total + 1e-9:
            for later in range(at, count):
                taken[later] = used & ends[later] == 0
                if taken[later]:
                    used, total = used | ends[later], total + odds[later]
            at = count
            if total > best_total:
                best_total = total
                for pair in range(count):
                    best[pair] = taken[pair]
        at -= 1
        while at >= 0 and not taken[at]:
            at -= 1
        if at < 0:
            break
        taken[at], used, total = False, used & ~ends[at], total - odds[at]
        at += 1
    return best


@kernel
def pair_prior(left: np.void, right: np.void, smallest: float, largest: float) -> float:
    """Log odds from geometry alone; very low where no face could be."""
    dx, dy = right["x"] - left["x"], right["y"] - left["y"]
    distance = math.hypot(dx, dy)
    if left["of_driver"] or right["of_driver"]:
        return DRIVER_ODDS if left["of_driver"] and right["of_driver"] else IMPOSSIBLE
    if not FORESHORTENING * smallest <= distance <= 1.15 * largest:
        return IMPOSSIBLE
    if abs(dy) > math.sin(STEEPEST_ROLL) * distance:
        return IMPOSSIBLE
    misfit = min(math.log(distance / left["scale"]) ** 2, WILD_GUESS)
    misfit += min(math.log(distance / right["scale"]) ** 2, WILD_GUESS)
    return -0.25 * misfit / SCALE_DOUBT**2 - 3 * (dy / distance) ** 2


@kernel
def face_odds(
    left: np.void, right: np.void, dark: Pixels, is_new: bool, eye_model: Floats, face_model: Floats
) -> float:
    """Log odds from appearance, for two eyes that were both seen just now."""
    dx, dy = right["dark_x"] - left["dark_x"], right["dark_y"] - left["dark_y"]
    odds = log_odds(face_model, face_patch(dark, left["dark_x"], left["dark_y"], dx, dy))
    for eye in (left, right):
        looks = eye["looks"]
        if is_new:  # Only now are the eyes' true size and tilt known.
            scale, roll = math.hypot(dx, dy), math.atan2(dy, dx)
            looks = log_odds(eye_model, eye_patch(dark, eye["dark_x"], eye["dark_y"], scale, roll))
        odds += 0.75 * looks + eye["spot_odds"]
    # One person's two pupils are alike.
    odds -= 2 * max(abs(left["spot_odds"] - right["spot_odds"]) - 0.7, 0.0)
    if min(left["spot_odds"], right["spot_odds"]) > CLEAR_SPOT:
        odds -= 4 * max(abs(math.log(left["radius"] / right["radius"])) - 0.4, 0.0)
    odds -= 4 * (left["glows"] and right["glows"] and left["sign"] != right["sign"])
    return odds - NEW_FACE_COST


@kernel
def known_face_odds(left: np.void, right: np.void, fresh: float) -> float:
    """Blend a face's log odds in this frame with those it had."""
    odds = 0.75 * left["face_odds"] + 0.25 * (fresh + KEPT_FACE_BONUS)
    if min(left["spot_odds"], right["spot_odds"]) > CLEAR_SPOT:
        # A face that turns away stops looking like one, but its pupils are the same two.
        return max(odds, TURNED_DECAY * (left["face_odds"] - 1))
    return odds


@kernel
def possible_pairs(tracks: np.ndarray, smallest: float, largest: float) -> np.ndarray:
    """Rows of left track, right track, prior and promise; the faces already known promise most."""
    pairs = np.empty((len(tracks) ** 2 // 2, 4))
    listed = 0
    for one in range(len(tracks)):
        for other in range(one * tracks[one].alive):
            a, b = (one, other) if tracks[one].x < tracks[other].x else (other, one)
            left, right = tracks[a], tracks[b]
            is_known = left.partner == b or (left.of_driver and right.of_driver)
            is_settled = min(left.partner, right.partner) >= 0
            is_settled &= min(left.face_odds, right.face_odds) >= SETTLED_ODDS
            if not (is_known or (left.seen and right.seen and not is_settled)):
                continue
            prior = pair_prior(left, right, smallest, largest)
            if tracks[other].alive and prior > WORST_PRIOR:
                promise = left.looks + left.spot_odds + right.looks + right.spot_odds
                pairs[listed, 0], pairs[listed, 1], pairs[listed, 2] = a, b, prior
                pairs[listed, 3] = prior + promise - IMPOSSIBLE * is_known
                listed += 1
    return pairs[:listed]


@kernel
def pair_eyes(
    tracks: np.ndarray,
    new: Pixels,
    old: Pixels,
    orders: np.ndarray,
    eye_model: Floats,
    face_model: Floats,
) -> None:
    """Set each track's partner from the likeliest set of faces. A lone eye gets none."""
    pairs = possible_pairs(tracks, orders[SMALLEST], orders[LARGEST])
    ends, odds = np.empty(len(pairs), np.int64), np.empty(len(pairs))
    kept, tries = 0, NEW_PAIRS_TRIED * orders[EFFORT]
    for _ in range(len(pairs)):
        pair = 0
        for candidate in range(len(pairs)):
            pair = candidate if pairs[candidate, 3] > pairs[pair, 3] else pair
        a, b, prior = int(pairs[pair, 0]), int(pairs[pair, 1]), pairs[pair, 2]
        pairs[pair, 3] = IMPOSSIBLE
        left, right = tracks[a], tracks[b]
        is_new = left.partner != b
        tries -= is_new and not left.of_driver
        if tries < 0:
            break
        if left.seen and right.seen:
            dark = old if (left if left.glows else right).sign > 0 else new
            score = prior + face_odds(left, right, dark, is_new, eye_model, face_model)
            if not is_new:
                score = known_face_odds(left, right, score)
        else:
            score = DRIVER_ODDS if is_new else left.face_odds
            score *= UNSEEN_DECAY if left.looked_at == orders[T] else 1.0
        if left.of_driver:
            score = max(score, 1.0)
        if score > 0:
            at = kept
            while at and odds[at - 1] < score:
                ends[at], odds[at] = ends[at - 1], odds[at - 1]
                at -= 1
            ends[at], odds[at] = 1 << a | 1 << b, score
            kept += 1

    taken = best_assignment(ends[:kept], odds[:kept])
    former = np.empty(len(tracks), np.int64)
    for row in range(len(tracks)):
        former[row], tracks[row].partner = tracks[row].partner, -1
    for pair in range(len(pairs)):
        a, b = int(pairs[pair, 0]), int(pairs[pair, 1])
        for at in range(kept):
            if taken[at] and ends[at] == 1 << a | 1 << b:
                tracks[a].newly_paired = tracks[b].newly_paired = former[a] != b
                join(tracks, a, b, odds[at], orders[SMALLEST], orders[LARGEST])


@kernel
def join(tracks: np.ndarray, a: int, b: int, odds: float, smallest: float, largest: float) -> None:
    left, right = tracks[a], tracks[b]
    left.partner, right.partner = b, a
    left.face_odds = right.face_odds = odds
    if left.seen and right.seen:
        dx, dy = right.x - left.x, right.y - left.y
        # Turning the head brings the eyes together without making them any smaller.
        shrunk = SHRINKAGE * left.scale * (not left.newly_paired)
        left.scale = right.scale = min(max(math.hypot(dx, dy), shrunk, smallest), largest)
        left.across_x, left.across_y, right.across_x, right.across_y = dx, dy, -dx, -dy
        left.roll = right.roll = math.atan2(dy, dx)
