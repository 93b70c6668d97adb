"""A file that the user changed is theirs, and an interrupted export leaves the old files or the new."""

import functools
import itertools
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from texts import ranked, written

import andrea_tok
from andrea_tok import Error
from andrea_tok.files import atomic
from andrea_tok.packing.stage import staging

FROZEN = Path(__file__).parent / "frozen"
FILES = {
    "hf": ["tokenizer.json", "tokenizer_config.json", "generation_config.json", "chat_template.jinja"],
    "llmc": ["tokenizer.bin", "gpt2_tokenizer.bin"],
    "tiktoken": ["tokenizer.tiktoken", "tiktoken.json"],
    "gguf": ["tokenizer.gguf"],
    "nanochat": ["tokenizer.pkl", "token_bytes.pt"],
    "convert": ["model.gguf", "Modelfile"],
}
FILES["hf-js"] = FILES["hf"]
EVERY_FILE = [(format, name) for format, names in FILES.items() for name in names]
SHAPES = ["[]", "null", "7", '"text"', "{}", '[{"a": 1}]', '{"model": [], "added_tokens": 3}', "{", "[" * 100_000]
# It copies the tokenizer, so that each model gives another file.
CONVERTER = """
import shutil, sys
class ModelBase: ...
def main():
    shutil.copy(sys.argv[1] + "/tokenizer.json", sys.argv[3])
"""
posix = pytest.mark.skipif(os.name != "posix", reason="it needs modes, links, locks or signals")


@pytest.fixture(scope="module")
def toks():
    """Two with chat, and one without."""
    old, new = (andrea_tok.extend(ranked(*segments), chat="nanochat").tokenizer for segments in (["ab"], ["cd", "ef"]))
    return {"old": old, "new": new, "plain": ranked("gh")}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="module")
def write_to(toks, tmp_path_factory):
    models = tmp_path_factory.mktemp("models")

    def write_to(output, which, format, models=models, **options):
        if format == "nanochat":
            pytest.importorskip("torch")
        if format != "convert":
            return andrea_tok.export(toks[which], output, format, **options)
        model = models / which
        if not model.exists():
            andrea_tok.export(toks[which], model)
            written(model / "config.json", "{}")
            written(model / "convert_hf_to_gguf.py", CONVERTER)
        return andrea_tok.convert(model, output, model, **options)

    return write_to


@pytest.fixture
def write(write_to, out, tmp_path):
    """Export to `out`. A model that is converted stands in `tmp_path`, where a test may change it."""

    def write(which, format="hf", **options):
        return write_to(out, which, format, tmp_path, **options)

    return write


@pytest.fixture(scope="module")
def fresh(write_to, tmp_path_factory):
    """Give the contents of an export to an empty folder. Each is made only once."""

    @functools.cache
    def fresh(which, format="hf"):
        folder = tmp_path_factory.mktemp("fresh")
        write_to(folder, which, format)
        return contents(folder)

    return fresh


def contents(folder):
    return {path.name: path.read_bytes() if path.is_file() else None for path in folder.iterdir()}


def assert_refused(write, out, name, *arguments):
    before = contents(out)
    with pytest.raises(Error, match="--overwrite") as refusal:
        write(*arguments)
    assert str(out / name) in str(refusal.value) and contents(out) == before


def edit(path):
    written(path, path.read_bytes() + b"\n")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(("format", "name"), EVERY_FILE)
@pytest.mark.parametrize("change", ["edited", "replaced"])
def test_a_changed_file_needs_the_flag(write, fresh, out, format, name, change):
    write("old", format)
    if change == "edited":
        edit(out / name)
    else:
        written(out / name, fresh("new", format)[name])
        if name == "chat_template.jinja":  # that one is the same in both
            written(out / name, "{{ messages }}")
    before = contents(out)
    with pytest.raises(Error, match="--overwrite"):
        write("new", format)
    assert contents(out) == before
    write("new", format, overwrite=True)
    assert contents(out) == fresh("new", format)


@pytest.mark.parametrize("format", FILES)
def test_an_unchanged_export_is_replaced_and_other_files_stay(write, fresh, out, format):
    write("old", format)
    written(out / "model.safetensors", "weights")
    write("new", format)
    assert contents(out) == fresh("new", format) | {"model.safetensors": b"weights"}
    assert {name for name in fresh("new", format) if not name.startswith(".")} == set(FILES[format])


@pytest.mark.parametrize("name", ["generation_config.json", "chat_template.jinja"])
@pytest.mark.parametrize("sample", ["export-0.3", "export-record-1"])
def test_a_changed_file_is_not_deleted_either(write, out, name, sample):
    shutil.copytree(FROZEN / sample, out)
    written(out / name, '{"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 3}')
    assert_refused(write, out, name, "plain")
    write("plain", overwrite=True)
    assert not {"generation_config.json", "chat_template.jinja"} & set(contents(out))


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_models_own_generation_config_stays(write, out, overwrite):
    shutil.copytree(FROZEN / "export-0.1", out)
    written(out / "generation_config.json", "[]")
    for _ in range(2):
        write("plain", overwrite=overwrite)
    assert (out / "generation_config.json").read_text() == "[]"


