"""One person at one instant: drawing them, and the truth about their eyes."""

from math import radians, sin

import numpy as np

from edge.frames import EyePoints
from edge.observations import HeadPose
from edge.sim import raster, sheets
from edge.sim.body import PIVOT, posture_at, scatter
from edge.sim.lighting import Lighting
from edge.sim.script import Person
from edge.sim.truth import PersonTruth

EYES = np.array([[-0.5, 0.0, 0.0], [0.5, 0.0, 0.0]])
SKULL = np.array([0.0, -0.25, -1.15])
NOSE_HIDES_EYE = 55
"""The yaw at which the far eye is behind the nose."""
BROW_HIDES_EYES = 50
USUAL_PUPIL = 0.042
GLOW = 0.42
"""A usual pupil's return in the on-axis light, as an albedo. An iris is about 0.3."""
HAND_AT_REST = np.array([1.0, 5.0])
GLARE_RADIUS = 0.24


def draw(
    canvas: np.ndarray,
    sheet: sheets.Sheet,
    pixels: np.ndarray,
    light: np.ndarray | float,
    cells: np.ndarray | None = None,
    eyes: np.ndarray = raster.NO_EYES,
) -> None:
    """Draw a sheet with its points at these pixels."""
    grid = np.empty((*pixels.shape[:2], 5))
    grid[..., :2], grid[..., 2], grid[..., 3:] = pixels, light, sheet.places
    raster.draw_sheet(canvas, sheet.texture, grid, sheet.cells if cells is None else cells, eyes)


def draw_upright(
    canvas: np.ndarray, sheet: sheets.Sheet, origin: np.ndarray, scale: float, light: float
) -> None:
    draw(canvas, sheet, sheet.points[..., :2] * scale + origin, light)


def as_points(pair: np.ndarray) -> EyePoints:
    return complex(*pair[0]), complex(*pair[1])


