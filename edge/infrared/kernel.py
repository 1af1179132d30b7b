"""How this package's kernels are compiled, and the array types they pass around."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., object])

index = np.uint64
"""numba checks a signed index for wrap-around, which stops a loop from being vectorised."""


def kernel(function: Function) -> Function:
    compiled = numba.njit(
        cache=True, nogil=True, fastmath=True, error_model="numpy", no_cfunc_wrapper=True
    )
    return cast(Function, compiled(function))
