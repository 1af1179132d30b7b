"""The small trained files, rebuilt by `tools/train`.

`models` is always the setting of that name: "default", "open", or a folder.
"""

import os
import zlib
from functools import cache
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from edge.errors import InputError

FOLDER = Path(__file__).parent
DEFAULT = "default"
SHIPPED = {DEFAULT: FOLDER, "open": FOLDER / "open"}
IN_A_SET = ("detector", "head_pose", "eye_state", "mouth", "ppca", "ipd")
"""The other files here serve every set."""
LARGEST_FILE = 2_000_000
EXACT = ("layers", "format")
"""The arrays that say how the others are to be read."""

Model = dict[str, np.ndarray]


def model_path(name: str, models: str = DEFAULT) -> Path:
    folder = SHIPPED.get(models) or Path(os.path.expanduser(models))  # noqa: PTH111 - never raises
    if not models or not folder.is_dir():
        raise InputError(f'models must be "default", "open" or a folder, and {models!r} is not')
    return folder / f"{name}.npz"


def load_model(name: str, models: str = DEFAULT) -> Model:
    """Kernels do not check their bounds, so every array must be laid out as the default's is."""
    path = model_path(name, models)
    model = _read(path)
    for key, usual in ({} if models == DEFAULT else load_model(name)).items():
        array = model.get(key)
        if not (
            isinstance(array, np.ndarray)
            and (array.shape, array.dtype) == (usual.shape, usual.dtype)
            and (key not in EXACT or np.array_equal(array, usual))
        ):
            raise InputError(f"{path} is not this release's {name} model: its {key} array differs")
        if not np.isfinite(array).all():
            raise InputError(f"{path} is damaged: its {key} array holds values that are no numbers")
        model[key] = np.ascontiguousarray(array)
    return model


def _read(path: Path) -> Model:
    try:
        with ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_FILE:
                raise InputError(f"{path} is too large to be one of lidwatch's models")
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            return dict(arrays)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from error
    except (BadZipFile, zlib.error, OSError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is not a model file") from error


@cache
def models_version(models: str = DEFAULT) -> str:
    """Eight hex digits that change with any model in use."""
    paths = [*(model_path(name, models) for name in IN_A_SET), *sorted(FOLDER.glob("*.json"))]
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in paths)):08x}"
