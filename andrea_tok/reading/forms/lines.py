"""The lines of a table, for Python's readers."""

from collections import deque
from collections.abc import Iterable, Sequence

from ..input_file import InputFile
from ..streams import too_long


class Lines:
    """Gives the lines of some blocks with their ends, which may be LF, CRLF or CR."""

    def __init__(self, source: Iterable[bytes], file: InputFile, longest: int) -> None:
        self._source = iter(source)
        self._file = file
        self._longest = longest
        self._open_line = bytearray()  # the last line that was read, which may go on in the next block
        self._waiting: deque[str] = deque()

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        while not self._waiting:
            block = next(self._source, None)
            if block is None and not self._open_line:
                raise StopIteration
            self._open_line += block or b""
            if block is None or b"\n" in block or b"\r" in block:
                lines = self._open_line.splitlines(keepends=True)
                self._open_line = bytearray() if block is None else lines.pop()
                self._waiting.extend(line.decode("utf-8", "surrogateescape") for line in lines)
            if len(self._open_line) > self._longest:
                raise too_long(self._file, self._longest)
        return self._waiting.popleft()

    def give_back(self, lines: Sequence[str]) -> None:
        """Put some lines back, so that they come next."""
        self._waiting.extendleft(reversed(lines))

    def give_up_the_rest(self) -> bytes:
        """Return all that was read from the source and not yet asked for, and forget it."""
        rest = "".join(self._waiting).encode("utf-8", "surrogateescape") + self._open_line
        self._waiting.clear()
        self._open_line.clear()
        return rest
