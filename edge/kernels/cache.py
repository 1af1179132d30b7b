"""Keeps each kernel's machine code in one file, until anything that went into it changes."""

import hashlib
import inspect
import logging
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import EnumType
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core import caching, compiler, serialize

from edge.kernels.processor import PACKAGED, choose_processor

PROCESSOR = choose_processor()
SUFFIX = f".{sys.implementation.cache_tag}-{PROCESSOR}.kernel"
COMPILER_SOURCE = Path(__file__).with_name("compiler.py").read_bytes()


def _ingredients(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[bytes]:
    """All that a value adds to a kernel, which freezes the constants and kernels that it names."""
    value = getattr(value, "__wrapped__", value) if callable(value) else value
    if isinstance(value, FunctionType):
        if value not in seen:
            seen.add(value)
            yield from _code_ingredients(value.__code__, value.__globals__, seen)
            cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
            yield from _ingredients((*cells, *value.__annotations__.values()), names, seen)
    elif isinstance(value, ModuleType):
        if value.__name__.partition(".")[0] not in ("numba", "llvmlite", "numpy"):
            members = (vars(value).get(name) for name in names)
            for member in members:
                yield from _ingredients(member, () if inspect.ismodule(member) else names, seen)
    elif isinstance(value, tuple | EnumType):
        for member in value:
            yield from _ingredients(member, names, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    else:
        yield repr(getattr(value, "_fields", value)).encode()


def _code_ingredients(code: CodeType, scope: dict[str, Any], seen: set[Any]) -> Iterator[bytes]:
    yield code.co_code + repr(code.co_names).encode()
    for value in (*code.co_consts, *(scope.get(name) for name in code.co_names)):
        if isinstance(value, CodeType):
            yield from _code_ingredients(value, scope, seen)
        else:
            yield from _ingredients(value, code.co_names, seen)


def _pickled(result: Any) -> bytes:
    """numba also keeps the intermediate code for callers to link, which takes 7 MB once loaded.

    No kernel is linked to another's machine code, so the names of the functions are enough.
    """
    (name, kind, (machine_code, _)), *rest = result._reduce()
    defined = (f.name for f in result.library._final_module.functions if not f.is_declaration)
    names = llvm.parse_assembly("".join(f'@"{each}" = global i8 0\n' for each in defined))
    return serialize.dumps(((name, kind, (machine_code, names.as_bitcode())), *rest))


class KernelCache(caching.NullCache):
    """numba's own cache sees changes to one file only, cannot be read if it is read-only, and
    loads the whole compiler, which takes 55 MB."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def _paths(self) -> list[Path]:
        """Where the code may be written, in order."""
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
        beside = Path(inspect.getfile(self._function)).parent / "__pycache__"
        chosen = os.environ.get("NUMBA_CACHE_DIR")
        name = f"{self._function.__module__}.{self._function.__name__}{SUFFIX}"
        folders = [Path(chosen)] if chosen else [beside, Path(home, "numba")]
        return [folder / name for folder in folders]

    def _fingerprint(self, codegen: Any) -> bytes:
        tools = repr((numba.__version__, codegen.magic_tuple())).encode() + COMPILER_SOURCE
        return hashlib.sha256(
            b"\0".join([tools, *_ingredients(self._function, (), set())])
        ).digest()

    def _read(self, fingerprint: bytes) -> dict[str, bytes]:
        """The code for each signature. A file that is stale or damaged fails its checksum."""
        paths = self._paths()
        for path in (PACKAGED / PROCESSOR / paths[0].name, *paths):
            with suppress(OSError):
                stored = path.read_bytes()
                if hashlib.sha256(fingerprint + stored[32:]).digest() == stored[:32]:
                    return pickle.loads(stored[32:])
        return {}

    def load_overload(self, signature: Any, context: Any) -> Any:
        code = self._read(self._fingerprint(context.codegen())).get(repr(signature))
        return code and compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        fingerprint = self._fingerprint(result.codegen)
        code = {repr(signature): _pickled(result)}
        stored = pickle.dumps(self._read(fingerprint) | code)
        for path in self._paths():
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(hashlib.sha256(fingerprint + stored).digest() + stored)
                return
        _warn_once()


@cache
def _warn_once() -> None:
    logging.warning(
        "the compiled code cannot be saved, so every start will be slow. "
        "Set NUMBA_CACHE_DIR to a folder that you can write to"
    )
