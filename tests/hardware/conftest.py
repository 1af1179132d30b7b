import pytest

from tests.hardware.bench import Bench, settings_with
from tests.hardware.fake_sensor import OV9281, Flaws, Scene


@pytest.fixture
def bench():
    """Makes benches, and closes their cameras afterwards."""
    made = []

    def make(model=OV9281, scene=None, flaws=None, settings=None, **options):
        sensor_options = {"scene": scene or Scene(), "flaws": flaws or Flaws()}
        made.append(
            Bench(model, settings_with(**settings or {}), sensor_options=sensor_options, **options)
        )
        return made[-1]

    yield make
    for each in made:
        if each.camera:
            each.camera.close()
