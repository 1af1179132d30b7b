"""Pictures with no face in them."""

import cv2
import numpy as np

from tools.train.samples.faces import Props, choose, random_scenery, similarity


def _plain_shapes(side: int, random: np.random.Generator) -> np.ndarray:
    """A cab's trim: a few smooth shapes, which photographs of scenery seldom have."""
    scene = np.full((side, side), random.uniform(0, 200), np.float32)
    for _ in range(random.integers(4, 30)):
        size = side * np.exp(random.uniform(-4, -0.6, 2))
        box = (random.uniform(0, side, 2).tolist(), size.tolist(), random.normal(0, 20))
        level = random.uniform(0, 230)
        if random.random() < 0.5:
            cv2.ellipse(scene, box, level, choose([-1, -1, 2], random))
        else:
            cv2.fillConvexPoly(scene, cv2.boxPoints(box).astype(np.int32), level)
    return cv2.GaussianBlur(scene, (0, 0), random.uniform(0.5, 2))


def face_free(props: Props, side: int, random: np.random.Generator) -> np.ndarray:
    """Scenery, smooth noise or plain shapes, sometimes with a hand or a frame's edges."""
    kind = random.random()
    if kind < 0.07:
        coarse = random.normal(128, 40, random.integers(side // 20, side // 3, 2) + 2)
        scene = cv2.resize(coarse.astype("f4"), (side, side), interpolation=cv2.INTER_CUBIC)
    elif kind < 0.22:
        scene = _plain_shapes(side, random)
    else:
        scene = random_scenery(props.backgrounds, side, random)
    if random.random() < 0.2:  # Symmetry makes anything more like a face.
        scene[:, side // 2 :] = scene[:, side // 2 - 1 :: -1]
    if random.random() < 0.15:
        factor = random.uniform(0.25, 0.7) * np.exp(1j * random.uniform(0, 7))
        matrix = similarity(factor, 100 + 66j, complex(*random.uniform(0, side, 2)))
        level, opacity = cv2.split(cv2.warpAffine(choose(props.hands, random), matrix, scene.shape))
        scene += opacity * (level**2 * random.uniform(60, 200) - scene)
    if random.random() < 0.15:  # Many faces are tight crops: their edges alone are no face.
        (left, top), width = random.integers(side // 2, size=2), random.integers(20, 60)
        inside = scene[top : top + width, left : left + width].copy()
        scene[:] = random.uniform(0, 200)
        scene[top : top + width, left : left + width] = inside
    return scene
