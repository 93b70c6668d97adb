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


def obtain(name, source, folders, downloads):
    """A local copy if there is one, else a download: through apt where it has this very version."""
    patterns = [*source.get("local", [f"{source.get('package')}_*.deb"]), f"{name}.download"]

    def local():
        copies = (path for folder in (*folders, downloads) for pattern in patterns for path in folder.glob(pattern))
        return next((path for path in copies if source.get("sha256") in (None, sha256(path.read_bytes()))), None)

    downloads.mkdir(parents=True, exist_ok=True)
    if not local() and "package" in source and shutil.which("apt-get"):
        wanted = f"{source['package']}={source['version']}"
        subprocess.run(["apt-get", "download", wanted], cwd=downloads, capture_output=True, check=False)
    if not local():
        try:
            with urllib.request.urlopen(source["url"], timeout=60) as response:
                (downloads / f"{name}.download").write_bytes(response.read())
        except OSError as error:
            sys.exit(f"{name}: cannot download {source['url']} ({error}). Give the folder of a copy with --local")
    return local() or sys.exit(f"{name}: the download does not have the SHA-256 in sources.toml")


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def members(archive):
    """The path and bytes of each file in a tar archive, or in the one inside a Debian package."""
    data = archive.read_bytes()
    if data.startswith(b"!<arch>\n"):
        at = 8
        while not data.startswith(b"data.tar", at):  # a 60-byte header gives each member's size
            at += 60 + (int(data[at + 48 : at + 58]) + 1) // 2 * 2
        data = data[at + 60 : at + 60 + int(data[at + 48 : at + 58])]
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        for member in tar:
            if member.isfile():
                yield PurePosixPath(member.name), tar.extractfile(member).read()


def novels(archive):
    """The English benchmark text, as train/ and heldout/: no BOM, LF line ends, and one LF last."""
    wanted = dict(line.split() for line in (HERE / "novels.sha256").read_text().splitlines())
    for _, data in members(archive):
        text = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").strip() + b"\n"
        if name := wanted.pop(sha256(text), None):
            yield name, text
    if wanted:
        sys.exit(f"novels: {archive} has no file with the hash of {min(wanted.values())}")


def dictionary(archive):
    """Headwords and definitions, without the layout and the lists of cross-references."""
    (packed,) = (data for path, data in members(archive) if path.name == "wn.dict.dz")
    text = re.sub(rb"\n {6,}(?!\d+: )", b" ", gzip.decompress(packed))
    text = re.sub(rb" ?\[(?:syn|ant|also):[^\]]*\]", b"", text)
    yield "wordnet.txt", re.sub(rb"\n +(?:[a-z]+ )?\d+: ", b"\n", text)


def technical(archive):
    """The documentation's source, without the rules under headings and in tables."""
    for path, data in members(archive):
        if "_sources" in path.parts:
            name = "-".join(path.parts[path.parts.index("_sources") + 1 :])
            yield name, re.sub(rb"(?m)^[-=~^*+#\" ]*[-=~^*#\"]{4}[-=~^*+#\" ]*\n", b"", data)


def modern(archive):
    for path, data in members(archive):
        if path.parent.parts[-2:] == ("games", "fortunes") and not path.suffix and path.name != "ascii-art":
            yield f"{path.name}.txt", re.sub(rb".\x08", b"", data).replace(b"\n%\n", b"\n\n")


PREPARERS = {prepare.__name__: prepare for prepare in (novels, dictionary, technical, modern)}


def main():
    sources = tomllib.loads((HERE / "sources.toml").read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=sources, default=list(sources))
    parser.add_argument("--local", type=Path, action="append", default=[], help="a folder that holds copies")
    args = parser.parse_args()
    for name in args.only:
        archive = obtain(name, sources[name], args.local, HERE / "downloads")
        target = HERE / "text" / ("en" if name == "novels" else name)
        target.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as draft:
            for file, text in PREPARERS[name](archive):
                path = Path(draft, "new", file)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text)
            shutil.rmtree(target, ignore_errors=True)
            Path(draft, "new").rename(target)
        print(f"{name}: ready in {target}")


if __name__ == "__main__":
    main()
