"""The `kernel` decorator: numba, arranged to compile quickly and to load lightly.

By itself numba optimises each function and makes machine code for it, then does both again
inside every caller. Here a kernel that another calls is only translated. The one that Python
calls is optimised once, with all that it calls, and it alone is cached.

This overrides private parts of numba, so pyproject.toml pins its version. With `numba.njit`
alone, a first start needs 360 to 450 MB, which a Zero 2 W cannot spare.
"""

import logging
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
from numba.core import codegen, compiler, registry, types
from numba.core.typing.templates import AbstractTemplate

from edge.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., object])

OPTIONS = {
    "nopython": True,
    "nogil": True,
    "fastmath": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,  # No heap, and so no reference counts.
}
SCALARS: dict[Any, Any] = {
    int: (types.int64, (types.Integer, types.Boolean)),
    float: (types.float64, (types.Integer, types.Boolean, types.Float)),
    complex: (types.complex128, (types.Number,)),
}
"""For each annotation, its type and what is widened to it in place of a second compilation."""

log = logging.getLogger(__name__)


class _Translation(codegen.JITCodeLibrary):
    """One kernel in LLVM's intermediate code, with a list of what it calls."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _Program(_Translation):
    """Machine code for a kernel and all that it calls."""

    finalize = codegen.JITCodeLibrary.finalize

    def add_linking_library(self, library: Any) -> None:
        if library not in self._linking_libraries:
            super().add_linking_library(library)
            for callee in library._linking_libraries:
                self.add_linking_library(callee)

    def _optimize_final_module(self) -> None:
        module = self._final_module
        for function in module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = "internal"
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = True
        # Caches are cold in every frame, so short code is fast code.
        tuning.loop_unrolling = tuning.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(module, builder)


class _Pipeline(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        log.warning("compiling %s, once only", function.__module__ + "." + function.__name__)
        self.state.library = _Program(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class Kernel(registry.CPUDispatcher):
    def __init__(self, function: Any) -> None:
        super().__init__(function, targetoptions=dict(OPTIONS), pipeline_class=_Pipeline)
        self._cache = KernelCache(function)
        self._translations: dict[tuple[Any, ...], Any] = {}

    def compile(self, arguments: Any) -> Any:
        return super().compile(self._widened(arguments))

    def _widened(self, arguments: Any) -> tuple[Any, ...]:
        code, hints = self.py_func.__code__, self.py_func.__annotations__
        widened = []
        for name, given in zip(code.co_varnames[: code.co_argcount], arguments, strict=True):
            wide, narrower = SCALARS.get(hints.get(name), (None, ()))
            widened.append(wide if isinstance(given, narrower) else types.unliteral(given))
        return tuple(widened)

    def _translate(self, arguments: tuple[Any, ...]) -> Any:
        if arguments not in self._translations:
            flags: Any = compiler.Flags()
            context: Any = self.targetctx
            self.targetdescr.options.parse_as_flags(flags, OPTIONS)
            flags.no_compile = flags.no_cpython_wrapper = True
            library = _Translation(context.codegen(), self.py_func.__name__)
            result = compiler.compile_extra(
                self.typingctx, context, self.py_func, arguments, None, flags, {}, library
            )
            result.fndesc.typemap = result.fndesc.calltypes = None  # They are large, and done with.
            context.insert_user_function(self, result.fndesc, [library])
            self._translations[arguments] = result.signature
        return self._translations[arguments]

    @cached_property
    def _numba_type_(self) -> Any:
        """What numba sees when one kernel names another."""
        callee = self

        class Call(AbstractTemplate):
            key = callee

            def generic(self, arguments: Any, _: Any) -> Any:
                return callee._translate(callee._widened(arguments))

        return types.Function(Call)


def kernel(function: Function) -> Function:
    """Compile a function, for calls from Python or from other kernels.

    Arguments are positional. A kernel cannot allocate or return an array: it is handed its
    buffers, or takes small ones from `scratch`. It must never meet an infinity or a NaN.
    """
    return cast(Function, Kernel(function))
