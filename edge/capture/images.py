"""Still pictures, upright and in 8-bit grey."""

import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from edge.errors import naming
from edge.frames import MAX_SIDE, Pixels, check_size

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "WEBP", "GIF")
MAX_FILE_BYTES = 500_000_000


def read_image(path: Path) -> Pixels:
    with naming(path), warnings.catch_warnings(action="ignore"):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError("a picture file may be at most 500 MB")
        try:
            with Image.open(path, formats=FORMATS) as image:
                check_size(path, *image.size)
                return _grey(image, path)
        except UnidentifiedImageError as error:
            if path.suffix.lower() in (".tif", ".tiff"):
                return _read_deep(path)
            raise ValueError("not a PNG, JPEG, TIFF, BMP, PGM, WebP or GIF picture") from error
        except Image.DecompressionBombError as error:
            raise ValueError(f"each side may be at most {MAX_SIDE} pixels") from error
        except SyntaxError as error:  # Pillow's word for a damaged file.
            raise ValueError(error) from error


def _grey(file: ImageFile.ImageFile, path: Path) -> Pixels:
    if ";16" in str(file.tile) and not file.mode.startswith("I"):
        return _read_deep(path)
    image = ImageOps.exif_transpose(file)
    if image.mode.startswith(("I", "F")):
        return _eight_bits(np.array(image))
    return np.array(image.convert("L"))


def _read_deep(path: Path) -> Pixels:
    """Pillow keeps only the top byte of 16-bit colour, and has no doubles or float colour."""
    contents, levels = np.fromfile(path, np.uint8), None
    with suppress(cv2.error):
        levels = cv2.imdecode(contents, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if levels is None:
        raise ValueError("damaged, or of a kind that cannot be read")
    check_size(path, *levels.shape[1::-1])
    if levels.ndim == 3:
        return _eight_bits(cv2.cvtColor(levels.astype(np.float32), cv2.COLOR_BGR2GRAY))
    return _eight_bits(levels)


def _eight_bits(levels: np.ndarray) -> Pixels:
    """No file says which level is white, so the picture must, without its hot and dead pixels."""
    levels = np.nan_to_num(levels.astype(np.float32), posinf=0, neginf=0)
    low, high = cv2.minMaxLoc(cv2.medianBlur(levels, 3))[:2]
    if low >= 0 and high > 16:  # Cameras put 10 or 12 bits in a 16-bit file, at either end.
        spare_bits = max(int(high).bit_length() - 8, 0)
        scaled = (levels + 0.01) // 2.0 ** (spare_bits + spare_bits % 2)
    else:
        black, white = min(low, 0), 1 if low >= 0 and 0.25 < high <= 1 else high
        scaled = np.round((levels - black) * (255 / (white - black or 1)))
    return scaled.clip(0, 255).astype(np.uint8)
