"""Download the sources of the shipped vocabularies, or take local copies; check them; and prepare the text."""

import argparse
import codecs
import gzip
import hashlib
import io
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import urllib.request
from pathlib import Path, PurePosixPath

HERE = Path(__file__).parent
TIMEOUT_SECONDS = 60

# A Debian package is an `ar` archive: a signature, and then members, each after a header that starts with its name.
AR_SIGNATURE = b"!<arch>\n"
AR_HEADER_BYTES = 60
AR_SIZE_FIELD = slice(48, 58)  # of a header: the member's size, in decimal

# The layout of WordNet in dictd's form.
WRAPPED_LINE = re.compile(rb"\n {6,}(?!\d+: )")
CROSS_REFERENCES = re.compile(rb" ?\[(?:syn|ant|also):[^\]]*\]")
SENSE_NUMBER = re.compile(rb"\n +(?:[a-z]+ )?\d+: ")  # as in "n 1: " and "2: "

RULED_LINE = re.compile(rb"(?m)^[-=~^*+#\" ]*[-=~^*#\"]{4}[-=~^*+#\" ]*\n")  # in reStructuredText
OVERSTRUCK_CHARACTER = re.compile(rb".\x08")  # a character and a backspace, which underline the next one
FORTUNE_SEPARATOR = b"\n%\n"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def obtain(name, source, local_folders, downloads):
    """Return the path of a source's archive: a local copy if there is one, or else a download.

    `source` is its table in sources.toml. A Debian package comes through apt, if apt has this very version.
    """
    downloads.mkdir(parents=True, exist_ok=True)
    folders = [*local_folders, downloads]
    archive = find_copy(name, source, folders)
    if archive is None and "package" in source and shutil.which("apt-get"):
        wanted = f"{source['package']}={source['version']}"
        subprocess.run(["apt-get", "download", wanted], cwd=downloads, capture_output=True, check=False)
        archive = find_copy(name, source, folders)
    if archive is None:
        download(name, source["url"], downloads)
        archive = find_copy(name, source, folders)
    if archive is None:
        sys.exit(f"{name}: the download does not have the SHA-256 in sources.toml")
    return archive


def find_copy(name, source, folders):
    """Return the first file in the folders that has one of the source's names and its hash, if it has one, or None."""
    package_pattern = f"{source.get('package')}_*.deb"
    patterns = [*source.get("local", [package_pattern]), f"{name}.download"]
    for folder in folders:
        for pattern in patterns:
            for path in folder.glob(pattern):
                if "sha256" not in source or sha256(path.read_bytes()) == source["sha256"]:
                    return path
    return None


def download(name, url, downloads):
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            (downloads / f"{name}.download").write_bytes(response.read())
    except OSError as error:
        sys.exit(f"{name}: cannot download {url} ({error}). Give the folder of a copy with --local")


def tar_inside(package):
    """Return the bytes of the tar archive that holds a Debian package's files."""
    header_start = len(AR_SIGNATURE)
    while True:
        member_start = header_start + AR_HEADER_BYTES
        header = package[header_start:member_start]
        size = int(header[AR_SIZE_FIELD])
        if header.startswith(b"data.tar"):
            return package[member_start : member_start + size]
        padding = size % 2  # every header starts at an even offset
        header_start = member_start + size + padding


def members(archive):
    """Yield the path and the bytes of each file in a tar archive or a Debian package."""
    data = archive.read_bytes()
    if data.startswith(AR_SIGNATURE):
        data = tar_inside(data)
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        for member in tar:
            if member.isfile():
                yield PurePosixPath(member.name), tar.extractfile(member).read()


def novels(archive):
    """Yield the English benchmark text, as train/ and heldout/, with no BOM, LF line ends, and one LF last."""
    name_by_hash = dict(line.split() for line in (HERE / "novels.sha256").read_text().splitlines())
    for _path, data in members(archive):
        text = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").strip() + b"\n"
        name = name_by_hash.pop(sha256(text), None)
        if name:
            yield name, text
    if name_by_hash:
        sys.exit(f"novels: {archive} has no file with the hash of {min(name_by_hash.values())}")


def dictionary(archive):
    """Yield WordNet's headwords and definitions, without the layout and the lists of cross-references."""
    (compressed,) = (data for path, data in members(archive) if path.name == "wn.dict.dz")
    text = gzip.decompress(compressed)
    text = WRAPPED_LINE.sub(b" ", text)
    text = CROSS_REFERENCES.sub(b"", text)
    text = SENSE_NUMBER.sub(b"\n", text)
    yield "wordnet.txt", text


def technical(archive):
    """Yield the source of Python's documentation, without the rules under headings and in tables."""
    for path, data in members(archive):
        if "_sources" in path.parts:
            parts_inside = path.parts[path.parts.index("_sources") + 1 :]
            yield "-".join(parts_inside), RULED_LINE.sub(b"", data)


def modern(archive):
    """Yield the fortune files that hold prose, with a blank line between fortunes."""
    for path, data in members(archive):
        is_fortune_file = path.parent.parts[-2:] == ("games", "fortunes") and not path.suffix
        if is_fortune_file and path.name != "ascii-art":
            text = OVERSTRUCK_CHARACTER.sub(b"", data)
            yield f"{path.name}.txt", text.replace(FORTUNE_SEPARATOR, b"\n\n")


# For each source, the function that yields the name and the text of each prepared file.
PREPARERS = {"novels": novels, "dictionary": dictionary, "technical": technical, "modern": modern}


def replace_folder(target, files):
    """Write (name, text) pairs as the folder `target`. An old folder stays until the new one is complete."""
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, "new")
        for name, text in files:
            path = draft / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text)
        shutil.rmtree(target, ignore_errors=True)
        draft.rename(target)


def main():
    sources = tomllib.loads((HERE / "sources.toml").read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=sources, default=list(sources))
    parser.add_argument("--local", type=Path, action="append", default=[], help="a folder that holds copies")
    args = parser.parse_args()
    for name in args.only:
        archive = obtain(name, sources[name], args.local, HERE / "downloads")
        target = HERE / "text" / ("en" if name == "novels" else name)
        prepare = PREPARERS[name]
        replace_folder(target, prepare(archive))
        print(f"{name}: ready in {target}")


if __name__ == "__main__":
    main()
