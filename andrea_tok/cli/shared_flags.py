"""The flags that several commands share."""

import argparse
from typing import Any

from . import values

RECIPE = ("method", "split", "morphology", "chat", "digits", "special", "min-count")  # for every command that trains
_INPUT_FORMATS = ("text", "jsonl", "json", "csv", "parquet", "arrow", "table")
_METHODS = ("guided", "portable", "classic")
_SPLIT_HELP = "the split rule; default: andrea, or llama3 for portable; marked gives every word one form"


def add_against(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument("--against", type=values.tokenizers, action="extend", metavar="NAMES", help=help)


def add_allowed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-special",
        dest="allowed_special",
        action="append",
        metavar="NAME",
        help="take NAME in the text for that special token; or all",
    )


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is not our own earlier output")


def add_reading(parser: argparse.ArgumentParser, *, is_quick_look: bool) -> None:
    """The flags of every command that reads a corpus. A quick look takes none for samples, threads or clusters."""
    add = parser.add_argument_group("reading INPUT").add_argument
    add("--input-format", choices=_INPUT_FORMATS, help="default: by each file's name and first bytes")
    add("--field", action="append", help="a field or column of text, such as body or translation.en; can be repeated")
    add("--separator", type=values.unescaped, metavar="TEXT", help=r"ends a document; \n, \r and \xHH work")
    add("--encoding", help="decode files with this codec; default: take the bytes as they are")
    add("--skip-bad-records", action="store_true", help="pass over records that cannot be read, and count them")
    add("--exclude", action="append", metavar="PATH", help="leave out this file, folder, name or glob")
    add("--max-memory", metavar="SIZE", help="default: 2GB")
    if is_quick_look:
        return
    add("--sample", metavar="SIZE", help="read about this much (such as 200MB), spread over all the text")
    add("--seed", type=int, help="for samples and splits; default: 0")
    add("--threads", type=int, metavar="T", help="default: all cores")
    add("--scheduler", metavar="ADDRESS", help="read on the workers of this Dask scheduler")


def add_training(parser: argparse.ArgumentParser, *names: str) -> None:
    """Add those of the training flags that are named."""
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
        short_form = ["-n"] if name == "segments" else []
        parser.add_argument(*short_form, f"--{name}", **flags[name])


def add_trial(parser: argparse.ArgumentParser, budget_of: str) -> None:
    add = parser.add_argument_group("a trial with models").add_argument
    add("--model-loss", action="store_true", help="train a small GPT through each tokenizer; it needs PyTorch")
    add("--layers", type=int, metavar="L", help="of the model; default: d_model / 64")
    add("--train-tokens", metavar="COUNT", help=f"for {budget_of}; the others get as much compute; default: 400k")
    add("--seeds", type=int, metavar="S", help="how many models to train through each; default: 3")


def add_report(parser: argparse.ArgumentParser, width: str = "768, or 128 with --model-loss") -> None:
    add_overwrite(parser)
    add = parser.add_argument_group("the report").add_argument
    add("--json", dest="as_json", action="store_true", help="print JSON, not tables")
    add("--html", metavar="FILE", help="also write a page")
    add("--d-model", type=int, metavar="D", help=f"the model's width; default: {width}")
    add("--untied", dest="tied", action="store_false", help="the model has a separate output matrix")
    add("--rare", dest="rare_below", type=int, metavar="K", help="a segment is rare under K uses; default: 10")
