"""corpus/fetch.py, on archives that are made here."""

import gzip
import hashlib
import importlib.util
import io
import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def fetch():
    """The script, as a new module."""
    spec = importlib.util.spec_from_file_location("fetch", Path(__file__).parent.parent / "corpus/fetch.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def tar_of(name, data):
    """Return a compressed tar archive of one file."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:xz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def debian_package_of(name, data):
    """Return an `ar` archive whose first member has an odd size, so that it is padded."""
    package = b"!<arch>\n"
    for member_name, member in ((b"debian-binary", b"2.0"), (b"data.tar.xz", tar_of(name, data))):
        header = b"%-48s%-10d`\n" % (member_name, len(member))
        package += header + member
        if len(member) % 2:
            package += b"\n"
    return package


def test_a_download_is_checked_and_prepared(fetch, tmp_path):
    package = debian_package_of("./usr/share/games/fortunes/jokes", b"One _\x08joke.\n%\nAnother.\n")
    (tmp_path / "package").write_bytes(package)
    source = {"url": (tmp_path / "package").as_uri(), "sha256": hashlib.sha256(package).hexdigest()}

    archive = fetch.obtain("modern", source, [], tmp_path / "downloads")
    assert dict(fetch.modern(archive)) == {"jokes.txt": b"One joke.\n\nAnother.\n"}

    with pytest.raises(SystemExit, match="SHA-256"):
        fetch.obtain("modern", {**source, "sha256": "0" * 64}, [], tmp_path / "downloads")


def test_novels_are_prepared_before_their_hashes_are_checked(fetch, tmp_path):
    prepared = b"Chapter I\n\nIt began.\n"
    (tmp_path / "novels.sha256").write_text(f"{hashlib.sha256(prepared).hexdigest()}  train/Novel.txt\n")
    fetch.HERE = tmp_path
    archive = tmp_path / "novels.tar.xz"

    archive.write_bytes(tar_of("repository/corpus/Novel.txt", b"\xef\xbb\xbf \r\nChapter I\r\n\r\nIt began.\r\n\r\n"))
    assert dict(fetch.novels(archive)) == {"train/Novel.txt": prepared}

    archive.write_bytes(tar_of("repository/corpus/Novel.txt", b"Another novel."))
    with pytest.raises(SystemExit, match=r"hash of train/Novel\.txt"):
        dict(fetch.novels(archive))


def test_the_dictionary_loses_its_layout_and_cross_references(fetch, tmp_path):
    entry = b"cat\n    n 1: a small\n         feline [syn: {cat}, {true cat}]\n    2: a whip\n"
    archive = tmp_path / "dict-wn.deb"
    archive.write_bytes(debian_package_of("./usr/share/dictd/wn.dict.dz", gzip.compress(entry)))
    assert dict(fetch.dictionary(archive)) == {"wordnet.txt": b"cat\na small feline\na whip\n"}


def test_the_documentation_loses_its_ruled_lines(fetch, tmp_path):
    archive = tmp_path / "python-doc.deb"
    archive.write_bytes(debian_package_of("./html/_sources/library/re.rst.txt", b"Title\n=====\n\nA -- dash.\n"))
    assert dict(fetch.technical(archive)) == {"library-re.rst.txt": b"Title\n\nA -- dash.\n"}
