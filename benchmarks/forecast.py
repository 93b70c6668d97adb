"""Compare the waste that `audit --token-budget` forecasts from a twentieth of a corpus with the waste in all of it."""

import warnings
from typing import NamedTuple

import numpy as np
from common import argument_parser, print_heading, print_row
from corpora import datasets

import andrea_tok

SEED = 7  # the forecast's constants were chosen with seeds 0 and 1
CORPUS_TO_SAMPLE_RATIO = 20
OWN_SEGMENTS = 32768


class Waste(NamedTuple):
    """Shares of the segments, in the order of the table's columns."""

    unused_in_sample: float
    never_forecast: float
    never_in_whole: float
    seldom_forecast: float
    seldom_in_whole: float

    def errors(self):
        """Return how far off the sample itself is, and each of the two forecasts, in percentage points."""
        return [
            100 * abs(self.unused_in_sample - self.never_in_whole),
            100 * abs(self.never_forecast - self.never_in_whole),
            100 * abs(self.seldom_forecast - self.seldom_in_whole),
        ]


def measure_waste(vocabulary, text):
    whole = andrea_tok.audit(vocabulary, text, fit=False)
    sample_size = whole.bytes // CORPUS_TO_SAMPLE_RATIO
    sample = andrea_tok.audit(vocabulary, text, sample=sample_size, seed=SEED, token_budget=whole.tokens, fit=False)
    return Waste(
        unused_in_sample=sample.unused_segments / whole.segments,
        never_forecast=sample.forecast.never / whole.segments,
        never_in_whole=whole.unused_segments / whole.segments,
        seldom_forecast=sample.forecast.seldom / whole.segments,
        seldom_in_whole=whole.rare_segments / whole.segments,
    )


def main():
    args = argument_parser(__doc__).parse_args()
    warnings.simplefilter("ignore", andrea_tok.InputWarning)
    print_heading(
        "text",
        "vocabulary",
        "unused in the sample",
        "never: forecast",
        "in the whole",
        "seldom: forecast",
        "in the whole",
    )
    errors = []
    for language, folder in datasets(args).items():
        text = folder / "train"
        vocabularies = {
            "`andrea-8449`": "andrea-8449",
            f"its own, {OWN_SEGMENTS}": andrea_tok.train(text, OWN_SEGMENTS),
        }
        for label, vocabulary in vocabularies.items():
            waste = measure_waste(vocabulary, text)
            print_row(language, label, *(f"{share:.1%}" for share in waste))
            errors.append(waste.errors())
    sample, never, seldom = np.mean(errors, axis=0)
    print(
        f"\nMean error in points: {sample:.1f} for the sample as it is, {never:.1f} for never, {seldom:.1f} for seldom"
    )


if __name__ == "__main__":
    main()
