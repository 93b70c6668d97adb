"""A lower bound on the time of training: `python floor.py FILE` starts up, reads the file and splits it, once."""

import os
import sys

import numpy as np
from peers import SEPARATOR

from andrea_tok.native.jit import kernel
from andrea_tok.native.keys import SCAN_ROOM
from andrea_tok.native.streams import consume
from andrea_tok.reading.corpus import open_corpus
from andrea_tok.reading.notes import Notes

THREADS = 2  # as in common.py, whose imports would add to the time


@kernel
def scan(scanner, batch, bounds):
    """Split every passage into chunks, and throw them away. Each call of the scanner fills `bounds` anew."""
    for passage in range(len(batch.starts)):
        at = batch.starts[passage]
        while at < batch.ends[passage]:
            chunks_found = scanner.scan(batch.data, at, batch.ends[passage], bounds)
            at = bounds[chunks_found]


def main(path):
    with open_corpus(path, {"separator": SEPARATOR.decode()}) as corpus:
        streams = [unit.batches(Notes()) for unit in corpus.units]
        scanner = corpus.rule.scanner

        def split(batch):
            scan(scanner, batch, np.empty(SCAN_ROOM, np.int64))

        def between_batches():
            pass

        most_open_streams = THREADS
        consume(split, streams, THREADS, most_open_streams, between_batches)


if __name__ == "__main__":
    main(sys.argv[1])
    os._exit(0)  # Python would spend a tenth of a second tidying up
