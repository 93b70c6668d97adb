"""The least that training with our kernels could take: `python floor.py FILE` starts up, reads and splits it once."""

import os
import sys

import numpy as np
from peers import SEPARATOR

from andrea_tok.native.jit import kernel
from andrea_tok.native.keys import SCAN_ROOM
from andrea_tok.native.streams import consume
from andrea_tok.reading.corpus import open_corpus
from andrea_tok.reading.notes import Notes

THREADS = 2


@kernel
def scan(scanner, batch, bounds):
    for passage in range(len(batch.starts)):
        at = batch.starts[passage]
        while at < batch.ends[passage]:
            at = bounds[scanner.scan(batch.data, at, batch.ends[passage], bounds)]


def main(path):
    with open_corpus(path, {"separator": SEPARATOR.decode()}) as corpus:
        streams = [unit.batches(Notes()) for unit in corpus.units]
        scanner = corpus.rule.scanner
        consume(lambda batch: scan(scanner, batch, np.empty(SCAN_ROOM, np.int64)), streams, THREADS, THREADS, int)


if __name__ == "__main__":
    main(sys.argv[1])
    os._exit(0)  # Python would spend a tenth of a second tidying up
