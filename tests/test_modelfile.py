"""The Modelfile's template against `encode_chat`, with no Ollama. test_convert.py tries it in the real one."""

import re

import jinja2
import pytest
from texts import ranked, said, written

import andrea_tok

CONVERTER_THAT_WRITES_AN_EMPTY_MODEL = """
import sys
class ModelBase: ...
def main():
    open(sys.argv[sys.argv.index("--outfile") + 1], "w").close()
"""
CONVERSATIONS = [
    said("She walked on."),
    said("Hi", "Hello", "More?"),
    [{"role": "system", "content": "Be brief."}, *said("it's 12345 ", "\n\n  walked\n", "Žluťoučký 🦉")],
]
# All that our templates use of Go's language, in Jinja's. Any other action fails the test.
ACTIONS = {
    r"range \.Messages": "{% for message in messages %}",
    r'if eq \.Role (".*")': r"{% if message.role == \1 %}",
    r'else if eq \.Role (".*")': r"{% elif message.role == \1 %}",
    r"else": "{% else %}",
    r"\.Role": "{{ message.role }}",
    r"\.Content": "{{ message.content }}",
    r'""': "",
    r"\$(\w+)": r"{{ variables.\1 }}",
    r'\$(\w+) :?= (".*")': r"{% set variables.\1 = \2 %}",
    r'\$(\w+) = printf (".*") \.Content': r"{% set variables.\1 = \2 % message.content %}",
}


def as_jinja(go_template):
    open_blocks = []

    def translate(found):
        action = found["action"]
        if action == "end":
            return open_blocks.pop()
        if action.startswith("range "):
            open_blocks.append("{% endfor %}")
        elif action.startswith("if "):
            open_blocks.append("{% endif %}")
        (pattern,) = [pattern for pattern in ACTIONS if re.fullmatch(pattern, action)]
        return re.fullmatch(pattern, action).expand(ACTIONS[pattern])

    trimmed = re.sub(r"\s*\{\{- ", "{{ ", go_template)  # the dash removes the white space before it
    return jinja2.Template(re.sub(r"\{\{ (?P<action>.*?) \}\}", translate, trimmed), keep_trailing_newline=True)


def modelfile_of(tok, folder):
    andrea_tok.export(tok, folder)
    written(folder / "config.json", "{}")
    written(folder / "convert_hf_to_gguf.py", CONVERTER_THAT_WRITES_AN_EMPTY_MODEL)
    _, modelfile = andrea_tok.convert(folder, folder / "served", llama_cpp=folder)
    return modelfile.read_text("utf-8")


@pytest.mark.parametrize("chat", ["chatml", "nanochat"])
def test_the_template_gives_our_ids_and_a_reply_stops_at_eos(chat, tmp_path):
    tok = andrea_tok.extend(ranked("ab"), chat=chat).tokenizer
    modelfile = modelfile_of(tok, tmp_path)
    (go_template,) = re.findall(r'^TEMPLATE """(.*)"""$', modelfile, re.DOTALL | re.MULTILINE)
    for messages in CONVERSATIONS:
        prompt = as_jinja(go_template).render(messages=messages, variables=jinja2.utils.Namespace())
        ids, _ = tok.encode_chat(messages, add_generation_prompt=True)
        assert tok.encode(prompt, bos=True, allowed_special="all") == ids
    (stop,) = re.findall(r'^PARAMETER stop "(.*)"$', modelfile, re.MULTILINE)
    assert tok.special_tokens[stop] == tok.eos_id


def test_a_model_whose_split_rule_llama_cpp_lacks_is_refused(documents, tmp_path):
    tok = andrea_tok.train_from_iterator(documents[:1], 20, "portable", split="andrea")
    with pytest.raises(andrea_tok.Error, match=r"llama\.cpp cannot give the ids"):
        modelfile_of(tok, tmp_path)
