"""What keeps a trained file the same on every machine: see that heading in docs/method.md."""

import ast
import os
import subprocess
import sys

import numpy as np
import pytest
from texts import varied, written

import andrea_tok
from andrea_tok.native.sources import PACKAGE

# The last bit of these depends on the maths library, on BLAS, or on the order in which numpy adds.
INEXACT = {
    *("log", "log2", "log10", "log1p", "logaddexp", "exp", "exp2", "expm1", "pow", "power", "float_power", "cbrt"),
    *("sin", "cos", "tan", "tanh", "hypot", "erf", "gamma", "lgamma", "interp"),
    *("dot", "inner", "matmul", "einsum", "linalg", "fft", "mean", "average", "std", "var"),
}
TRAINING_PATH = [
    path
    for folder in ("counting", "morphology", "training")
    for path in sorted((PACKAGE / folder).glob("*.py"))
    if path.name != "embeddings.py"  # a model's rows are floats, and no part of a vocabulary
]


def is_fractional(exponent):
    return any(
        isinstance(node, ast.Div) or isinstance(getattr(node, "value", None), float) for node in ast.walk(exponent)
    )


def inexact_operations(source):
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            found += sorted(INEXACT.intersection(ast.unparse(node.func).split(".")))
        elif isinstance(node, ast.ImportFrom) and not node.level:  # our own log2 works in integers
            found += [alias.name for alias in node.names if alias.name in INEXACT]
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow) and is_fractional(node.right):
            found.append("**")
    return found


@pytest.mark.parametrize(
    "source", ["np.log(x)", "x.mean()", "np.linalg.norm(x)", "from math import exp", "x**0.75", "x ** (1 / 4)"]
)
def test_the_search_finds_inexact_operations(source):
    assert inexact_operations(source)


def test_training_uses_no_operation_whose_last_bit_depends_on_the_machine():
    found = {path.name: inexact_operations(path.read_bytes()) for path in TRAINING_PATH}
    assert {name: operations for name, operations in found.items() if operations} == {}
    assert "fastmath" not in (PACKAGE / "native/jit.py").read_text()


TRAIN = """
import sys, numpy, andrea_tok
assert not numpy.show_config("dicts")["SIMD Extensions"].get("found")
for method in ("guided", "portable"):
    andrea_tok.train(sys.argv[1], 200, method).save(f"{sys.argv[2]}/{method}.json")
"""


def test_numpys_vector_instructions_change_no_file(tmp_path):
    """They change how numpy's sorts order ties, and the order of its sums. A mix makes the weights fractional."""
    written(tmp_path / "long.txt", varied(0, 40_000))
    written(tmp_path / "short.txt", varied(1, 7000))
    sources = '[[source]]\npath = "long.txt"\nweight = 2\n[[source]]\npath = "short.txt"\nweight = 1\n'
    mix = written(tmp_path / "mix.toml", sources)
    trained = {method: andrea_tok.train(mix, 200, method) for method in ("guided", "portable")}

    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    environment = {**os.environ, "NPY_DISABLE_CPU_FEATURES": " ".join(extensions)}
    subprocess.run([sys.executable, "-c", TRAIN, mix, tmp_path], env=environment, check=True)
    for method, tok in trained.items():
        tok.save(tmp_path / "here.json")
        assert (tmp_path / "here.json").read_bytes() == (tmp_path / f"{method}.json").read_bytes()
