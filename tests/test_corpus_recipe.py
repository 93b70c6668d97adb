"""corpus/fetch.py, on a package made here."""

import hashlib
import io
import runpy
import tarfile
from pathlib import Path

import pytest

FETCH = runpy.run_path(str(Path(__file__).parent.parent / "corpus/fetch.py"))


def test_a_download_is_checked_and_prepared(tmp_path):
    text, tar = b"One _\x08joke.\n%\nAnother.\n", io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w:xz") as archive:
        member = tarfile.TarInfo("./usr/share/games/fortunes/jokes")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    parts = {b"debian-binary": b"2.0", b"data.tar.xz": tar.getvalue()}
    package = b"!<arch>\n" + b"".join(
        b"%-48s%-10d`\n" % (name, len(data)) + data + b"\n" * (len(data) % 2) for name, data in parts.items()
    )
    (tmp_path / "package").write_bytes(package)
    source = {"url": (tmp_path / "package").as_uri(), "sha256": hashlib.sha256(package).hexdigest()}
    copy = FETCH["obtain"]("modern", source, [], tmp_path / "downloads")
    assert dict(FETCH["modern"](copy)) == {"jokes.txt": b"One joke.\n\nAnother.\n"}
    with pytest.raises(SystemExit, match="SHA-256"):
        FETCH["obtain"]("modern", {**source, "sha256": "0" * 64}, [], tmp_path / "downloads")


def test_novels_are_prepared_before_their_hashes_are_checked(tmp_path, monkeypatch):
    prepared = b"Chapter I\n\nIt began.\n"
    (tmp_path / "novels.sha256").write_text(f"{hashlib.sha256(prepared).hexdigest()}  train/Novel.txt\n")
    monkeypatch.setitem(FETCH["novels"].__globals__, "HERE", tmp_path)
    for text, found in ((b"\xef\xbb\xbf \r\nChapter I\r\n\r\nIt began.\r\n\r\n", True), (b"Another novel.", False)):
        (tmp_path / "Novel.txt").write_bytes(text)
        with tarfile.open(tmp_path / "novels.tar.gz", "w:gz") as archive:
            archive.add(tmp_path / "Novel.txt", "repository/corpus/Novel.txt")
        if found:
            assert dict(FETCH["novels"](tmp_path / "novels.tar.gz")) == {"train/Novel.txt": prepared}
    with pytest.raises(SystemExit, match=r"hash of train/Novel\.txt"):
        dict(FETCH["novels"](tmp_path / "novels.tar.gz"))
