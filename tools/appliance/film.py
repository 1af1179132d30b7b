"""Gives the virtual camera a simulated driver who falls asleep once in each loop.

python film.py FPS WIDTH HEIGHT
"""

import sys
from pathlib import Path

LOOP_S = 20
REPEATS = 4  # The pipeline sends each picture this often.
YAML = """\
virtual0:
  model: ov9281
  supported_formats: [{{width: {width}, height: {height}, frame_rates: [10, 120]}}]
  frames: {{path: {folder}}}
"""

if __name__ == "__main__":
    import cv2

    from edge.frames import Light
    from edge.sim import Person, Script, render

    fps, width, height = map(int, sys.argv[1:])
    folder = Path(f"/usr/share/libcamera/pipeline/virtual/{fps}-{width}x{height}")
    folder.mkdir(parents=True)
    script = Script(LOOP_S, Person().shuts_eyes(3.9, 0.25).shuts_eyes(14, 2))
    for n in range(LOOP_S * fps // REPEATS):
        picture = render(script, n * REPEATS / fps, Light.DARK, (width, height))[0]
        cv2.imwrite(str(folder / f"{n}.jpg"), cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR))
    folder.with_name("virtual.yaml").write_text(YAML.format_map(globals()))
