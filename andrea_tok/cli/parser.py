"""The commands and their flags. Nothing heavy is imported here, so `--help` is instant.

A flag that is not given is left out of the arguments: the defaults live in the Python functions.
"""

import argparse
import os
from typing import Any, NoReturn

from ..version import __version__
from . import shared_flags as flags
from . import values

_ANY_TOKENIZER = "a tokenizer.json, a model's folder or a name on the Hugging Face hub"
_INPUT_HELP = "files, folders, globs, URLs, - for standard input, a mix (.toml), counts files or word-count tables"

# What a command's VOCAB may be.
_OURS = "a file, or a shipped one such as andrea-8449-v2"
_OURS_OR_ANY = f"{_OURS}; or {_ANY_TOKENIZER}"
_OURS_OR_A_MODEL = f"{_OURS}; or a Hugging Face model with a byte-level BPE, by its folder or hub name"

# Whether a command needs an INPUT, as argparse's `nargs`.
_REQUIRED = "+"
_OPTIONAL = "*"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a later flag starts the same way.
        super().__init__(allow_abbrev=False, argument_default=argparse.SUPPRESS, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="andrea-tok", description="Train, measure and use morphology-aware tokenizers.")
    parser.add_argument("--version", action="version", version=f"andrea-tok {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _add_train(commands)
    _add_encode(commands)
    _add_decode(commands)
    _add_show(commands)
    _add_vocab(commands)
    _add_morphs(commands)
    _add_audit(commands)
    _add_compare(commands)
    _add_sweep(commands)
    _add_inspect(commands)
    _add_count(commands)
    _add_pack(commands)
    _add_export(commands)
    _add_convert(commands)
    _add_extend(commands)
    _add_refit(commands)
    _add_trim(commands)
    return parser


def _command(
    commands: Any, name: str, summary: str, *, vocabulary: str = "", inputs: str = "", output: str = ""
) -> argparse.ArgumentParser:
    """Add a command with those of VOCAB, INPUT and -o that it takes. `output` names the value of -o."""
    sentence = f"{summary[0].upper()}{summary[1:]}."
    sub: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=sentence)
    if vocabulary:
        sub.add_argument("vocabulary", metavar="VOCAB", help=vocabulary)
    if inputs:
        sub.add_argument("inputs", metavar="INPUT", nargs=inputs, help=_INPUT_HELP)
        flags.add_reading(sub, is_quick_look=name == "inspect")
    if output:
        sub.add_argument("-o", "--output", metavar=output, required=name != "train", help="where to write")
        flags.add_overwrite(sub)
    sub.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    return sub


def _add_train(commands: Any) -> None:
    sub = _command(commands, "train", "train a vocabulary of 256 + N + 1 entries", inputs=_OPTIONAL, output="VOCAB")
    flags.add_training(sub, "demo", "segments", "vocab-size", *flags.RECIPE)


def _add_encode(commands: Any) -> None:
    sub = _command(commands, "encode", "print the ids of a file's exact bytes", vocabulary=_OURS)
    sub.add_argument("file", metavar="FILE", nargs="?", help="default: standard input")
    sub.add_argument("--bos", action="store_true", help="start with BOS")
    flags.add_allowed(sub)
    sub.add_argument("--dropout", type=float, metavar="P", help="cut by lot, for this share more tokens")
    sub.add_argument(
        "--dropout-at", choices=["morphemes", "anywhere"], help="default: morphemes; anywhere trains a better model"
    )
    sub.add_argument("--seed", type=int, help="for --dropout; default: a new one each time")
    sub.add_argument("--threads", type=int, metavar="T", help="default: all cores")


def _add_decode(commands: Any) -> None:
    sub = _command(commands, "decode", "print the exact bytes of some ids", vocabulary=_OURS)
    sub.add_argument("file", metavar="FILE", nargs="?", help="ids between spaces or commas; default: standard input")
    sub.add_argument("--skip-invalid", action="store_true", help="pass over ids that do not exist")
    sub.add_argument("--show-special", action="store_true", help="print the names of special tokens")


def _add_show(commands: Any) -> None:
    sub = _command(commands, "show", "show a text in pieces, with their ids", vocabulary=_OURS)
    sub.add_argument("text", metavar="TEXT")


def _add_vocab(commands: Any) -> None:
    sub = _command(commands, "vocab", "list and search the entries of a tokenizer", vocabulary=_OURS_OR_ANY)
    sub.add_argument("-s", "--search", metavar="TEXT", help="only those that hold TEXT, in any case")
    sub.add_argument("--regex", metavar="PATTERN", help="only those in which PATTERN is found")
    sub.add_argument("--kind", choices=["byte", "segment", "special"])
    sub.add_argument("--ids", type=values.ids, action="extend", metavar="LIST", help="such as 300,1000-1020")
    sub.add_argument("--sort", choices=["id", "length", "text"], help="default: id; by length, the longest first")
    sub.add_argument("--limit", type=int, metavar="K", help="show only the first K")
    sub.add_argument("--json", dest="as_json", action="store_true", help="print JSON")


def _add_morphs(commands: Any) -> None:
    sub = _command(
        commands, "morphs", "show the variety at each letter of some words, and their cuts", inputs=_REQUIRED
    )
    sub.add_argument("-w", "--words", metavar="WORD", nargs="+", action="extend", required=True)
    sub.add_argument("--fine", action="store_true", help="cut at the smallest morphs")


