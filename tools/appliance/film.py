"""Gives the virtual camera a simulated driver who falls asleep once in each loop.

python film.py FPS
"""

import sys
from pathlib import Path

LOOP_S = 20
REPEATS = 4  # The pipeline sends each picture this often.
FOLDER = Path("/usr/share/libcamera/pipeline/virtual/film")
YAML = f"""\
virtual0:
  model: ov9281
  supported_formats: [{{width: 640, height: 400, frame_rates: [10, 120]}}]
  frames: {{path: {FOLDER}}}
"""

if __name__ == "__main__":
    import cv2

    from edge.frames import Light
    from edge.sim import Person, Script, render

    fps = int(sys.argv[1])
    FOLDER.mkdir(parents=True)
    FOLDER.with_name("virtual.yaml").write_text(YAML)
    script = Script(LOOP_S, Person().shuts_eyes(3.9, 0.25).shuts_eyes(14, 2))
    for n in range(LOOP_S * fps // REPEATS):
        picture = render(script, n * REPEATS / fps, Light.DARK, (640, 400))[0]
        cv2.imwrite(str(FOLDER / f"{n}.jpg"), cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR))
