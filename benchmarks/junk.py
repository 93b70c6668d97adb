"""Unused segments on clean prose, when 8% of the training text is noise in a few documents."""

import base64
import random
import warnings

from common import arguments, dataset, documents, heading, row

import andrea_tok

CLEAN_BYTES = 10_000_000
NOISES = {
    "base64": lambda draw, size: base64.encodebytes(draw.randbytes(size)),
    "hex": lambda draw, size: draw.randbytes(size).hex("\n", 32).encode(),
    "hex dump": lambda draw, size: b"".join(
        b"%08x: %b\n" % (at, draw.randbytes(16).hex(" ", 2).encode()) for at in range(0, size, 16)
    ),
    "ruled lines": lambda draw, size: "".join(
        draw.choice("-=*#~_") * draw.randrange(10, 80) + "\n" for _ in range(size // 20)
    ).encode(),
}


def main():
    args = arguments(__doc__).parse_args()
    warnings.simplefilter("ignore", andrea_tok.InputWarning)
    cases = {name: [noise] * 6 for name, noise in NOISES.items()} | {
        "all four": [*NOISES.values()] * 2,
        "all, in 48": [*NOISES.values()] * 12,
    }
    heading("text", "no noise", *cases)
    for language in ("en", "wiki"):
        if not (folder := dataset(args, language)):
            continue
        draw, waiting, clean, size = random.Random(1), documents(folder / "train"), [], 0
        while size < CLEAN_BYTES:
            clean.append(waiting.pop(draw.randrange(len(waiting))))
            size += len(clean[-1])
        shares = []
        for noises in ([], *cases.values()):
            each = size * 8 // 92 // max(1, len(noises))
            tok = andrea_tok.train_from_iterator([*clean, *(noise(draw, each)[:each] for noise in noises)])
            shares.append(f"{andrea_tok.audit(tok, folder / 'heldout', fit=False).unused_percent:.1f}%")
        row(language, *shares)


if __name__ == "__main__":
    main()
