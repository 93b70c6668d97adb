"""Repeat ANDREA-12M's mistake on real text: train a tokenizer on code, for a model that reads novels."""

import warnings

from common import argument_parser, print_heading, print_row
from corpora import dataset, english

import andrea_tok

# The sizes of ANDREA-12M.
SEGMENTS = 4096
D_MODEL = 384


def main():
    args = argument_parser(__doc__).parse_args()
    warnings.simplefilter("ignore", andrea_tok.InputWarning)  # the standard library has tests of bad encodings
    novels = english(args)
    print_heading("trained on", "unused on held-out novels", "wasted parameters", "overlap", "bytes per token")
    for label, folder in (("code", dataset(args, "code")), ("novels", novels)):
        tokenizer = andrea_tok.train(folder / "train", SEGMENTS)
        report = andrea_tok.audit(tokenizer, novels / "heldout", d_model=D_MODEL, overlap=True)
        print_row(
            label,
            f"{report.unused_percent:.2f}%",
            f"{report.costs['unused'].parameters:,}",
            f"{report.diet_overlap.value:.1%}",
            f"{report.bytes_per_token:.3f}",
        )


if __name__ == "__main__":
    main()