class Figure:
    def __init__(self, person: Person, t: float, size: tuple[int, int], light: Lighting) -> None:
        self.posture = posture_at(person, t, size)
        self._person, self._size, self._light = person, size, light
        self._hand, self._sunglasses, self._glare = (
            person.timeline.value(name, t) for name in ("hand", "sunglasses", "glare")
        )
        # Narrow eyes open around the pupil, and not below it.
        self._lid_line = min(raster.LOWER_LID, 0.46 * person.open_gap) + 0.3 * self.posture.gaze[1]
        self._pupil_radius = person.pupil_radius * light.pupil_scale

    def draw(self, canvas: np.ndarray) -> None:
        person, posture, light = self._person, self.posture, self._light
        self._draw_body(canvas)
        on_skin = light.on_surface(sheets.face_normals(), posture.rotation)
        self._draw_face(canvas, sheets.face(person.look), on_skin)
        for is_worn, clothing in ((person.mask, sheets.mask), (person.cap, sheets.cap)):
            if is_worn:
                worn = clothing(person.look)
                draw(canvas, worn, posture.project(worn.points), light.total)
        if person.glasses or self._sunglasses:
            frames = sheets.spectacles(opaque=bool(self._sunglasses))
            draw(canvas, frames, posture.project(frames.points), light.total)
            self._draw_reflections(canvas)
        if self._hand:
            hand = sheets.hand(person.look)
            draw(canvas, hand, self._hand_pixels(hand.points[..., :2]), 1.05 * light.total)

    def _draw_body(self, canvas: np.ndarray) -> None:
        posture, light = self.posture, self._light
        origin = posture.shoulders - PIVOT[:2] * posture.scale
        on_body = 0.8 * light.rings + light.ambient
        draw_upright(canvas, sheets.body(self._person.look), origin, posture.scale, on_body)
        if max(abs(posture.yaw), abs(posture.pitch)) > 10:  # Otherwise the face hides it.
            skull = posture.project(SKULL)
            draw_upright(canvas, sheets.back_of_head(), skull, posture.scale, on_body)

    def _draw_face(self, canvas: np.ndarray, face: sheets.Sheet, light: np.ndarray) -> None:
        # On a relief, whatever hides a cell lies to its side that is turned toward the camera.
        farthest_first = face.cells[np.argsort(face.cells @ self.posture.rotation[2, 1::-1])]
        draw(canvas, face, self.posture.project(face.points), light, farthest_first, self._eyes())

    def _eyes(self) -> np.ndarray:
        person, posture, light, model = self._person, self.posture, self._light, sheets.face_model()
        eyes = np.zeros(raster.EYE_FIELDS)
        eyes[raster.ORIGIN_U], eyes[raster.ORIGIN_V] = model["origin"]
        eyes[raster.TEXELS] = model["eye_distance"]
        eyes[raster.PIXEL] = 1 / posture.scale
        eyes[raster.GAP], eyes[raster.LID_LINE] = posture.gap, self._lid_line
        eyes[raster.GAZE_X], eyes[raster.GAZE_Y] = posture.gaze
        eyes[raster.PUPIL_RADIUS] = self._pupil_radius
        # Irises are pale in infrared, and the whites are darker than skin.
        infrared = light.rings / light.total
        eyes[raster.IRIS] = 0.15 + 0.1 * scatter(person.look + 2) + 0.1 * infrared
        eyes[raster.SCLERA] = 0.68 - 0.2 * infrared
        width = self._pupil_radius / USUAL_PUPIL
        eyes[raster.PUPIL_GLOW] = GLOW * light.on_axis * person.pupil_return * width
        # A glint stays on the side of the cornea that faces its lamp.
        aside = 0.012 * light.off_axis / light.total - 0.03 * light.ambient / light.total
        turned = 0.068 * sin(radians(posture.yaw)) + 0.4 * posture.gaze[0]
        raised = 0.068 * sin(radians(posture.pitch)) - 0.4 * posture.gaze[1]
        eyes[raster.GLINT_X] = person.glint_offset[0] - turned + aside
        eyes[raster.GLINT_Y] = person.glint_offset[1] + raised
        eyes[raster.GLINT] = 1.2 * light.on_axis + 0.9 * light.off_axis + 0.6 * light.ambient
        return eyes

    def _draw_reflections(self, canvas: np.ndarray) -> None:
        """Of each light, on the glasses."""
        posture, light = self.posture, self._light
        spots = []
        for strength, aside in (
            (light.on_axis, 0.0),
            (light.off_axis, 0.09),
            (light.ambient, -0.2),
        ):
            slide = np.array(
                [aside - 0.006 * posture.yaw, self._person.reflection_drop + 0.004 * posture.pitch]
            )
            slide = slide.clip((-0.3, -0.18), (0.3, 0.24))
            place = np.append(slide, sheets.LENS_DEPTH) * (1 - self._glare)
            radius = (0.035 + (GLARE_RADIUS - 0.035) * self._glare) * posture.scale
            brightness = strength * (0.9 + 0.6 * self._glare)
            spots += [(x, y, radius, brightness) for x, y in posture.project(EYES + place)]
        raster.draw_spots(canvas, np.array(spots))

    def _hand_pixels(self, points: np.ndarray) -> np.ndarray:
        posture = self.posture
        roll = radians(posture.roll)
        turn = np.array([[np.cos(roll), np.sin(roll)], [-np.sin(roll), np.cos(roll)]])
        lowered = points + HAND_AT_REST * (1 - self._hand)
        return lowered @ turn * posture.scale + posture.project(np.zeros(3))

    def _hand_hides(self, pixel: np.ndarray) -> bool:
        if not self._hand:
            return False
        hand = sheets.hand(self._person.look)
        corner, across, down = self._hand_pixels(hand.points[0, 0, :2] + np.eye(3, 2, -1))
        axes = np.column_stack([across - corner, down - corner])
        u, v = np.rint(np.linalg.solve(axes, pixel - corner) * sheets.TEXELS).astype(int)
        height, width = hand.texture.shape[:2]
        return bool(0 <= u < width and 0 <= v < height and hand.texture[v, u, 1] > 0.5)

    def hides(self, pixel: np.ndarray) -> bool:
        """Whether this person's head, trunk or hand is in front of a pixel."""
        posture = self.posture
        x, y = (pixel - posture.project(np.array([0, 0.05, -0.6]))) / posture.scale
        across, down = (pixel - posture.shoulders) / posture.scale
        trunk = down > 2 and abs(across) < 2.8
        return bool((x / 1.2) ** 2 + (y / 1.7) ** 2 < 1 or trunk or self._hand_hides(pixel))

    def truth(self, in_front: "list[Figure]", lens_covered: bool) -> PersonTruth:
        posture, (width, height) = self.posture, self._size
        pupils = posture.project(EYES + np.array([*posture.gaze, 0]))
        both = lens_covered or self._sunglasses > 0 or self._glare > 0.6
        left, right = (
            bool(
                both
                or abs(posture.pitch) > BROW_HIDES_EYES
                or side * posture.yaw > NOSE_HIDES_EYE
                or not (0 <= pupil[0] <= width - 1 and 0 <= pupil[1] <= height - 1)
                or self._hand_hides(pupil)
                or any(other.hides(pupil) for other in in_front)
            )
            for side, pupil in zip((-1, 1), pupils, strict=True)
        )
        upper_lid = self._lid_line - (1 - raster.LOWER_LID_DROP) * posture.gap
        lid_clear = upper_lid < posture.gaze[1]
        eyes = posture.project(EYES)
        above_bottom = float(height - 1 - eyes[:, 1].mean()) / posture.scale
        return PersonTruth(
            eyes=as_points(eyes),
            pupils=as_points(pupils),
            pupil_radius=self._pupil_radius * posture.scale,
            gaps=(posture.gap, posture.gap),
            covered=(left, right),
            pupils_showing=(lid_clear and not left, lid_clear and not right),
            head=HeadPose(posture.yaw, posture.pitch, posture.roll, above_bottom),
            eye_distance=posture.scale,
            gaze=posture.gaze_angles,
        )
