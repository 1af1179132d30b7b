"""How this package's kernels are compiled, and the array types they pass around."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., object])

index = np.uint64
"""numba checks a signed index for wrap-around, which stops a loop from being vectorised."""
integer = cast(Callable[[object], int], np.int64)
boolean = cast(Callable[[object], bool], np.bool_)
"""Without a cast, numba compiles a kernel again for each constant or width it is handed."""


SOURCES = sorted(Path(__file__).parent.glob("*.py"))
FINGERPRINT = zlib.crc32(b"".join(path.read_bytes() for path in SOURCES))


def kernel(function: Function) -> Function:
    # numba notices only changes to a kernel's own file, so after an upgrade it would run cached
    # code with old copies of the kernels it calls. The cache's files are named after this.
    function.__qualname__ += f"_{FINGERPRINT:08x}"
    compiled = numba.njit(  # type: ignore[call-overload]
        cache=True, nogil=True, fastmath=True, error_model="numpy", no_cfunc_wrapper=True
    )
    return cast(Function, compiled(function))
