"""Unused segments on clean prose, when 8% of the training text is junk, in a few documents or in thousands."""

import base64
import random
import uuid
import warnings

from common import arguments, dataset, documents, heading, row, tuning_set

import andrea_tok

CLEAN_BYTES = 10_000_000
JUNK_PERCENT = 8
CARRIERS = 4000  # the most documents that the junk is spread over


def base64_text(draw, size):
    return base64.encodebytes(draw.randbytes(size))


def hex_text(draw, size):
    return draw.randbytes(size).hex("\n", 32).encode()


def hex_dump(draw, size):
    return b"".join(b"%08x: %b\n" % (at, draw.randbytes(16).hex(" ", 2).encode()) for at in range(0, size, 16))


def uuids(draw, size):
    return "".join(f"{uuid.UUID(int=draw.getrandbits(128), version=4)}\n" for _ in range(size // 30)).encode()


def ruled_lines(draw, size):
    return "".join(draw.choice("-=*#~_") * draw.randrange(10, 80) + "\n" for _ in range(size // 20)).encode()


# The kinds of junk in each case, and in how many documents it stands.
CASES = {
    "hex and base64, in 40 documents": ([hex_text, base64_text], 40),
    "hex and base64, inside 4,000": ([hex_text, base64_text], CARRIERS),
    "hex dumps and UUIDs, inside 4,000": ([hex_dump, uuids], CARRIERS),
    "ruled lines, in 6": ([ruled_lines], 6),
    "ruled lines, in 40": ([ruled_lines], 40),
}


def clean_sample(folder, draw):
    waiting, clean, size = documents(folder), [], 0
    while waiting and size < CLEAN_BYTES:
        clean.append(waiting.pop(draw.randrange(len(waiting))))
        size += len(clean[-1])
    return clean


def with_junk(clean, kinds, count, draw):
    """In a few documents of its own, or inside as many parts of the clean text."""
    each = sum(map(len, clean)) * JUNK_PERCENT // (100 - JUNK_PERCENT) // count
    junk = [kinds[number % len(kinds)](draw, each)[:each] for number in range(count)]
    if count < CARRIERS:
        return clean, [*clean, *junk]
    lines = b"\n".join(clean).split(b"\n")
    parts = [lines[len(lines) * number // count : len(lines) * (number + 1) // count] for number in range(count)]
    mixed = [
        [*part[: len(part) // 2], string, *part[len(part) // 2 :]] for part, string in zip(parts, junk, strict=True)
    ]
    return list(map(b"\n".join, parts)), list(map(b"\n".join, mixed))


def main():
    parser = arguments(__doc__)
    parser.add_argument("--languages", nargs="*", default=["en", "cs", "wiki"])
    parser.add_argument("--tuning", action="store_true", help="score on a part of the training text")
    args = parser.parse_args()
    warnings.simplefilter("ignore", andrea_tok.InputWarning)
    heading("text", "junk", "unused without it", "with it", "rise")
    for language in args.languages:
        if not (folder := (tuning_set if args.tuning else dataset)(args, language)):
            continue
        draw = random.Random(1)
        clean = clean_sample(folder / "train", draw)

        def unused(texts, folder=folder):
            return andrea_tok.audit(andrea_tok.train_from_iterator(texts), folder / "heldout", fit=False).unused_percent

        for name, (kinds, count) in CASES.items():
            before, after = map(unused, with_junk(clean, kinds, count, draw))
            row(language, name, f"{before:.1f}%", f"{after:.1f}%", f"{after - before:+.1f}")


if __name__ == "__main__":
    main()
