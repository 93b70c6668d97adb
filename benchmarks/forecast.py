"""The waste that `audit --token-budget` forecasts from a twentieth of a corpus, beside that in the whole."""

import warnings

import numpy as np
from common import LANGUAGES, arguments, dataset, heading, row

import andrea_tok

SEED = 7  # the forecast's constants were chosen with seeds 0 and 1


def main():
    args = arguments(__doc__).parse_args()
    warnings.simplefilter("ignore", andrea_tok.InputWarning)
    heading(
        "text",
        "vocabulary",
        "unused in the sample",
        "never: forecast",
        "in the whole",
        "seldom: forecast",
        "in the whole",
    )
    errors = []
    for language in LANGUAGES:
        if not (folder := dataset(args, language)):
            continue
        text = folder / "train"
        for name, tok in (("`andrea-8449`", "andrea-8449"), ("its own, 32768", andrea_tok.train(text, 32768))):
            whole = andrea_tok.audit(tok, text, fit=False)
            part = andrea_tok.audit(
                tok, text, sample=whole.bytes // 20, seed=SEED, token_budget=whole.tokens, fit=False
            )
            counts = (
                part.unused_segments,
                part.forecast.never,
                whole.unused_segments,
                part.forecast.seldom,
                whole.rare_segments,
            )
            shares = np.array(counts) / whole.segments
            row(language, name, *(f"{share:.1%}" for share in shares))
            errors.append(100 * abs(shares[[0, 1, 3]] - shares[[2, 2, 4]]))
    print(
        "\nMean error in points: {:.1f} for the sample as it is, {:.1f} for never, {:.1f} for seldom".format(
            *np.mean(errors, 0)
        )
    )


if __name__ == "__main__":
    main()
