"""llama.cpp's converter, without its guesses at the tokenizer: `python run_converter.py CHECKOUT RULE ARGUMENTS...`.

It runs in a process of its own, and imports nothing of this package.
"""

import importlib
import sys
from typing import Any


def read_tokenizer_json(model: Any) -> None:
    """Read a model's tokenizer, in place of each architecture's own `set_vocab`.

    Those take a Llama of 49,152 entries for Granite, which has no BOS, and one of 32,016 for CodeLlama, in which id
    32,010 ends a reply. Some also insist on SentencePiece.
    """
    transformers = importlib.import_module("transformers")
    # The `transformers` 4 that the converter pins knows neither the class nor the settings that version 5 saves.
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(model.dir_model / "tokenizer.json"))
    transformers.AutoTokenizer.from_pretrained = lambda *_, **__: tokenizer
    model._set_vocab_gpt2()  # noqa: SLF001


def adapt(base: Any, rule: str) -> None:
    """Change each model as it is made, since architectures are imported on demand, and override each other."""
    initialise = base.__init__

    def adapted(model: Any, *arguments: Any, **options: Any) -> None:
        initialise(model, *arguments, **options)
        model.get_vocab_base_pre = lambda _: rule  # the converter knows rules by a hash, and refuses every new one
        model.set_vocab = lambda: read_tokenizer_json(model)

    base.__init__ = adapted


def main() -> None:
    checkout = sys.argv.pop(1)
    rule = sys.argv.pop(1)
    sys.path[0] = checkout  # in place of this folder, whose gguf.py would hide the library
    converter = importlib.import_module("convert_hf_to_gguf")
    adapt(converter.ModelBase, rule)
    converter.main()


if __name__ == "__main__":
    main()
