"""Time encoding and decoding within a process, beside the fastest BPE tools, as medians of interleaved runs."""

import os
import pickle
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import peers
from common import MB, THREADS, argument_parser, interleaved, print_comparison, print_heading, print_row, timer
from corpora import LANGUAGES, dataset, documents, training_texts

import andrea_tok

os.environ["RAYON_NUM_THREADS"] = str(THREADS)  # limits the peers that are written in Rust

WARM_UP_ROUNDS = 2  # they fill the caches, and do not count
WARM_ROUNDS_FACTOR = 3  # the warm comparisons with gigatoken take this many times --rounds
TIKTOKEN_BYTES = 4 * MB  # tiktoken is slow, so it gets only the first documents
SHORT_CALLS = 2000
SHORT_CALL_CHARACTERS = 100


class Tokenizers(NamedTuple):
    """Ours and the peers', all of one size and trained on the same text."""

    guided: andrea_tok.Tokenizer
    portable: andrea_tok.Tokenizer
    tiktoken: object
    gigatoken: object
    hugging_face: object


def train_all(texts, scratch):
    """Train every tokenizer, and check that ours and gigatoken give the text back."""
    data = [text.encode() for text in texts]
    guided = andrea_tok.train_from_iterator(data, method="guided")
    portable = andrea_tok.train_from_iterator(data, method="portable")
    tiktoken = peers.tiktoken_of(texts, scratch / "ranks")
    gigatoken = peers.gigatoken_of(scratch / "ranks")
    hugging_face = peers.tokenizers_of(texts, scratch)
    for ours in (guided, portable):
        assert list(map(ours.decode_bytes, ours.encode_batch(data))) == data
    assert list(map(gigatoken.decode, gigatoken.encode_batch(data))) == data
    return Tokenizers(guided, portable, tiktoken, gigatoken, hugging_face)


def with_empty_caches(tokenizer):
    """Return a copy of one of our tokenizers. A pickle holds only the vocabulary."""
    return pickle.loads(pickle.dumps(tokenizer))


def encoding_timer(tokenizer, texts):
    return timer(tokenizer.encode_batch, texts, threads=THREADS)


def speed_cells(rounds, peer_timer, *our_timers):
    """Return a table cell for each of our timers, with its speed as a ratio to the peer's."""
    interleaved(WARM_UP_ROUNDS, peer_timer, *our_timers)
    peer_seconds, *our_seconds = interleaved(rounds, peer_timer, *our_timers)
    return [f"{peer_seconds / seconds:.2f}x" for seconds in our_seconds]


