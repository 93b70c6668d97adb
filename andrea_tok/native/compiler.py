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


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager(opt=2)
        passes.run(self._final_module, builder)

    def serialize_using_object_code(self) -> Any:
        """Numba also keeps the source, for callers to inline. Reading that back is most of a kernel's loading time.

        Only Python calls a kernel. So this keeps just the names, in functions that do nothing.
        """
        self._ensure_finalized()
        symbols = [*self._final_module.functions, *self._final_module.global_variables]
        names = [symbol.name for symbol in symbols if symbol.name.startswith("_ZN") and not symbol.is_declaration]
        source = "".join(f'define void @"{name}"() {{ ret void }}\n' for name in names)
        return self.name, "object", (self._get_compiled_object(), binding.parse_assembly(source).as_bitcode())


class _HelperLibrary(_KernelLibrary):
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
    def define_pipelines(self) -> Any:
        state = self.state
        kind = _HelperLibrary if state.flags.no_cpython_wrapper else _KernelLibrary
        state.library = kind(state.targetctx.codegen(), "kernel")
        state.library.enable_object_caching()
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [(step, title) for step, title in pipeline.passes if step.name() not in _NEEDLESS_PASSES]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        """NUMBA_DISABLE_JIT is lifted meanwhile, since numba applies it to its own parts too, such as `min`."""
        was_disabled = config.DISABLE_JIT  # numba's lock lets one thread in here at a time
        config.DISABLE_JIT = False
        try:
            return super().compile_extra(function)
        finally:
            config.DISABLE_JIT = was_disabled
