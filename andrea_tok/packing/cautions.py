"""What `pack` warns of, once the token files are written."""

from ..errors import warn
from ..reading.corpus import Corpus
from ..reading.notes import Notes, first_few
from ..vocabulary.entries import Vocabulary
from .job import Job
from .leaks import Leak
from .llmc import BATCH_TOKENS
from .manifest import Manifest, ManifestSource
from .splits import TRAIN, VAL

_LEAK_SHARE = 0.01  # a smaller share of repeats hardly moves the loss
_MANY_EPOCHS = 4  # a rule of thumb: up to here, repeated text is worth about as much as new text
_WEIGHT_TOLERANCE = 0.1  # how far a source may be from its weight, as a share of that weight


def warn_of_splits(manifest: Manifest, leak: Leak | None) -> None:
    if manifest["val"]:
        _warn_of_small_splits(manifest)
    if leak and leak.share >= _LEAK_SHARE:
        warn(
            f"the validation split leaks: {leak.share:.0%} of its tokens ({leak.passages:,} of {leak.checked:,} "
            "documents or passages) are also in the training split, so its loss will look too good. "
            "Remove duplicates from the input"
        )
    if manifest["layout"] == "llmc":
        _warn_of_short_shards(manifest)


def _warn_of_small_splits(manifest: Manifest) -> None:
    splits = manifest["splits"]
    empty = [name for name, split in splits.items() if not split["tokens"]]
    if empty:
        warn(f"the text is too short to split: there are no {empty[0]} tokens")
    elif splits[VAL]["tokens"] < BATCH_TOKENS:
        warn(f"the validation split has only {splits[VAL]['tokens']:,} tokens, too little to measure on: raise --val")


def _warn_of_short_shards(manifest: Manifest) -> None:
    for name, split in manifest["splits"].items():
        short = [part["name"] for part in split["parts"] if part["tokens"] < BATCH_TOKENS]
        if short:
            advice = "--val" if name == VAL and len(split["parts"]) == 1 else "--shard-size, or give more text"
            warn(f"llm.c stops at a shard that holds less than a batch, as {short[0]} does: raise {advice}")


def warn_of_repeats(manifest: Manifest) -> None:
    sources = manifest["splits"][TRAIN]["sources"]
    for source in sources:
        if source.get("epochs", 1) > _MANY_EPOCHS:
            remedy = "lower its weight or --tokens" if len(sources) > 1 else "lower --tokens"
            warn(
                f"{source['name']} is repeated {source['epochs']:,.1f} times, and a model may learn it by heart: "
                f"{remedy}, or give it more text"
            )


def warn_of_the_mix(job: Job, corpus: Corpus, manifest: Manifest) -> None:
    train = manifest["splits"][TRAIN]
    off_their_weights = [source["name"] for source in train["sources"] if _is_off_its_weight(source, train["bytes"])]
    without_training = [source["name"] for source in train["sources"] if not source["tokens"]]
    if job.tokens:
        if off_their_weights:
            names = first_few(off_their_weights)
            warn(f"--tokens is too small for whole documents of {names} to follow the weights: raise it")
    elif corpus.short_sources:
        short = first_few(corpus.short_sources)
        warn(f"{short} is too short for its weight, and a sample repeats no text: use --tokens instead")
    elif without_training:
        warn(f"there is no training text in {first_few(without_training)}")
    elif off_their_weights and not corpus.is_sampled:
        warn(
            "pack takes all of each source once, whatever its weight. TokenStream follows the weights; "
            "for any other reader of the files, add --tokens COUNT"
        )

    val = manifest["splits"][VAL]
    without_validation = [source["name"] for source in val["sources"] if not source["tokens"]]
    if val["tokens"] and without_validation:
        warn(f"{first_few(without_validation)} is too short to split, and has no validation tokens")


def _is_off_its_weight(source: ManifestSource, all_bytes: int) -> bool:
    wanted = source["weight"] * all_bytes
    return abs(source["bytes"] - wanted) > _WEIGHT_TOLERANCE * wanted


def warn_of_special_tokens(vocabulary: Vocabulary, left_as_text: set[int], notes: Notes) -> None:
    names = [vocabulary.entries[token].name for token in sorted(left_as_text)]
    if names:
        warn(
            f"the text has {first_few(names)}, which is packed as ordinary text. To get the special token, "
            f"add --allow-special '{names[0]}' or --allow-special all"
        )
    if notes.read_chat_as_text:
        advice = (
            "give each message a role, and name only their field"
            if vocabulary.chat
            else "train or extend the vocabulary with --chat"
        )
        warn(f"conversations were packed as plain text, with no roles, EOS or loss mask: for a chat model, {advice}")
