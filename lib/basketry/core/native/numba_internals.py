"""All that relies on numba's private interfaces: look here first when a new numba breaks the kernels."""

import pickle
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import caching, codegen, compiler, config, event, serialize
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from basketry.core.native import kernel_cache
from basketry.core.native.cpus import Cpu

_settings: Any = config

CHECKED = bool(_settings.BOUNDSCHECK)
"""Whether NUMBA_BOUNDSCHECK is set, which extends here to pointers and vectors."""


@cache
def _cpu() -> Cpu:
    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return Cpu(name, frozenset(feature[1:] for feature in features.split(",") if feature.startswith("+")))


def cpu_has(feature: str) -> bool:
    """Of the CPU that kernels are compiled for, in LLVM's spelling."""
    return feature in _cpu().features


def array_extent(context: Any, builder: Any, kind: Any, array: Any) -> tuple[Any, Any]:
    """Code for the address of an array's first element, and for the number of them."""
    fields = context.make_array(kind)(context, builder, array)
    return fields.data, fields.nitems


def raise_out_of_bounds(context: Any, builder: Any) -> None:
    """Code that leaves the kernel with an IndexError."""
    message = f"access out of bounds in {context.fndesc.modname}.{context.fndesc.qualname}"
    context.call_conv.return_user_exc(builder, IndexError, (message,))


class _StepLibrary(codegen.JITCodeLibrary):
    """numba would optimise each step with all that it calls, and make machine code of it that nothing runs."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # It keeps the copy that callers will inline.
        for function in self.get_defined_functions():
            function.linkage = "available_externally"
        super()._finalize_final_module()

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class StepCompiler(compiler.Compiler):
    """Leaves a step to be optimised within the kernels that inline it, which halves the time to compile them."""

    def define_pipelines(self) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


class _Cache(caching.NullCache):
    """numba's own cache overlooks what a kernel inlines from other files, and cannot read from a read-only folder."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if function.__closure__:
            raise TypeError(f"the kernel {function.__qualname__} must be declared at the top level of its module")
        self._function = function
        kernel_cache.stamp(function.__module__)  # Now, since an upgrade may replace the files before the first call.

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """It leaves the context as it is: numba would first import all that compiling needs, and scipy too."""
        if stored := kernel_cache.load(self._key(sig)):
            rtsys.initialize(target_context)
            return compiler.CompileResult._rebuild(target_context, *pickle.loads(stored))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # Those are addresses in this process.
            kernel_cache.store(self._key(sig), serialize.dumps(cres._reduce()))

    def _key(self, arguments: Any) -> kernel_cache.Key:
        triple = cpu_target.target_context.codegen().magic_tuple()[0]
        toolchain = numba.__version__, sys.implementation.cache_tag, sys.abiflags, triple
        variant = repr([toolchain, *map(_described, arguments)])
        return kernel_cache.Key(self._function.__module__, self._function.__name__, variant, _cpu(), CHECKED)


def _described(kind: Any) -> object:
    """numba's name for a named tuple leaves out the names of its fields, and so their order."""
    members = getattr(kind, "types", ())
    return str(kind), getattr(kind, "fields", None) if members else None, *map(_described, members)


def cached(kernel: Any) -> Any:
    """The same kernel, which from now on keeps what it compiles."""
    kernel._cache = _Cache(kernel.py_func)
    return kernel


class _OnCompiling(event.Listener):
    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and (compiling.data["dispatcher"].py_func.__module__ or "").startswith("basketry."):
            self.said = True
            print("compiling kernels for this CPU; later runs reuse them", file=sys.stderr, flush=True)

    def on_end(self, compiled: Any) -> None:
        pass


event.register("numba:compile", _OnCompiling())
