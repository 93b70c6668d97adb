"""What is imported when, what can be imported, and when kernels are compiled again."""

import ast
import dataclasses
import inspect
import os
import shutil
import subprocess
import sys
import typing
from pathlib import Path
from typing import NamedTuple

import numba
from texts import by_hand

import andrea_tok
from andrea_tok.encoding import models
from andrea_tok.native import jit
from andrea_tok.native.sources import PACKAGE, kernel_sources
from andrea_tok.tokenizer import as_codec

FROZEN = Path(__file__).parent / "frozen"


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


def test_every_type_in_a_public_signature_can_be_imported():
    def classes_in(hint):
        inside = [
            kind for part in (hint if isinstance(hint, list) else typing.get_args(hint)) for kind in classes_in(part)
        ]
        return [hint, *inside] if inspect.isclass(hint) else inside

    public = [getattr(andrea_tok, name) for name in andrea_tok.__all__]
    members = [
        getattr(member, "fget", getattr(member, "func", member))
        for owner in filter(inspect.isclass, public)
        for name, member in inspect.getmembers(owner)
        if not name.startswith("_")
    ]
    typed = [item for item in public + members if inspect.isroutine(item) or inspect.isclass(item)]
    used = {kind for item in typed for hint in typing.get_type_hints(item).values() for kind in classes_in(hint)}
    ours = {kind for kind in used if kind.__module__.startswith("andrea_tok")}
    assert andrea_tok.StreamDecoder in ours and not ours - set(public)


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


def test_the_cache_digest_covers_all_that_kernels_import():
    covered = set(kernel_sources())
    assert PACKAGE / "text/unicode16.json" in covered
    for path in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        compiled = [
            node
            for node in nodes
            if {"kernel", "kernel_with_gil", "helper", "inline", "method"}
            & set(map(ast.unparse, getattr(node, "decorator_list", ())))
        ]
        names = {getattr(node, "id", "") for kernel in compiled for line in kernel.body for node in ast.walk(line)}
        assert path in covered or not compiled
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.level and names & {alias.name for alias in node.names}:
                assert path.parents[node.level - 1].joinpath(*node.module.split(".")).with_suffix(".py") in covered


def test_no_kernel_is_called_by_another():
    """One that came from the cache has lost its source, so a caller would link to a function that does nothing."""
    trees = [ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")]
    functions = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]

    def marked(*decorators):
        return [node for node in functions if set(decorators) & set(map(ast.unparse, node.decorator_list))]

    kernels = marked("kernel", "kernel_with_gil")
    callers = kernels + marked("helper", "inline", "method")
    used = {getattr(node, "id", "") for caller in callers for node in ast.walk(caller)}
    assert len(kernels) > 30 and not used & {kernel.name for kernel in kernels}


def test_classes_with_methods_differ_in_name():
    """Machine code is linked by a name that has the class but not its module."""
    trees = [ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")]
    classes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    names = [node.name for node in classes if "@method\n" in ast.unparse(node)]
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
    monkeypatch.setattr(encoder, "_encode_text", numba.njit(encoder._encode_text.py_func))
    vocabulary = dataclasses.replace(as_codec(by_hand("ab")).vocabulary, encoder="backwards")
    assert bytes(andrea_tok.Tokenizer(vocabulary).encode("ab cd cd")) == b"badc dc "
