"""The epoch of a dataset, which must reach the workers that a PyTorch DataLoader keeps alive between epochs."""

import multiprocessing
import os
import sys
from multiprocessing.context import get_spawning_popen
from typing import Any


class Epoch:
    """An epoch's number and the window to start at. A loader's workers read them from shared memory."""

    def __init__(self, number: int = 0, start: int = 0) -> None:
        self._own = number, start
        self._shared = multiprocessing.RawArray("q", self._own)
        self._owner = os.getpid()

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Share the memory only with a process that is being started, as no other can take it."""
        if get_spawning_popen():
            return super().__reduce_ex__(protocol)
        return Epoch, self.get()

    def get(self) -> tuple[int, int]:
        """Give the epoch's number and the window to start at."""
        if _is_loader_worker():
            number, start = self._shared
            return number, start
        return self._own

    def set(self, number: int, start: int) -> None:
        if os.getpid() != self._owner:  # a child must not move its parent's workers
            self._shared = multiprocessing.RawArray("q", 2)
            self._owner = os.getpid()
        self._own = number, start
        self._shared[:] = self._own


def _is_loader_worker() -> bool:
    loading = sys.modules.get("torch.utils.data")
    return bool(loading and loading.get_worker_info())
