"""Make the README's picture: moments of the demo drive, as the real monitor judged them.

python -m tools.readme_picture
"""

from dataclasses import replace

import cv2
import numpy as np

from edge.monitor import Monitor
from edge.outputs.video.drawing import SceneBuilder
from edge.outputs.video.overlay import annotate
from edge.settings import Settings
from edge.sim import SimulatedCab, demo_drive
from tools.data import ROOT

MOMENTS = {
    3.5: "Night, by infrared: awake",
    5.8: "A hand over the eyes: unseen, so no alarm",
    12.0: "Eyes shut for a second",
    22.6: "Daylight: asleep for three seconds",
}
TILE = (512, 320)
GUTTER = 3
GREY_STEP = 3


def main() -> None:
    cab = SimulatedCab(demo_drive())
    monitor = Monitor(Settings(source="sim", lighting="alternating"))
    scenes = SceneBuilder()
    tiles = []
    waiting = sorted(MOMENTS)
    for frame in cab:
        scene = scenes.follow(frame, monitor.process(frame))
        cab.steer(monitor.hint)
        if waiting and frame.t >= waiting[0]:
            # Sensor noise would treble the file's size.
            smooth = cv2.bilateralFilter(scene.pixels, 7, 8, 3) // GREY_STEP * GREY_STEP
            picture = annotate(replace(scene, pixels=smooth, caption=MOMENTS[waiting.pop(0)]))
            tile = cv2.resize(picture, TILE, interpolation=cv2.INTER_AREA)
            tiles.append(np.pad(tile, [(GUTTER, GUTTER)] * 2 + [(0, 0)], constant_values=255))
    sheet = np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])[GUTTER:-GUTTER, GUTTER:-GUTTER]
    path = ROOT / "docs" / "images" / "demo.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), sheet, [cv2.IMWRITE_PNG_COMPRESSION, 9])
    print(f"{path.name}: {path.stat().st_size} bytes")


if __name__ == "__main__":
    main()
