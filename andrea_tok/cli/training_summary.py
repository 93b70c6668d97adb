"""What `train` prints about the vocabulary that it made."""

from ..splitting.rules import LLAMA3
from ..tokenizer import Tokenizer, as_codec
from ..vocabulary.entries import BYTES
from ..vocabulary.runtimes import where_it_runs, why_it_cannot_run
from .display import line, text_read


def print_training_summary(tokenizer: Tokenizer) -> None:
    summary = tokenizer.training
    text_read(summary)
    line(f"distinct words   {summary['distinct_chunks']:,}, counting numbers and punctuation")
    if summary["threshold"]:
        thinned = f"those under a threshold of {summary['threshold']:g} occurrences were thinned"
        line(f"                 {summary['kept_chunks']:,} kept: {thinned}")
    _print_entries(tokenizer)
    line(f"bytes per token  {summary['bytes_per_token']:.3f} on the training text")
    _print_runtimes(tokenizer)


def _print_entries(tokenizer: Tokenizer) -> None:
    specials = {name: token for name, token in tokenizer.special_tokens.items() if token != tokenizer.bos_id}
    parts = f"{BYTES} bytes + {tokenizer.bos_id - BYTES} segments + BOS"
    if specials:
        parts += f" + {len(specials)} special"
    line(f"entries          {tokenizer.vocab_size} = {parts}")
    for name, token in specials.items():
        role = ", the EOS" if token == tokenizer.eos_id else ""
        line(f"                 {name} is id {token}{role}")


def _print_runtimes(tokenizer: Tokenizer) -> None:
    vocabulary = as_codec(tokenizer).vocabulary
    line(f"runs in          {', '.join(where_it_runs(vocabulary))}")
    if not why_it_cannot_run(vocabulary, "llama.cpp"):
        return
    flags = "--method portable"
    if vocabulary.is_portable or vocabulary.rule.is_marked:  # then the split rule is in the way
        flags += f" {LLAMA3.flags}"
    line(f"                 not in llama.cpp or Ollama: {flags} does")
