"""Count the segments unused on clean prose when 8% of the training text is junk, in a few documents or in thousands."""

import base64
import random
import uuid
import warnings

from common import MB, argument_parser, print_heading, print_row
from corpora import dataset, datasets, documents, tuning_set

import andrea_tok

CLEAN_BYTES = 10 * MB
JUNK_PERCENT = 8
MANY_DOCUMENTS = 4000  # with this many strings of junk, each goes inside a document of prose

HEX_LINE_BYTES = 32
DUMP_LINE_BYTES = 16
DUMP_GROUP_BYTES = 2
# These are under the lines' mean lengths, so that the text comes out longer than was asked for.
BYTES_PER_UUID = 30
BYTES_PER_RULED_LINE = 20
RULED_LINE_LENGTHS = range(10, 80)


# Each of these five functions returns more than `size` bytes of one kind of junk.
def base64_text(rng, size):
    return base64.encodebytes(rng.randbytes(size))


def hex_text(rng, size):
    return rng.randbytes(size).hex("\n", HEX_LINE_BYTES).encode()


def hex_dump(rng, size):
    lines = []
    for offset in range(0, size, DUMP_LINE_BYTES):
        groups = rng.randbytes(DUMP_LINE_BYTES).hex(" ", DUMP_GROUP_BYTES)
        lines.append(f"{offset:08x}: {groups}\n")
    return "".join(lines).encode()


def uuids(rng, size):
    lines = (f"{uuid.UUID(int=rng.getrandbits(128), version=4)}\n" for _ in range(size // BYTES_PER_UUID))
    return "".join(lines).encode()


def ruled_lines(rng, size):
    lines = []
    for _ in range(size // BYTES_PER_RULED_LINE):
        sign = rng.choice("-=*#~_")
        length = rng.choice(RULED_LINE_LENGTHS)
        lines.append(sign * length + "\n")
    return "".join(lines).encode()


# For each row: the kinds of junk, which take turns, and the number of documents that have some.
CASES = {
    "hex and base64, in 40 documents": ([hex_text, base64_text], 40),
    "hex and base64, inside 4,000": ([hex_text, base64_text], MANY_DOCUMENTS),
    "hex dumps and UUIDs, inside 4,000": ([hex_dump, uuids], MANY_DOCUMENTS),
    "ruled lines, in 6": ([ruled_lines], 6),
    "ruled lines, in 40": ([ruled_lines], 40),
}


def clean_sample(folder, rng):
    """Draw whole documents at random until they have CLEAN_BYTES."""
    remaining = documents(folder)
    sample = []
    size = 0
    while remaining and size < CLEAN_BYTES:
        document = remaining.pop(rng.randrange(len(remaining)))
        sample.append(document)
        size += len(document)
    return sample


def junk_strings(clean, kinds, count, rng):
    """Return `count` strings of junk, which will be JUNK_PERCENT of the text once they join the clean documents."""
    total = sum(map(len, clean)) * JUNK_PERCENT // (100 - JUNK_PERCENT)
    size = total // count
    strings = []
    for number in range(count):
        make_junk = kinds[number % len(kinds)]
        strings.append(make_junk(rng, size)[:size])
    return strings


def without_and_with_junk(clean, junk):
    """Return two lists of documents to train on, which differ only in the junk.

    A few strings of junk become documents of their own. For many, the clean text is cut into as many documents, and
    one string goes in the middle of each.
    """
    if len(junk) < MANY_DOCUMENTS:
        return clean, [*clean, *junk]
    lines = b"\n".join(clean).split(b"\n")
    without_junk = []
    with_junk = []
    for number, string in enumerate(junk):
        first = len(lines) * number // len(junk)
        stop = len(lines) * (number + 1) // len(junk)
        middle = (first + stop) // 2
        without_junk.append(b"\n".join(lines[first:stop]))
        with_junk.append(b"\n".join([*lines[first:middle], string, *lines[middle:stop]]))
    return without_junk, with_junk


def unused_percent(training_documents, heldout):
    tokenizer = andrea_tok.train_from_iterator(training_documents)
    return andrea_tok.audit(tokenizer, heldout, fit=False).unused_percent


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--languages", nargs="*", default=["en", "cs", "wiki"])
    parser.add_argument("--tuning", action="store_true", help="score on a part of the training text")
    args = parser.parse_args()
    warnings.simplefilter("ignore", andrea_tok.InputWarning)
    print_heading("text", "junk", "unused without it", "with it", "rise")
    for language, folder in datasets(args, args.languages, find=tuning_set if args.tuning else dataset).items():
        rng = random.Random(1)
        clean = clean_sample(folder / "train", rng)
        for label, (kinds, count) in CASES.items():
            junk = junk_strings(clean, kinds, count, rng)
            without_junk, with_junk = without_and_with_junk(clean, junk)
            before = unused_percent(without_junk, folder / "heldout")
            after = unused_percent(with_junk, folder / "heldout")
            print_row(language, label, f"{before:.1f}%", f"{after:.1f}%", f"{after - before:+.1f}")


if __name__ == "__main__":
    main()
