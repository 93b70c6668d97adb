"""Text that every Python has, so that a first run needs no download."""

import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pydoc_data.topics import topics

_LEFT_OUT = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings", "pydoc_data"}


@contextmanager
def demo_inputs() -> Iterator[list[Path]]:
    """Python's help topics and the source of its standard library."""
    root = Path(sysconfig.get_path("stdlib"))
    folders = [path for path in root.iterdir() if path.is_dir() and path.name not in _LEFT_OUT]
    sources = [*root.glob("*.py"), *(path for folder in folders for path in folder.rglob("*.py"))]
    wanted = [path for path in sources if _LEFT_OUT.isdisjoint(path.relative_to(root).parts)]
    with tempfile.TemporaryDirectory(prefix="andrea-tok-") as folder:
        for name, text in topics.items():
            Path(folder, f"{name}.txt").write_bytes(text.encode())
        yield [Path(folder), *sorted(wanted)]
