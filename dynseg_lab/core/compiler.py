"""Numba, spared the work that the kernels do not need.

Left alone, it optimises and assembles a function again at every level of calls, and it imports all of its
compiler, and SciPy, before it reads its cache. This is the one file that overrides its private methods.
"""

import copy
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from numba.core import caching, codegen, compiler, types
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from dynseg_lab.core.first_run import announce_compiling

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}


class Kernel(CPUDispatcher):
    """Called from Python, it is cached machine code. Called from another kernel, it is part of that one."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, {}, dict(_OPTIONS))
        self._cache = _Cache(function)
        self._part = _Part(function, {}, dict(_OPTIONS), pipeline_class=_PartCompiler)
        self.typingctx._remove_global(self)  # so that callers ask `_numba_type_`

    @property
    def _numba_type_(self) -> Any:
        return self._part._numba_type_

    def _compilation_chain_init_hook(self) -> None:
        """Looking for numba's extensions can wait until something is compiled."""


class _MachineCode(caching.CompileResultCacheImpl):
    def reduce(self, compiled: Any) -> Any:
        """Leave out the LLVM code, but for the name to call, and the numba modules that it came from."""
        (name, kind, (machine_code, _)), *description, _ = super().reduce(compiled)
        entry = f'define void @"{compiled.fndesc.llvm_cpython_wrapper_name}"() {{ ret void }}'
        return (name, kind, (machine_code, llvm.parse_assembly(entry).as_bitcode())), *description, ()


class _Cache(caching.FunctionCache):
    _impl_class = _MachineCode

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Machine code needs only the allocator.
        with self._guard_against_spurious_io_errors():
            found = self._load_overload(signature, context)
        if found is None:
            announce_compiling()
        return found


class _Part(CPUDispatcher):
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """One version serves all constant arguments, where numba would compile one for each."""
        return super().get_call_template([types.unliteral(argument) for argument in arguments], keywords)


class _PartCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        generator = copy.copy(self.state.targetctx.codegen())
        generator.set_env = lambda *_: None  # There is no machine code to point at an environment.
        self.state.library = _Unassembled(generator, self.state.func_id.func_qualname)
        # Set this late, it does not make numba compile its own np.empty, max and so on a second time.
        self.state.flags.no_cpython_wrapper = True
        return super().define_pipelines()


class _Unassembled(codegen.JITCodeLibrary):
    """LLVM code that waits to be linked into its caller, and is optimised there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0
