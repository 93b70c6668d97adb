"""The commands and their flags. Nothing heavy is imported here, so `--help` is instant.

A flag that is not given is left out of the arguments: the defaults live in the Python functions.
"""

import argparse
import os
from typing import Any, NoReturn

from ..version import __version__
from . import values

_INPUT_FORMATS = ("text", "jsonl", "json", "csv", "parquet", "arrow", "table")
_METHODS = ("guided", "portable", "classic")
_SPLIT_HELP = "the split rule; default: andrea, or llama3 for portable; marked gives every word one form"
_RECIPE = ("method", "split", "morphology", "chat", "digits", "special", "min-count")  # all that train take these
_ANY_TOKENIZER = "a tokenizer.json, a model's folder or a name on the Hugging Face hub"
_OTHER_VOCABULARIES = {
    "audit": _ANY_TOKENIZER,
    "vocab": _ANY_TOKENIZER,
    "trim": "a Hugging Face model with a byte-level BPE, by its folder or hub name",
}
_INPUT_HELP = "files, folders, globs, URLs, - for standard input, a mix (.toml), counts files or word-count tables"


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

    def command(name: str, summary: str, *, vocabulary: bool = False, inputs: str = "", output: str = "") -> Any:
        sub = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if vocabulary:
            others = f"; or {_OTHER_VOCABULARIES[name]}" if name in _OTHER_VOCABULARIES else ""
            sub.add_argument(
                "vocabulary", metavar="VOCAB", help=f"a file, or a shipped one such as andrea-8449-v2{others}"
            )
        if inputs:
            sub.add_argument("inputs", metavar="INPUT", nargs=inputs, help=_INPUT_HELP)
            _add_reading(sub, is_job=name != "inspect")
        if output:
            sub.add_argument("-o", "--output", metavar=output, required=name != "train", help="where to write")
            _add_overwrite(sub)
        sub.add_argument("-q", "--quiet", action="store_true", help="show no progress")
        return sub

    sub = command("train", "train a vocabulary of 256 + N + 1 entries", inputs="*", output="VOCAB")
    _add_training(sub, "demo", "segments", "vocab-size", *_RECIPE)

    sub = command("encode", "print the ids of a file's exact bytes", vocabulary=True)
    sub.add_argument("file", metavar="FILE", nargs="?", help="default: standard input")
    sub.add_argument("--bos", action="store_true", help="start with BOS")
    _add_allowed(sub)
    sub.add_argument("--dropout", type=float, metavar="P", help="cut by lot, for this share more tokens")
    sub.add_argument(
        "--dropout-at", choices=["morphemes", "anywhere"], help="default: morphemes; anywhere trains a better model"
    )
    sub.add_argument("--seed", type=int, help="for --dropout; default: a new one each time")
    sub.add_argument("--threads", type=int, metavar="T", help="default: all cores")

    sub = command("decode", "print the exact bytes of some ids", vocabulary=True)
    sub.add_argument("file", metavar="FILE", nargs="?", help="ids between spaces or commas; default: standard input")
    sub.add_argument("--skip-invalid", action="store_true", help="pass over ids that do not exist")
    sub.add_argument("--show-special", action="store_true", help="print the names of special tokens")

    sub = command("show", "show a text in pieces, with their ids", vocabulary=True)
    sub.add_argument("text", metavar="TEXT")

    sub = command("vocab", "list and search the entries of a tokenizer", vocabulary=True)
    sub.add_argument("-s", "--search", metavar="TEXT", help="only those that hold TEXT, in any case")
    sub.add_argument("--regex", metavar="PATTERN", help="only those in which PATTERN is found")
    sub.add_argument("--kind", choices=["byte", "segment", "special"])
    sub.add_argument("--ids", type=values.ids, action="extend", metavar="LIST", help="such as 300,1000-1020")
    sub.add_argument("--sort", choices=["id", "length", "text"], help="default: id; by length, the longest first")
    sub.add_argument("--limit", type=int, metavar="K", help="show only the first K")
    sub.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    sub = command("morphs", "show the variety at each letter of some words, and their cuts", inputs="+")
    sub.add_argument("-w", "--words", metavar="WORD", nargs="+", action="extend", required=True)
    sub.add_argument("--fine", action="store_true", help="cut at the smallest morphs")

    sub = command(
        "audit", "measure what any tokenizer wastes on a text, and what fitting would save", vocabulary=True, inputs="+"
    )
    _add_against(sub, "measure these beside it, each given as VOCAB is")
    sub.add_argument("--token-budget", metavar="TOKENS", help="forecast the waste in a run of this length, such as 2B")
    _add_report(sub, width="that in a model's config.json, or 768")
    sub.add_argument("--no-fit", dest="fit", action="store_false", help="skip fitting a vocabulary to compare with")
    sub.add_argument("--overlap", action="store_true", help="also train on this text, and count the shared segments")
    sub.add_argument("--max-unused", type=values.percent, metavar="PERCENT", help="fail if more segments are unused")

    sub = command("compare", "train ours and BPE on the same text, and score them", inputs="*")
    _add_training(sub, "demo", "segments", "vocab-size", *_RECIPE, "heldout", "save")
    _add_against(sub, f"add any of portable,unigram,wordpiece,word,char,byte; a vocabulary file; or {_ANY_TOKENIZER}")
    sub.add_argument("--gold", metavar="TSV", help="words with their morphemes, for boundary F1")
    sub.add_argument("-w", "--words", metavar="WORD", nargs="+", action="extend", help="show how these are cut")
    _add_trial(sub, budget_of="the first tokenizer")
    _add_report(sub)

    sub = command("sweep", "try several sizes and recommend one", inputs="+")
    _add_training(sub, *_RECIPE, "heldout", "save")
    sub.add_argument("--sizes", type=values.sizes, metavar="LIST", help="default: 1024,2048,4096,8192,16384,32768")
    _add_trial(sub, budget_of="the middle size")
    _add_report(sub)

    sub = command("inspect", "say what would be read, from a quick look", inputs="+")
    sub.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    sub = command("count", "count a corpus once, to train from later", inputs="+", output="COUNTS")
    _add_training(sub, "chat", "split", "digits")

    sub = command("pack", "write token files for model training", vocabulary=True, inputs="+", output="DIR")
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
    _add_allowed(sub)

    sub = command("export", "write a vocabulary as another tool's tokenizer", vocabulary=True, output="DIR")
    sub.add_argument("--format", choices=["hf", "hf-js", "llmc", "tiktoken", "gguf", "nanochat"], required=True)

    sub = command("convert", "turn a transformers model into one for llama.cpp and Ollama", output="DIR")
    sub.add_argument("model", metavar="MODEL", help="the model's folder, with its portable tokenizer")
    sub.add_argument("--llama-cpp", metavar="PATH", required=True, help="a checkout of llama.cpp, for its converter")
    sub.add_argument("--outtype", choices=["f32", "f16", "bf16", "q8_0"], help="of the weights; default: f32")

    sub = command(
        "extend", "add entries to a vocabulary, keeping every old id", vocabulary=True, inputs="*", output="NEW"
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
    _add_training(sub, "special", "chat")
    sub.add_argument("--old-text", action="append", metavar="PATH", help="report how much of this text is recut")

    summary = "swap a vocabulary's least useful segments for those that a text needs"
    sub = command("refit", summary, vocabulary=True, inputs="+", output="NEW")
    sub.add_argument("--replace", type=int, metavar="K", help="swap at most K; default: as many as help")

    summary = "drop what a text does not need from a vocabulary, or from a model"
    sub = command("trim", summary, vocabulary=True, inputs="+", output="OUT")
    sub.add_argument("--min-count", type=int, metavar="K", help="also drop entries that are needed fewer than K times")
    sub.add_argument("--vocab-size", type=int, metavar="V", help="keep just V entries, the most useful")
    return parser


def _add_against(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument("--against", type=values.tokenizers, action="extend", metavar="NAMES", help=help)


def _add_allowed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-special", dest="allowed_special", action="append", metavar="NAME",
        help="take NAME in the text for that special token; or all",
    )  # fmt: skip


def _add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is not our own earlier output")


def _add_reading(parser: argparse.ArgumentParser, is_job: bool) -> None:
    add = parser.add_argument_group("reading INPUT").add_argument
    add("--input-format", choices=_INPUT_FORMATS, help="default: by each file's name and first bytes")
    add("--field", action="append", help="a field or column of text, such as body or translation.en; can be repeated")
    add("--separator", type=values.unescaped, metavar="TEXT", help=r"ends a document; \n, \r and \xHH work")
    add("--encoding", help="decode files with this codec; default: take the bytes as they are")
    add("--skip-bad-records", action="store_true", help="pass over records that cannot be read, and count them")
    add("--exclude", action="append", metavar="PATH", help="leave out this file, folder, name or glob")
    add("--max-memory", metavar="SIZE", help="default: 2GB")
    if not is_job:
        return
    add("--sample", metavar="SIZE", help="read about this much (such as 200MB), spread over all the text")
    add("--seed", type=int, help="for samples and splits; default: 0")
    add("--threads", type=int, metavar="T", help="default: all cores")
    add("--scheduler", metavar="ADDRESS", help="read on the workers of this Dask scheduler")


def _add_training(parser: argparse.ArgumentParser, *names: str) -> None:
    flags: dict[str, dict[str, Any]] = {
        "demo": {"action": "store_true", "help": "for INPUT, use text that comes with Python"},
        "segments": {"type": int, "metavar": "N", "help": "default: 8192"},
        "vocab-size": {"type": int, "metavar": "V", "help": "the total number of entries, in place of -n"},
        "min-count": {"type": int, "metavar": "K", "help": "ignore words that occur fewer than K times"},
        "method": {"choices": _METHODS, "help": "default: guided; portable also runs in llama.cpp and tiktoken"},
        "split": {"choices": ["andrea", "llama3", "marked"], "help": _SPLIT_HELP},
        "morphology": {"type": float, "metavar": "M", "help": "above 1, trade compression for morphemes; default: 1"},
        "chat": {"choices": ["chatml", "nanochat"], "help": "add this chat format, and read conversations in it"},
        "digits": {"type": int, "metavar": "D", "help": "the most digits in a number token; default: 3"},
        "special": {"dest": "specials", "action": "append", "metavar": "NAME", "help": "add a special token"},
        "heldout": {"action": "append", "metavar": "PATH", "help": "measure on this; default: a tenth of INPUT"},
        "save": {"metavar": "DIR", "help": "keep each tokenizer that is trained in this folder"},
    }
    for name in names:
        parser.add_argument(*(["-n"] if name == "segments" else []), f"--{name}", **flags[name])


def _add_trial(parser: argparse.ArgumentParser, budget_of: str) -> None:
    add = parser.add_argument_group("a trial with models").add_argument
    add("--model-loss", action="store_true", help="train a small GPT through each tokenizer; it needs PyTorch")
    add("--layers", type=int, metavar="L", help="of the model; default: d_model / 64")
    add("--train-tokens", metavar="COUNT", help=f"for {budget_of}; the others get as much compute; default: 400k")
    add("--seeds", type=int, metavar="S", help="how many models to train through each; default: 3")


def _add_report(parser: argparse.ArgumentParser, width: str = "768, or 128 with --model-loss") -> None:
    _add_overwrite(parser)
    add = parser.add_argument_group("the report").add_argument
    add("--json", dest="as_json", action="store_true", help="print JSON, not tables")
    add("--html", metavar="FILE", help="also write a page")
    add("--d-model", type=int, metavar="D", help=f"the model's width; default: {width}")
    add("--untied", dest="tied", action="store_false", help="the model has a separate output matrix")
    add("--rare", dest="rare_below", type=int, metavar="K", help="a segment is rare under K uses; default: 10")
