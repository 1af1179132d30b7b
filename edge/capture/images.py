"""Still pictures, upright and in 8-bit grey."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edge.errors import InputError
from edge.frames import MAX_SIDE, Pixels, check_size

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "WEBP", "GIF")
MAX_FILE_BYTES = 500_000_000


def read_image(path: Path) -> Pixels:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: a picture file may be at most 500 MB")
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            check_size(path, *image.size)
            return _grey(ImageOps.exif_transpose(image))
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: not a PNG, JPEG, TIFF, BMP, PGM, WebP or GIF picture") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: each side may be at most {MAX_SIDE} pixels") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _grey(image: Image.Image) -> Pixels:
    if not image.mode.startswith(("I", "F")):
        return np.array(image.convert("L"))
    levels = np.nan_to_num(np.array(image)).clip(0)
    if image.mode == "F" and levels.max() <= 1:
        levels = np.round(levels * 255)
    # Cameras put 10 or 12 bits in a 16-bit file, at either end.
    spare_bits = max(int(levels.max()).bit_length() - 8, 0)
    return (levels // 2.0 ** (spare_bits + spare_bits % 2)).astype(np.uint8)
