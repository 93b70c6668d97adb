"""Run `pack` on a cluster and count the client's traffic, for scale.py: `python counted_pack.py TEXT OUTPUT SCHEDULER`.

It prints four sizes in bytes: the token files, what went through the client's sockets, and what the client read from
and wrote to files. Tornado's streams give the count for sockets, and the operating system those for files.
"""

import sys

import distributed  # noqa: F401 (imported now, so that reading its code is not counted)
import psutil
from tornado.iostream import IOStream

from andrea_tok import load, pack


def record_sizes(method_name, sizes):
    """Make a method of Tornado's streams append to `sizes` the number of bytes that each call moves."""
    method = getattr(IOStream, method_name)

    def recording(*arguments):
        size = method(*arguments)  # None if there was nothing to read
        sizes.append(size or 0)
        return size

    setattr(IOStream, method_name, recording)


def main(text, output, scheduler):
    socket_sizes = []
    record_sizes("read_from_fd", socket_sizes)
    record_sizes("write_to_fd", socket_sizes)
    tokenizer = load("andrea-8449")
    before = psutil.Process().io_counters()
    manifest = pack(tokenizer, text, output, "llmc", val=0.01, scheduler=scheduler)
    after = psutil.Process().io_counters()
    print(sum(file["bytes"] for file in manifest["files"].values()))
    print(sum(socket_sizes))
    print(after.read_chars - before.read_chars)
    print(after.write_chars - before.write_chars)


if __name__ == "__main__":
    main(*sys.argv[1:])
