import json

import pytest
from texts import by_hand

import andrea_tok


def test_one_readable_entry_a_line(tmp_path):
    tok = by_hand(" čaj", b"\xe4\xb8", "\x1b[", "\u202e!")
    tok.save(tmp_path / "v.json")
    text = (tmp_path / "v.json").read_text("utf-8")
    assert text.splitlines()[-7:-2] == [
        '  {"id": 256, "kind": "segment", "text": " čaj", "cost": 1024},',
        '  {"id": 257, "kind": "segment", "hex": "e4b8", "cost": 1024},',
        '  {"id": 258, "kind": "segment", "text": "\\u001b[", "cost": 1024},',
        '  {"id": 259, "kind": "segment", "text": "\\u202e!", "cost": 1024},',
        '  {"id": 260, "kind": "special", "name": "<|bos|>"}',
    ]
    assert andrea_tok.load(tmp_path / "v.json").fingerprint == tok.fingerprint


def test_no_path_in_the_file(books, tmp_path):
    andrea_tok.train(books, 50).save(tmp_path / "v.json")
    assert tmp_path.name not in (tmp_path / "v.json").read_text("utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_editors_save_it(tok, vocab_file, tmp_path, encoding):
    (tmp_path / "v.json").write_text(vocab_file.read_text("utf-8"), encoding, newline="\r\n")
    assert andrea_tok.load(tmp_path / "v.json").fingerprint == tok.fingerprint


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d.update(version=4), "later format"),
        (lambda d: d.update(version="1"), "'version' is missing"),
        (lambda d: d.update(split_rule="other"), "split rule"),
        (lambda d: d.update(chat="chatml"), "needs the special token"),
        (lambda d: d.update(chat=["x"]), "chat format must be"),
        (lambda d: d.update(bos_id=10**9), "bos_id"),
        (lambda d: d.update(extended_from=[1]), "extended_from"),
        (lambda d: d.update(entries=[]), "256 bytes"),
        (lambda d: d.pop("training"), "'training' is missing"),
        (lambda d: d["entries"].pop(), "bos_id"),
        (lambda d: d["entries"].pop(300), "entry 300: it has the id 301"),
        (lambda d: d["entries"].__setitem__(300, "__import__('os')"), "entry 300"),
        (lambda d: d["entries"][300].update(text="qqq"), "edited.*fingerprint"),
        (lambda d: d["entries"][300].update(cost=2047), "edited.*fingerprint"),
        (lambda d: d["entries"][300].update(cost=2048), "outside 1024 to 2047"),
        (lambda d: d["entries"][300].update(text="two words"), "not one chunk"),
        (lambda d: d["entries"][300].update(hex="61c3"), "not one chunk"),
        (lambda d: d["entries"][300].update(hex="zz"), "entry 300"),
        (lambda d: d["entries"][300].update(text="x"), "its kind"),
        (lambda d: d["entries"][300].update(text=d["entries"][299]["text"]), "repeats entry 299"),
    ],
)
def test_edited_files(vocab_file, tmp_path, edit, message):
    document = json.loads(vocab_file.read_bytes())
    edit(document)
    (tmp_path / "v.json").write_text(json.dumps(document))
    with pytest.raises(andrea_tok.Error, match=message):
        andrea_tok.load(tmp_path / "v.json")


def test_other_files(vocab_file, tmp_path):
    for data, message in [
        (vocab_file.read_bytes()[:5000], "cut off"),
        (b"", "cut off"),
        (vocab_file.read_bytes().replace(b"}", b"", 1), "is damaged"),
        (b'{"version": "1.0", "model": {}}', "Hugging Face"),
        (b'{"hello": 1}', "another tool"),
        (b"[" * 100_000, "not JSON"),
        (b"cos\nsystem\n(S'true'\ntR.", "not JSON"),
    ]:
        (tmp_path / "v.json").write_bytes(data)
        with pytest.raises(andrea_tok.Error, match=message):
            andrea_tok.load(tmp_path / "v.json")


def test_a_failed_save_leaves_the_earlier_file(tok, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "v.json").write_text("earlier")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"v\.json"):
        tok.save(tmp_path / "v.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
