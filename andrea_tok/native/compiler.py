"""Numba's compiler, less the work that our kernels have no use for. It relies on numba's private parts.

Numba optimises every function three times and makes machine code of it, then does so again in each caller. Here only a
kernel is optimised, once, with its helpers inside it.
"""

from typing import Any

from llvmlite import binding
from numba import config
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# Kernels have no closures, no arithmetic on whole arrays, and no overloads that ask to be inlined.
_NEEDLESS_PASSES = ("inline_closure_likes", "nopython_rewrites", "inline_overloads")
_OPTIMISATION_LEVEL = 2  # as in -O2
_MANGLED = "_ZN"  # starts the name of each symbol that numba makes


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code, which is optimised only as a whole."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager(opt=_OPTIMISATION_LEVEL)
        passes.run(self._final_module, builder)

    def serialize_using_object_code(self) -> Any:
        """Return the machine code for the cache, with functions that do nothing in place of its LLVM source.

        Numba keeps that source for callers to inline, and reading it back is most of a kernel's loading time.
        Only Python calls a kernel, so the names are enough.
        """
        self._ensure_finalized()
        symbols = [*self._final_module.functions, *self._final_module.global_variables]
        names = [symbol.name for symbol in symbols if symbol.name.startswith(_MANGLED) and not symbol.is_declaration]
        source = "".join(f'define void @"{name}"() {{ ret void }}\n' for name in names)
        bitcode = binding.parse_assembly(source).as_bitcode()
        return self.name, "object", (self._get_compiled_object(), bitcode)


class _HelperLibrary(_KernelLibrary):
    """A helper's code, which is neither optimised nor made into machine code until a kernel takes it in."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # which keeps a copy for the callers
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # no machine code is made for these
        super()._finalize_final_module()


class QuickCompiler(Compiler):  # type: ignore[misc]
    """Numba's pipeline, with the libraries above and without the needless passes."""

    def define_pipelines(self) -> Any:
        state = self.state
        is_helper = state.flags.no_cpython_wrapper
        library_class = _HelperLibrary if is_helper else _KernelLibrary
        state.library = library_class(state.targetctx.codegen(), "kernel")
        state.library.enable_object_caching()
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [(step, title) for step, title in pipeline.passes if step.name() not in _NEEDLESS_PASSES]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        """Compile with NUMBA_DISABLE_JIT lifted, since numba applies it to its own parts too, such as `min`."""
        was_disabled = config.DISABLE_JIT  # numba's lock lets one thread in here at a time
        config.DISABLE_JIT = False
        try:
            return super().compile_extra(function)
        finally:
            config.DISABLE_JIT = was_disabled