def print_batch_speeds(language, texts, tokenizers, rounds, scratch):
    """Print one text's row in the table of `encode_batch`."""
    data = [text.encode() for text in texts]
    size = sum(map(len, data))
    first_texts = texts[: 1 + len(texts) * TIKTOKEN_BYTES // size]
    warm_rounds = WARM_ROUNDS_FACTOR * rounds

    def gigatoken_first_pass():
        fresh = peers.gigatoken_of(scratch / "ranks")
        return timer(fresh.encode_batch, data)()

    def our_first_pass():
        fresh = with_empty_caches(tokenizers.guided)
        fresh.encode("")  # setting up is not timed
        return encoding_timer(fresh, data)()

    def encode_to_lists():
        return [ids.tolist() for ids in tokenizers.guided.encode_batch(first_texts, threads=THREADS)]

    guided_on_bytes = encoding_timer(tokenizers.guided, data)
    portable_on_bytes = encoding_timer(tokenizers.portable, data)
    guided_on_str = encoding_timer(tokenizers.guided, texts)
    tiktoken_on_str = timer(tokenizers.tiktoken.encode_ordinary_batch, first_texts, num_threads=THREADS)
    print_row(
        f"{language}, {size / MB:.0f} MB in {len(data):,}",
        *speed_cells(warm_rounds, timer(tokenizers.gigatoken.encode_batch, data), guided_on_bytes, portable_on_bytes),
        *speed_cells(rounds, gigatoken_first_pass, our_first_pass),
        *speed_cells(warm_rounds, timer(tokenizers.gigatoken.encode_batch, texts), guided_on_str),
        *speed_cells(rounds, timer(peers.snaptokens_of(scratch).encode_batch_flat, texts), guided_on_str),
        *speed_cells(rounds, timer(tokenizers.hugging_face.encode_batch, texts), guided_on_str),
        *speed_cells(rounds, tiktoken_on_str, timer(encode_to_lists)),
    )


def loop_timer(function, items):
    """Return a timer of one call for each item."""
    return timer(lambda: [function(item) for item in items])


def compare_short_calls(text, tokenizers, rounds):
    starts = range(0, SHORT_CALLS * SHORT_CALL_CHARACTERS, SHORT_CALL_CHARACTERS)
    lines = [text[start : start + SHORT_CALL_CHARACTERS] for start in starts]
    ours = loop_timer(tokenizers.guided.encode, lines)
    theirs = loop_timer(tokenizers.tiktoken.encode_ordinary, lines)
    microseconds = [seconds / SHORT_CALLS * 1e6 for seconds in interleaved(rounds, ours, theirs)]
    print_comparison(f"one call on {SHORT_CALL_CHARACTERS} characters", "tiktoken", *microseconds, unit="µs")


def compare_decoding(texts, tokenizers, rounds):
    our_ids = tokenizers.guided.encode_batch(texts)
    their_ids = tokenizers.gigatoken.encode_batch(texts)  # tiktoken has the same vocabulary

    ours = loop_timer(tokenizers.guided.decode_bytes, [ids.tolist() for ids in our_ids])
    theirs = loop_timer(tokenizers.tiktoken.decode_bytes, their_ids.to_list())
    print_comparison("decode the English novels from lists", "tiktoken", *interleaved(rounds, ours, theirs))

    ours = loop_timer(tokenizers.guided.decode_bytes, our_ids)
    theirs = loop_timer(tokenizers.gigatoken.decode, their_ids)
    print_comparison("the same, from arrays", "gigatoken", *interleaved(rounds, ours, theirs))


def compare_audit_with_encoding(folder, tokenizer, rounds):
    def load_read_and_encode():
        return with_empty_caches(tokenizer).encode_batch(documents(folder), threads=THREADS)

    time_audit = timer(andrea_tok.audit, tokenizer, folder, fit=False, threads=THREADS)
    time_audit()  # loads the kernels
    times = interleaved(rounds, time_audit, timer(load_read_and_encode))
    print_comparison("audit them, with `--no-fit`", "loading, reading and encoding", *times)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--languages", nargs="+", default=[*LANGUAGES, "cyrillic"])
    parser.add_argument("--tokenizers", metavar="DIR", help="where `pip install --target DIR` put another release")
    args = parser.parse_args()
    if args.tokenizers:
        sys.path.insert(0, args.tokenizers)
    from tokenizers import __version__ as tokenizers_version

    gigatoken_columns = ["warm", "`portable`, warm", "first pass", "from `str`"]
    print_heading("texts", *gigatoken_columns, "snaptokens", f"tokenizers {tokenizers_version}", "tiktoken")
    english_texts = None
    english_tokenizers = None
    with tempfile.TemporaryDirectory() as scratch:
        for language in args.languages:
            texts = training_texts(args, language)
            if not texts:
                continue
            tokenizers = train_all(texts, Path(scratch))
            print_batch_speeds(language, texts, tokenizers, args.rounds, Path(scratch))
            if language == "en":
                english_texts = texts
                english_tokenizers = tokenizers

    if english_texts:
        print_heading("work", "andrea-tok", "beside", "speed")
        compare_short_calls(english_texts[0], english_tokenizers, args.rounds)
        compare_decoding(english_texts, english_tokenizers, args.rounds)
        compare_audit_with_encoding(dataset(args, "en") / "train", english_tokenizers.guided, args.rounds)


if __name__ == "__main__":
    main()