def _add_audit(commands: Any) -> None:
    sub = _command(
        commands,
        "audit",
        "measure what any tokenizer wastes on a text, and what fitting would save",
        vocabulary=_OURS_OR_ANY,
        inputs=_REQUIRED,
    )
    flags.add_against(sub, "measure these beside it, each given as VOCAB is")
    sub.add_argument("--token-budget", metavar="TOKENS", help="forecast the waste in a run of this length, such as 2B")
    flags.add_report(sub, width="that in a model's config.json, or 768")
    sub.add_argument("--no-fit", dest="fit", action="store_false", help="skip fitting a vocabulary to compare with")
    sub.add_argument("--overlap", action="store_true", help="also train on this text, and count the shared segments")
    sub.add_argument("--max-unused", type=values.percent, metavar="PERCENT", help="fail if more segments are unused")


def _add_compare(commands: Any) -> None:
    sub = _command(commands, "compare", "train ours and BPE on the same text, and score them", inputs=_OPTIONAL)
    flags.add_training(sub, "demo", "segments", "vocab-size", *flags.RECIPE, "heldout", "save")
    flags.add_against(
        sub, f"add any of portable,unigram,wordpiece,word,char,byte; a vocabulary file; or {_ANY_TOKENIZER}"
    )
    sub.add_argument("--gold", metavar="TSV", help="words with their morphemes, for boundary F1")
    sub.add_argument("-w", "--words", metavar="WORD", nargs="+", action="extend", help="show how these are cut")
    flags.add_trial(sub, budget_of="the first tokenizer")
    flags.add_report(sub)


def _add_sweep(commands: Any) -> None:
    sub = _command(commands, "sweep", "try several sizes and recommend one", inputs=_REQUIRED)
    flags.add_training(sub, *flags.RECIPE, "heldout", "save")
    sub.add_argument("--sizes", type=values.sizes, metavar="LIST", help="default: 1024,2048,4096,8192,16384,32768")
    flags.add_trial(sub, budget_of="the middle size")
    flags.add_report(sub)


def _add_inspect(commands: Any) -> None:
    sub = _command(commands, "inspect", "say what would be read, from a quick look", inputs=_REQUIRED)
    sub.add_argument("--json", dest="as_json", action="store_true", help="print JSON")


def _add_count(commands: Any) -> None:
    sub = _command(commands, "count", "count a corpus once, to train from later", inputs=_REQUIRED, output="COUNTS")
    flags.add_training(sub, "chat", "split", "digits")


def _add_pack(commands: Any) -> None:
    sub = _command(
        commands, "pack", "write token files for model training", vocabulary=_OURS, inputs=_REQUIRED, output="DIR"
    )
    sub.add_argument("--format", choices=["nanogpt", "llmc", "megatron"], required=True)
    sub.add_argument("--val", type=float, metavar="FRACTION", help="the share for validation; default: none")
    sub.add_argument(
        "--tokens",
        metavar="COUNT",
        help="write this many training tokens, such as 6M, shuffled and at a mix's weights; default: all the text once",
    )
    sub.add_argument("--shuffle", action="store_true", help="shuffle the training documents across the sources")
    sub.add_argument("--name", help="the start of llm.c's file names; default: data")
    sub.add_argument(
        "--shard-size", type=int, metavar="TOKENS", help="default: 100000000 for llmc; one file for megatron"
    )
    flags.add_allowed(sub)


def _add_export(commands: Any) -> None:
    sub = _command(commands, "export", "write a vocabulary as another tool's tokenizer", vocabulary=_OURS, output="DIR")
    sub.add_argument("--format", choices=["hf", "hf-js", "llmc", "tiktoken", "gguf", "nanochat"], required=True)


def _add_convert(commands: Any) -> None:
    sub = _command(commands, "convert", "turn a transformers model into one for llama.cpp and Ollama", output="DIR")
    sub.add_argument("model", metavar="MODEL", help="the model's folder, with its portable tokenizer")
    sub.add_argument("--llama-cpp", metavar="PATH", required=True, help="a checkout of llama.cpp, for its converter")
    sub.add_argument("--outtype", choices=["f32", "f16", "bf16", "q8_0"], help="of the weights; default: f32")


def _add_extend(commands: Any) -> None:
    sub = _command(
        commands,
        "extend",
        "add entries to a vocabulary, keeping every old id",
        vocabulary=_OURS,
        inputs=_OPTIONAL,
        output="NEW",
    )
    sub.add_argument("--add", type=int, metavar="K", help="add the K best segments for INPUT")
    sub.add_argument(
        "--token",
        dest="tokens",
        type=os.fsencode,
        action="append",
        metavar="TEXT",
        help="add TEXT, with and without a leading space",
    )
    flags.add_training(sub, "special", "chat")
    sub.add_argument("--old-text", action="append", metavar="PATH", help="report how much of this text is recut")


def _add_refit(commands: Any) -> None:
    summary = "swap a vocabulary's least useful segments for those that a text needs"
    sub = _command(commands, "refit", summary, vocabulary=_OURS, inputs=_REQUIRED, output="NEW")
    sub.add_argument("--replace", type=int, metavar="K", help="swap at most K; default: as many as help")


def _add_trim(commands: Any) -> None:
    summary = "drop what a text does not need from a vocabulary, or from a model"
    sub = _command(commands, "trim", summary, vocabulary=_OURS_OR_A_MODEL, inputs=_REQUIRED, output="OUT")
    sub.add_argument("--min-count", type=int, metavar="K", help="also drop entries that are needed fewer than K times")
    sub.add_argument("--vocab-size", type=int, metavar="V", help="keep just V entries, the most useful")
