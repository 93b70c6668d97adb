"""What is imported when, what can be imported, and when kernels are compiled again."""

import ast
import dataclasses
import inspect
import itertools
import os
import shutil
import subprocess
import sys
import typing
from pathlib import Path
from typing import NamedTuple

import pytest
from texts import by_hand

import andrea_tok
from andrea_tok.encoding import models
from andrea_tok.native import jit
from andrea_tok.native.sources import PACKAGE, kernel_sources
from andrea_tok.tokenizer import as_codec

FROZEN = Path(__file__).parent / "frozen"
KERNELS = {"kernel", "kernel_with_gil"}  # decorators
HELPERS = {"helper", "inline", "method"}


def modules_after(code):
    done = subprocess.run(
        [sys.executable, "-c", f"import sys\n{code}\nprint(*sys.modules)"], capture_output=True, check=True
    )
    return done.stdout.decode().split()


def test_help_and_encoding_import_little():
    assert "numba" not in modules_after("from andrea_tok.cli import run\ntry: run(['--help'])\nexcept SystemExit: pass")
    loaded = modules_after("import andrea_tok; andrea_tok.load('andrea-4353').encode('x')")
    assert not {"andrea_tok.training", "andrea_tok.measure", "andrea_tok.cli", "torch"} & set(loaded)


def test_loading_and_reading_token_files_need_no_numba():
    code = f"""
import andrea_tok as A, pickle
tok = pickle.loads(pickle.dumps(A.load({str(FROZEN / "extended-1.json")!r})))
assert A.TokenDataset({str(FROZEN / "llmc-1")!r}, tok, 8, bos=True)[0][0][0] == tok.bos_id
_, targets, _ = next(A.TokenStream({str(FROZEN / "llmc-1")!r}, tok, 8))
assert A.bits_per_byte(targets * 0 + 1, targets, tok)
assert tok.token_lengths.any() and A.load("andrea-8449").padded_vocab_size() and tok.stream_decoder()
"""
    assert not {"numba", "llvmlite", "torch"} & set(modules_after(code))


def test_no_submodule_hides_a_public_name():
    assert not {path.stem for path in PACKAGE.iterdir()} & set(andrea_tok.__all__)


def classes_in(hint):
    if inspect.isclass(hint):
        yield hint
    parts = hint if isinstance(hint, list) else typing.get_args(hint)  # a Callable has its arguments in a list
    for part in parts:
        yield from classes_in(part)


def public_members(owner):
    """A class's members, with the function of a property or a cached one in its place."""
    for name, member in inspect.getmembers(owner):
        if not name.startswith("_"):
            yield getattr(member, "fget", None) or getattr(member, "func", member)


def test_every_type_in_a_public_signature_can_be_imported():
    public = [getattr(andrea_tok, name) for name in andrea_tok.__all__]
    members = [member for owner in filter(inspect.isclass, public) for member in public_members(owner)]
    typed = [item for item in public + members if inspect.isroutine(item) or inspect.isclass(item)]
    hints = [hint for item in typed for hint in typing.get_type_hints(item).values()]
    ours = {kind for kind in classes_in(hints) if kind.__module__.startswith("andrea_tok")}
    assert andrea_tok.StreamDecoder in ours and not ours - set(public)


@pytest.mark.slow
def test_an_edit_to_a_function_in_another_file_reaches_a_cached_kernel(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "andrea_tok", ignore=shutil.ignore_patterns("__pycache__"))
    code = (
        "import andrea_tok; andrea_tok.show_progress()\n"
        "from andrea_tok.splitting.rules import ANDREA; from andrea_tok.native.strings import Strings\n"
        "print(ANDREA.are_single_chunks(Strings.of([b'abc']))[0])"
    )
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def run():
        done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True)
        return done.stdout.strip(), b"Compiling" in done.stderr

    assert [run(), run()] == [(b"True", True), (b"True", False)]
    scanner = tmp_path / "andrea_tok/splitting/andrea.py"
    scanner.write_text(scanner.read_text().replace("LONGEST_RUN = 64", "LONGEST_RUN = 2"))
    (old,) = tmp_path.rglob("*.kernel")
    os.utime(old, (0, 0))
    assert run() == (b"False", True) and not old.exists()


@pytest.fixture(scope="module")
def nodes_by_file():
    """The classes, functions and imports in the syntax tree of each of the package's files."""
    wanted = ast.ClassDef | ast.FunctionDef | ast.ImportFrom
    trees = {path: ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}
    return {path: [node for node in ast.walk(tree) if isinstance(node, wanted)] for path, tree in trees.items()}


def functions_under(decorators, nodes):
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    return [function for function in functions if decorators & set(map(ast.unparse, function.decorator_list))]


def names_in(nodes):
    return {inner.id for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def test_the_cache_digest_covers_all_that_kernels_import(nodes_by_file):
    covered = set(kernel_sources())
    assert PACKAGE / "text/unicode16.json" in covered
    for path, nodes in nodes_by_file.items():
        compiled = functions_under(KERNELS | HELPERS, nodes)
        assert path in covered or not compiled
        used = names_in(line for function in compiled for line in function.body)
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.level and used & {alias.name for alias in node.names}:
                package = path.parents[node.level - 1]
                assert package.joinpath(*node.module.split(".")).with_suffix(".py") in covered


def test_no_kernel_is_called_by_another(nodes_by_file):
    """One that came from the cache has lost its source, so a caller would link to a function that does nothing."""
    nodes = list(itertools.chain(*nodes_by_file.values()))
    kernels = functions_under(KERNELS, nodes)
    used = names_in(functions_under(KERNELS | HELPERS, nodes))
    assert len(kernels) > 30
    assert not used & {kernel.name for kernel in kernels}


def test_classes_with_methods_differ_in_name(nodes_by_file):
    """Machine code is linked by a name that has the class but not its module."""
    classes = [node for node in itertools.chain(*nodes_by_file.values()) if isinstance(node, ast.ClassDef)]
    names = [node.name for node in classes if functions_under({"method"}, node.body)]
    assert len(names) == len(set(names)) > 1


class Backwards(NamedTuple):
    """A chunk model that gives a chunk's bytes, last first."""

    offset: int

    @jit.method
    def spell(self, data, at, end, scratch, out, to):
        for i in range(end - at):
            out[to + i] = data[end - 1 - i] + self.offset
        return end - at


def test_a_vocabulary_selects_its_encoder(monkeypatch):
    """The kernel is compiled afresh, so that the package's cache never names a class of the tests."""
    from andrea_tok.encoding import encoder

    monkeypatch.setitem(models.MODELS, "backwards", lambda _: Backwards(0))
    monkeypatch.setattr("andrea_tok.vocabulary.entries.ENCODERS", tuple(models.MODELS))
    monkeypatch.setattr(encoder, "_encode_one", jit._jitted(encoder._encode_one.py_func, **jit._OPTIONS))
    vocabulary = dataclasses.replace(as_codec(by_hand("ab")).vocabulary, encoder="backwards")
    assert bytes(andrea_tok.Tokenizer(vocabulary).encode("ab cd cd")) == b"badc dc "
