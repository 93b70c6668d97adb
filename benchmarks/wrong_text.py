"""ANDREA-12M's mistake on real text: a tokenizer that learns from code, for a model that reads novels."""

import warnings

from common import arguments, dataset, english, heading, row

import andrea_tok


def main():
    args = arguments(__doc__).parse_args()
    warnings.simplefilter("ignore", andrea_tok.InputWarning)  # the standard library has tests of bad encodings
    novels = english(args)
    heading("trained on", "unused on held-out novels", "wasted parameters", "overlap", "bytes per token")
    for name, folder in (("code", dataset(args, "code")), ("novels", novels)):
        tokenizer = andrea_tok.train(folder / "train", 4096)
        report = andrea_tok.audit(tokenizer, novels / "heldout", d_model=384, overlap=True)
        waste = f"{report.unused_percent:.2f}%", f"{report.costs['unused'].parameters:,}"
        row(name, *waste, f"{report.diet_overlap.value:.1%}", f"{report.bytes_per_token:.3f}")


if __name__ == "__main__":
    main()
