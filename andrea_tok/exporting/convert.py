"""A whole `transformers` model for llama.cpp and Ollama, by way of llama.cpp's own converter."""

import json
import subprocess
import sys
from pathlib import Path

from ..errors import Error
from ..files import PathLike
from ..splitting.rules import LLAMA3
from ..text.byte_alphabet import LETTERS
from ..vocabulary.chat import CHAT_FORMATS
from ..vocabulary.entries import BOS_NAME, BYTES
from .folder import replacing
from .gguf import PRE_TOKENIZER
from .hugging_face import names_in, specials_in
from .marks import without_marks
from .record import MARK
from .unrecorded import WRONG_SHAPE

_RUNNER = Path(__file__).with_name("run_converter.py")
_TEMPLATES = Path(__file__).with_name("templates")
_MODEL = "model.gguf"
_MODELFILE = "Modelfile"
_LINES_SHOWN = 6  # the last of what a converter that failed has printed


def convert(
    model: PathLike, output: PathLike, llama_cpp: PathLike, *, outtype: str = "f32", overwrite: bool = False
) -> list[Path]:
    """Write model.gguf and Ollama's Modelfile for a `transformers` model, and return their paths.

    >>> convert("chat-model/", "served/", llama_cpp="llama.cpp/")

    Args:
        model: A folder with a saved model, and with its tokenizer as `export` wrote it.
        output: The folder to write in.
        llama_cpp: A checkout of llama.cpp, whose converter does the work.
        outtype: The type of the weights, as that converter names it.
        overwrite: Whether to replace files that are not as an earlier conversion left them.
    """
    specials = _special_tokens(Path(model))
    if not Path(llama_cpp, "convert_hf_to_gguf.py").is_file():
        raise Error(f"{llama_cpp} has no convert_hf_to_gguf.py: give a clone of github.com/ggml-org/llama.cpp")
    with replacing(output, [_MODEL, _MODELFILE], _MODELFILE, overwrite) as draft:
        _run_converter(Path(llama_cpp), Path(model), draft / _MODEL, outtype)
        (draft / _MODELFILE).write_bytes(_modelfile(specials).encode())
    return [Path(output, _MODEL), Path(output, _MODELFILE)]


def _run_converter(llama_cpp: Path, model: Path, outfile: Path, outtype: str) -> None:
    runner = [sys.executable, _RUNNER, llama_cpp.resolve(), PRE_TOKENIZER]
    arguments = [model.resolve(), "--outfile", outfile, "--outtype", outtype]
    done = subprocess.run(list(map(str, runner + arguments)), stderr=subprocess.PIPE)
    if done.returncode:
        last_lines = done.stderr.decode(errors="replace").splitlines()[-_LINES_SHOWN:]
        raise Error("llama.cpp's converter failed: " + " ".join(map(str.strip, last_lines)))


def _special_tokens(model: Path) -> set[str]:
    """Give the special tokens of the model's tokenizer, once it is clear that llama.cpp will give its ids."""
    path = model / "tokenizer.json"
    if not (path.is_file() and (model / "config.json").is_file()):
        raise Error(f"{model} lacks config.json or tokenizer.json: save both the model and its tokenizer there")
    not_ours = Error(f"{path} is not an export of andrea-tok: use llama.cpp's converter as it is")
    try:
        document = json.loads(path.read_bytes())
        specials = set(specials_in(document))
        names = names_in(document)
        is_portable = document["model"]["type"] == "BPE"
        has_llamas_rule = json.dumps(LLAMA3.pattern) in json.dumps(document["pre_tokenizer"])
        has_marks = without_marks(document) is not None
    except WRONG_SHAPE as error:
        raise not_ours from error
    if BOS_NAME not in specials or names[:BYTES] != list(LETTERS):
        raise not_ours
    if has_marks:
        raise Error(f"llama.cpp cannot give the ids of {path}, since it cannot write the marks of --split marked")
    if not (is_portable and has_llamas_rule):
        raise Error(f"llama.cpp cannot give the ids of {path}: only --method portable {LLAMA3.flags} runs there")
    return specials


def _modelfile(specials: set[str]) -> str:
    """Write out a Modelfile. It has the chat format as a Go template, for an Ollama that does not use the Jinja."""
    lines = [f"# written by {MARK}", f"FROM ./{_MODEL}"]
    for chat in CHAT_FORMATS.values():
        if specials >= set(chat.specials):
            template = (_TEMPLATES / f"{chat.name}.gotmpl").read_text("utf-8").strip()
            lines += [f'TEMPLATE """{template}"""', f'PARAMETER stop "{chat.eos}"']
            break
    return "\n".join(lines) + "\n"
