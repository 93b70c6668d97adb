"""A GGUF file that holds only the vocabulary, which llama.cpp can tokenize with."""

import tempfile
from pathlib import Path

from ..errors import require
from ..vocabulary.entries import Vocabulary
from ..vocabulary.runtimes import check_runs, exported_name
from .hugging_face import chat_template, merge_lines, token_names

# Of llama.cpp's names for Llama 3's rule with the whole-chunk lookup, the one that leaves spaces alone when it decodes.
PRE_TOKENIZER = "lfm2"
RECORD = ".andrea-tok-gguf"


def files(vocabulary: Vocabulary) -> dict[str, bytes]:
    check_runs(vocabulary, "llama.cpp")
    gguf = require("gguf", "export", "an export for llama.cpp")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tokenizer.gguf")
        writer = gguf.GGUFWriter(path, "llama")
        writer.add_name(exported_name(vocabulary))
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(PRE_TOKENIZER)
        writer.add_token_list(token_names(vocabulary))
        types = [gguf.TokenType.CONTROL if entry.name else gguf.TokenType.NORMAL for entry in vocabulary.entries]
        writer.add_token_types(types)
        writer.add_token_merges(merge_lines(vocabulary))
        writer.add_bos_token_id(vocabulary.bos_id)
        writer.add_add_bos_token(True)
        writer.add_eos_token_id(vocabulary.specials[vocabulary.eos_name])
        if vocabulary.pad_name:
            writer.add_pad_token_id(vocabulary.specials[vocabulary.pad_name])
        if vocabulary.chat:
            writer.add_chat_template(chat_template(vocabulary.chat))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.close()
        return {path.name: path.read_bytes()}
