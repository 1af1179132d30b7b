"""Pictures as people really save them."""

import numpy as np
import pytest
from PIL import Image

from edge.capture.images import read_image
from edge.errors import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (40, 60), np.uint8)
ORIENTATION = 0x0112


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P"])
def test_colour_and_alpha_give_the_same_grey(tmp_path, mode):
    Image.fromarray(PIXELS).convert(mode).save(tmp_path / "a.png")
    assert np.array_equal(read_image(tmp_path / "a.png"), PIXELS)


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize("factor", [257, 256, 16, 4, 1])
def test_sixteen_bit_files_give_the_same_grey_wherever_their_bits_are(tmp_path, suffix, factor):
    Image.fromarray(PIXELS.astype(np.uint16) * factor).save(tmp_path / f"a.{suffix}")
    assert np.array_equal(read_image(tmp_path / f"a.{suffix}"), PIXELS)


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_image(tmp_path / "a.png"), PIXELS)


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_file_cut_short_is_refused(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(PIXELS).save(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="truncated"):
        read_image(path)


@pytest.mark.parametrize("size", [(9000, 40), (40, 8), (20000, 20000)])
def test_a_size_past_the_limits_is_refused_from_the_header(tmp_path, size):
    (tmp_path / "a.pgm").write_text("P5 {} {} 255 ".format(*size))
    with pytest.raises(InputError, match="8192"):
        read_image(tmp_path / "a.pgm")