def test_a_file_that_changes_during_a_conversion(write, out, tmp_path):
    write("old", "convert")
    meddling = f"    open({str(out / 'Modelfile')!r}, 'a').write('SYSTEM mine')\n"
    written(tmp_path / "old/convert_hf_to_gguf.py", CONVERTER + meddling)
    with pytest.raises(Error, match="Modelfile exists"):
        write("old", "convert")
    written(tmp_path / "old/convert_hf_to_gguf.py", "raise SystemExit('the work began')")
    assert_refused(write, out, "Modelfile", "old", "convert")


@pytest.fixture
def released(out):
    """Release 0.3 wrote these, but for the model."""
    shutil.copytree(FROZEN / "export-0.3", out)
    os.utime(written(out / "model.gguf", "weights"), (1000, 1000))
    os.utime(out / "Modelfile", (1001, 1001))


@pytest.mark.parametrize("format", FILES)
def test_an_export_of_release_0_3_is_replaced(released, write, fresh, out, format):
    write("new", format)
    assert fresh("new", format).items() <= contents(out).items()


@pytest.mark.parametrize(("format", "name"), EVERY_FILE)
def test_a_change_to_an_export_of_release_0_3_is_seen(released, write, out, format, name):
    if name == "token_bytes.pt":
        written(out / name, "mine")
    edit(out / name)
    assert_refused(write, out, name, "new", format)


@pytest.mark.parametrize(
    ("format", "name", "old", "new"),
    [
        ("hf", "tokenizer.json", b'"truncation": null', b'"truncation": {"max_length": 9}'),
        ("hf", "tokenizer.json", b'"normalizer": null', b'"normalizer": {"type": "NFC"}'),
        ("hf", "tokenizer.json", b'"content": "<|user_end|>"', b'"content": "<|mine|>"'),
        ("tiktoken", "tiktoken.json", b"<|user_end|>", b"<|mine|>"),
        ("gguf", "tokenizer.gguf", b"raise_exception", b"RAISE_EXCEPTION"),
    ],
)
def test_so_is_one_that_keeps_the_layout(released, write, out, format, name, old, new):
    written(out / name, (out / name).read_bytes().replace(old, new))
    assert_refused(write, out, name, "new", format)


@pytest.mark.parametrize(
    ("sample", "format"),
    [("export-0.1", "hf"), ("export-0.1", "llmc"), ("export-record-1", "hf"), ("export-record-1", "tiktoken")],
)
def test_the_other_frozen_exports_are_replaced(write, out, sample, format):
    shutil.copytree(FROZEN / sample, out)
    first = write("plain", format)[0]
    assert first.read_bytes() != (FROZEN / sample / first.name).read_bytes()


@pytest.mark.parametrize("sample", ["export-0.3", "export-record-1"])
@pytest.mark.parametrize(("format", "name"), [pair for pair in EVERY_FILE if pair[1].endswith(".json")])
def test_json_of_any_shape_is_refused_plainly(write, out, sample, format, name):
    shutil.copytree(FROZEN / sample, out)
    for shape, which in itertools.product(SHAPES, ["new", "plain"]):
        written(out / name, shape)
        assert_refused(write, out, name, which, format)


def test_and_so_is_a_models_tokenizer(write, tmp_path):
    write("old", "convert")
    path = tmp_path / "old/tokenizer.json"
    ours = json.loads(path.read_bytes())
    lacking = [json.dumps({key: ours[key] for key in ours.keys() - {lost}}) for lost in ("pre_tokenizer", "model")]
    for shape in [*SHAPES, *lacking, json.dumps({**ours, "added_tokens": [*ours["added_tokens"], None]})]:
        written(path, shape)
        with pytest.raises(Error, match="is not an export of andrea-tok"):
            write("old", "convert")


@pytest.mark.parametrize(("format", "which"), [("hf", "new"), ("hf", "plain"), ("tiktoken", "new")])
@pytest.mark.parametrize("call", ["replace", "fsync", "chmod", "unlink", "rmdir"])
@pytest.mark.parametrize("times", [1, 2])
def test_ctrl_c_at_any_step_leaves_the_old_or_the_new(write, fresh, out, monkeypatch, format, which, call, times):
    new = fresh(which, format)
    real = getattr(os, call)

    def interrupted(*arguments, **options):
        real(*arguments, **options)
        if next(calls) in interrupted_calls:
            raise KeyboardInterrupt

    for step in itertools.count():
        write("old", format)
        before, calls = contents(out), itertools.count()
        interrupted_calls = range(step, step + times)
        try:
            with monkeypatch.context() as patch:
                patch.setattr(os, call, interrupted)
                write(which, format)
            break
        except KeyboardInterrupt:
            assert contents(out) in (before, new)
    assert step > 0


def test_a_full_disk_leaves_the_old(write, out, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write("old")
    before = contents(out)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="out"):
        write("new")
    assert contents(out) == before


