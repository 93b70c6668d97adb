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
