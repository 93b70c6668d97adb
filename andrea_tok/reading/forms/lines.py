"""The lines of a table, for Python's readers."""

from collections import deque
from collections.abc import Iterable

from ..input_file import InputFile
from ..streams import too_long


class Lines:
    """Lines with their ends, which may be LF, CRLF or CR."""

    def __init__(self, source: Iterable[bytes], file: InputFile, longest: int) -> None:
        self._source = iter(source)
        self._file = file
        self._longest = longest
        self._held = bytearray()  # the last line that was read, which may go on
        self.waiting: deque[str] = deque()

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        while not self.waiting:
            block = next(self._source, None)
            if block is None and not self._held:
                raise StopIteration
            self._held += block or b""
            if block is None or b"\n" in block or b"\r" in block:
                lines = self._held.splitlines(True)
                self._held = bytearray() if block is None else lines.pop()
                self.waiting.extend(line.decode("utf-8", "surrogateescape") for line in lines)
            if len(self._held) > self._longest:
                raise too_long(self._file, self._longest)
        return self.waiting.popleft()

    def give_up_the_rest(self) -> bytes:
        """All that was read from the source, and not yet asked for."""
        rest = "".join(self.waiting).encode("utf-8", "surrogateescape") + self._held
        self.waiting.clear()
        self._held.clear()
        return rest
