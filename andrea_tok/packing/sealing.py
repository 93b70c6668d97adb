"""A new file that is hashed and sent to the disk while it is written, so that its end takes little waiting."""

import hashlib
import os
from concurrent.futures import Future
from pathlib import Path

from ..native.threads import started
from .manifest import ManifestFile

_SYNC_BYTES = 1 << 24  # once this much is waiting, a thread starts to send it to the disk


class SealingFile:
    def __init__(self, path: Path) -> None:
        self._file = open(path, "wb")  # noqa: SIM115
        self._hash = hashlib.sha256()
        self._size = 0
        self._unsynced = 0  # bytes
        self._syncing: Future[None] | None = None

    def write(self, data: bytes | memoryview) -> None:
        written = self._file.write(data)
        self._hash.update(data)
        self._size += written
        self._unsynced += written
        is_disk_idle = self._syncing is None or self._syncing.done()
        if self._unsynced > _SYNC_BYTES and is_disk_idle:
            self._wait()
            self._unsynced = 0
            descriptor = self._file.fileno()
            self._syncing = started(lambda: os.fsync(descriptor))

    def close(self) -> None:
        try:
            self._wait()
        finally:
            self._file.close()

    @property
    def description(self) -> ManifestFile:
        return {"bytes": self._size, "sha256": self._hash.hexdigest()}

    def _wait(self) -> None:
        """Wait for the thread that syncs. Its failure is raised here, since the system reports it only once."""
        syncing = self._syncing
        self._syncing = None
        if syncing:
            syncing.result()