# It forks an export to each folder, and prints how that ended. The export to the n-th folder dies after n renames.
KILLED = """
import itertools, os, signal, sys
from andrea_tok import export
vocabulary, *folders = sys.argv[1:]
calls, replace = itertools.count(), os.replace
def killed(*paths):
    if next(calls) == step:
        os.kill(os.getpid(), signal.SIGKILL)
    replace(*paths)
os.replace = killed
for step, folder in enumerate(folders, 1):
    if os.fork() == 0:
        export(vocabulary, folder)
        os._exit(0)
    _, status = os.wait()
    print(os.waitstatus_to_exitcode(status), flush=True)
"""


@posix
def test_a_kill_between_renames_leaves_nothing_to_load_and_the_next_export_mends_it(fresh, toks, tmp_path):
    folders = [tmp_path / f"after-{step}" for step in range(1, 8)]
    for folder in folders:
        andrea_tok.export(toks["old"], folder)
    toks["new"].save(tmp_path / "new.json")
    statuses = subprocess.check_output([sys.executable, "-c", KILLED, tmp_path / "new.json", *folders])
    for folder, status in zip(folders, statuses.split(), strict=True):
        left = {name: data for name, data in contents(folder).items() if not name.startswith(".")}
        assert int(status) == -signal.SIGKILL and "tokenizer.json" not in left
        assert left.items() <= fresh("old").items() or left.items() <= fresh("new").items()
        andrea_tok.export(toks["new"], folder)
        assert contents(folder) == fresh("new")


@posix
def test_every_rank_can_export_and_load_at_once(write, out):
    def rank(_):
        write("new")
        return [(out / name).read_bytes() for name in FILES["hf"]]

    write("old")
    with ThreadPoolExecutor(8) as pool:
        seen = list(pool.map(rank, range(40)))
    assert seen == [rank(0)] * 40


def test_the_same_export_again_never_takes_a_file_away(write, out, monkeypatch):
    first = write("old")[0]
    os.utime(first, (0, 0))
    monkeypatch.setattr(os, "replace", None)
    write("old")
    assert first.stat().st_mtime > 0  # as `make` expects


@posix
def test_a_link_stays_a_link(write, out, tmp_path):
    write("old")
    (out / "tokenizer.json").symlink_to((out / "tokenizer.json").rename(tmp_path / "shared.json"))
    write("new")
    assert (out / "tokenizer.json").is_symlink() and '"cd"' in (tmp_path / "shared.json").read_text("utf-8")


@posix
@pytest.mark.parametrize("format", FILES)
def test_an_export_keeps_each_files_mode(write, out, format):
    write("old", format)
    modes = dict(zip(FILES[format], itertools.cycle([0o600, 0o664])))
    for name, mode in modes.items():
        (out / name).chmod(mode)
    write("new", format)
    assert {name: mode_of(out / name) for name in modes} == modes


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_so_do_a_vocabulary_and_token_files(tok, cli, books, out, tmp_path, mode):
    tok.save(vocabulary := tmp_path / "v.json")
    assert mode_of(vocabulary) == mode_of(books / "0.txt")
    andrea_tok.pack(tok, books / "0.txt", out)
    paths = [vocabulary, *out.iterdir()]
    for path in paths:
        path.chmod(mode)
    assert cli("extend", vocabulary, "-o", vocabulary, "--token", "Zebedee")[0] == 0
    andrea_tok.pack(tok, books / "1.txt", out)
    assert set(map(mode_of, paths)) == {mode}


@posix
def test_others_cannot_read_the_draft_of_a_private_file(write, tmp_path, monkeypatch):
    tmp_path.chmod(0o755)
    private = written(tmp_path / "private", "old")
    private.chmod(0o600)
    with atomic(private) as draft:
        assert mode_of(Path(draft.name)) == 0o600
    with staging(tmp_path, (str(private),)) as stage:
        assert mode_of(Path(stage.path)) == 0o700
    stages = set()
    monkeypatch.setattr(os, "fsync", lambda _: stages.update(map(mode_of, tmp_path.glob("out/.*-partial"))))
    write("old")
    assert stages == {0o700}


def test_a_large_token_file_is_hashed_only_if_it_was_written_to(tok, books, out, monkeypatch):
    andrea_tok.pack(tok, books / "0.txt", out)
    monkeypatch.setattr("andrea_tok.packing.output._HASHED_BYTES", -1)
    with monkeypatch.context() as patch:
        patch.setattr("andrea_tok.packing.output.describe", None)
        andrea_tok.pack(tok, books / "0.txt", out)
    os.utime(out / "train.bin", (0, 0))
    andrea_tok.pack(tok, books / "0.txt", out)
    written(out / "train.bin", (out / "train.bin").read_bytes()[::-1])
    assert_refused(andrea_tok.pack, out, "train.bin", tok, books, out)


def test_an_edited_manifest(tok, books, out):
    shutil.copytree(FROZEN / "nanogpt-1", out)
    andrea_tok.pack(tok, books / "0.txt", out)
    manifest = json.loads((out / "manifest.json").read_bytes())
    for text in (json.dumps({**manifest, "note": "mine"}, indent=1) + "\n", json.dumps(manifest), *SHAPES):
        written(out / "manifest.json", text)
        assert_refused(andrea_tok.pack, out, "manifest.json", tok, books, out)
