"""Chat vocabularies, `encode_chat`, and the template beside it."""

import json
import pickle
import re

import naive
import pytest
from hypothesis import given
from hypothesis import strategies as st
from texts import awkward_bytes, by_hand, json_lines, said, shown, written

import andrea_tok
from andrea_tok import Error

CALL = {"id": "1", "type": "function", "function": {"name": "add", "arguments": {"a": "é"}}}
TOOLS = [{"type": "function", "function": {"name": "add"}}]
WITH_TOOLS = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Add"}, {"type": "text", "text": "up."}]},
    {"role": "assistant", "content": None, "reasoning_content": "Hm.", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "name": "add", "content": "2"},
    {"role": "assistant", "content": "Two."},
]
WITH_PYTHON = [
    {"role": "system", "content": "Be brief."},
    *said(
        "Add.",
        [{"type": kind, "text": text} for kind, text in zip(("text", "python", "python_output"), "a12", strict=True)],
    ),
]
any_text = st.text(max_size=20) | awkward_bytes.map(lambda data: data.decode("utf-8", "ignore")[:80])


def test_chatml_by_hand(chat_toks):
    assert shown(chat_toks["chatml"], WITH_TOOLS, tools=TOOLS, add_generation_prompt=True) == (
        "<|bos|><|im_start|>system\nBe brief.\n\nYou can call these tools:\n<tools>\n"
        '{"type": "function", "function": {"name": "add"}}\n</tools><|im_end|>\n'
        "<|im_start|>user\nAdd\nup.<|im_end|>\n"
        '<|im_start|>assistant\n«<think>\nHm.\n</think>\n\n<tool_call>\n{"name": "add", "arguments": {"a": "é"}}\n'
        "</tool_call><|im_end|>»\n<|im_start|>tool\n2<|im_end|>\n"
        "<|im_start|>assistant\n«Two.<|im_end|>»\n<|im_start|>assistant\n"
    )


def test_nanochat_by_hand(chat_toks):
    assert shown(chat_toks["nanochat"], WITH_PYTHON, add_generation_prompt=True) == (
        "<|bos|><|user_start|>Be brief.\n\nAdd.<|user_end|><|assistant_start|>«a<|python_start|>1<|python_end|>»"
        "<|output_start|>2<|output_end|>«<|assistant_end|>»<|assistant_start|>"
    )


@given(st.lists(any_text | st.sampled_from(["<|im_end|>", "\nA", "\udcff"]), min_size=1, max_size=4))
def test_encode_chat_equals_the_slow_one(chat_toks, turns):
    tok = chat_toks["chatml"]
    expected = naive.chatml(
        said(*turns), lambda text: [(i, tok.token_lengths[i]) for i in tok.encode(text)], tok.special_tokens
    )
    assert tok.encode_chat(said(*turns)) == expected and expected[0].count(tok.eos_id) == len(turns)


@pytest.mark.parametrize(
    "form",
    [
        {"messages": said("Add.\n\n1", "2"), "id": 7},
        {"conversations": [{"from": "human", "value": "Add.\n\n1"}, {"from": "gpt", "value": "2"}]},
        {"prompt": "Add.\n\n1", "completion": "2"},
        {"prompt": said("Add.\n\n1"), "completion": said("", "2")[1:]},
        {"instruction": "Add.", "input": "1", "output": "2"},
        [
            {"role": "User", "content": ["Add.\n\n1"], "name": None},
            {"role": "assistant", "content": "2", "tool_calls": []},
        ],
    ],
)
def test_every_form_of_a_conversation(chat_toks, form):
    assert chat_toks["chatml"].encode_chat(form) == chat_toks["chatml"].encode_chat(said("Add.\n\n1", "2"))


def test_tools_in_other_forms(chat_toks):
    use, result = {"type": "tool_use", "name": "add", "input": {"a": "é"}}, {"type": "tool_result", "content": "2"}
    parts = [*WITH_TOOLS[:2], *said("", [{"type": "thinking", "thinking": "Hm."}, use], [result], "Two.")[1:]]
    assert shown(chat_toks["chatml"], parts) == shown(chat_toks["chatml"], WITH_TOOLS)
    turns = [
        ("human", "Add\nup."),
        ("function_call", json.dumps(CALL["function"])),
        ("observation", "2"),
        ("gpt", "Two."),
    ]
    record = {
        "conversations": [{"from": a, "value": b} for a, b in turns],
        "system": "Be brief.",
        "tools": json.dumps(TOOLS),
    }
    expected = shown(chat_toks["chatml"], WITH_TOOLS, tools=TOOLS)
    assert shown(chat_toks["chatml"], record) == expected.replace("<think>\nHm.\n</think>\n\n", "")


@pytest.mark.parametrize(
    ("name", "conversation", "message"),
    [
        ("chatml", said([{"type": "image_url", "image_url": "x"}]), "a part of type 'image_url'"),
        ("chatml", [{"role": "narrator", "content": "x"}], "message 0 has the role 'narrator'"),
        ("chatml", [{"role": "user", "content": "x", "name": "A"}], "the key 'name'"),
        ("chatml", [{"role": "user", "content": "x", "tool_calls": [CALL]}], "only the assistant"),
        ("chatml", said("x", None), "message 1 has no content"),
        ("chatml", ["x"], "no role"),
        ("chatml", [], "no messages"),
        ("chatml", "x", "list of messages"),
        ("chatml", {"text": "x"}, r"its fields are \['text'\]"),
        ("chatml", WITH_PYTHON, "Python part"),
        ("nanochat", WITH_TOOLS, "no place for reasoning"),
        ("nanochat", [*said("a", "b"), *WITH_PYTHON], "system message comes first"),
    ],
)
def test_what_cannot_be_represented_is_named(chat_toks, name, conversation, message):
    with pytest.raises(Error, match=message):
        chat_toks[name].encode_chat(conversation)


def test_the_layout_and_the_file(documents, tok, tmp_path, cli, books):
    def stored(**options):
        andrea_tok.train_from_iterator(documents, **options).save(tmp_path / "v.json")
        return andrea_tok.load(tmp_path / "v.json"), json.loads((tmp_path / "v.json").read_bytes())["version"]

    chat, version = stored(vocab_size=512, chat="chatml", specials=["<|a|>", "<|pad|>"])
    assert list(chat.special_tokens) == ["<|bos|>", "<|im_start|>", "<|im_end|>", "<|pad|>", "<|a|>"]
    assert (len(chat), chat.bos_id, chat.eos_id, chat.pad_id, version) == (512, 507, 509, 510, 2)
    assert pickle.loads(pickle.dumps(chat)).encode_chat(said("a")) == chat.encode_chat(said("a"))
    plain, version = stored(segments=300, specials="<|a|>", digits=3)
    assert (len(plain), plain.eos_id, plain.pad_id, version) == (558, 556, None, 1)
    for call, message in [
        (lambda: stored(segments=5, vocab_size=512), "not both"),
        (lambda: stored(vocab_size=260, chat="chatml"), "from 261"),
        (lambda: stored(chat="llama"), "chatml or nanochat"),
        (lambda: stored(specials=["<|bos|>"]), "already has"),
        (lambda: stored(digits=0), "digits"),
        (lambda: andrea_tok.extend(chat, chat="nanochat"), "already has the chat format chatml"),
        (lambda: tok.encode_chat(said("a")), "--chat"),
    ]:
        with pytest.raises(Error, match=message):
            call()
    out = cli(
        "train", books, "-o", tmp_path / "v.json", "--vocab-size", 400, "--chat", "nanochat", "--special", "<|a|>"
    )[1]
    assert b"400 = 256 bytes + 134 segments + BOS + 9 special" in out and b"<|assistant_end|> is id 394, the EOS" in out
    assert "not both" in cli("train", books, "-o", tmp_path / "v.json", "--vocab-size", 8449, "-n", 8192)[2]


def test_extending_keeps_tokens_that_are_there(tok):
    half = andrea_tok.extend(tok, specials=["<|im_end|>", "<|pad|>", "<|im_start|>"]).tokenizer
    whole = andrea_tok.extend(half, chat="chatml").tokenizer
    assert whole.get_vocab() == half.get_vocab() and whole.fingerprint != half.fingerprint
    assert whole.encode_chat(said(""))[0][:2] == [556, 559] and whole.eos_id == 557


def test_training_sees_conversations_as_the_model_will(tmp_path):
    path = written(tmp_path / "c.jsonl", json_lines([said("Well?", "Yes.")] * 40, "messages"))
    tok = andrea_tok.train(path, 4, chat="chatml")
    assert sorted(map(tok.token_bytes, range(256, 260))) == [b"Well", b"Yes", b"assistant", b"user"]  # and no "?\n"
    andrea_tok.count(path, tmp_path / "counts", chat="chatml")
    assert andrea_tok.train(tmp_path / "counts", 4, chat="chatml").fingerprint == tok.fingerprint
    report, ids = andrea_tok.audit(tok, path), tok.encode_chat(said("Well?", "Yes."))[0]
    assert (report.tokens, report.unused_segments, report.text["documents"]) == (40 * (len(ids) - 5), 0, 40)


def test_another_tools_tokenizer_gets_each_message_apart(tmp_path):
    tok = andrea_tok.extend(by_hand("?\n", ".\n"), chat="chatml").tokenizer
    path = written(tmp_path / "c.jsonl", json_lines([said("Well?", "Yes.")], "messages"))
    exported = andrea_tok.export(tok, tmp_path / "hf")[0]
    report = andrea_tok.audit(tok, path, against=exported, fit=False)
    assert report.against[str(exported)].unused_ids == report.unused_ids == [256, 257]


@pytest.mark.parametrize("digits", [1, 2, 5])
def test_digits(tmp_path, digits):
    from transformers import AutoTokenizer

    text = written(tmp_path / "text", "in 1234567 or 89 " * 50)
    andrea_tok.train(text, {1: 3, 2: 7, 5: 6}[digits], digits=digits).save(tmp_path / "v.json")
    tok = andrea_tok.load(tmp_path / "v.json")
    assert [tok.decode([token]) for token in tok.encode("1234567")] == re.findall(f".{{1,{digits}}}", "1234567")
    andrea_tok.export(tok, tmp_path / "hf")
    assert AutoTokenizer.from_pretrained(tmp_path / "hf")("912345678").input_ids == tok.encode("912345678", bos=True)
    andrea_tok.count(text, tmp_path / "counts", digits=digits)
    assert andrea_tok.audit(tok, tmp_path / "counts").tokens == len(tok.encode(text.read_text()))
    with pytest.raises(Error, match=f"counted with .*--digits {digits}, and this job needs .*--digits 3"):
        andrea_tok.train(tmp_path / "counts", 1)


def test_special_tokens_in_text_and_back(chat_toks, cli, tmp_path):
    tok, text = chat_toks["chatml"], "<|im_start|>a<|im_end|><|im_end|>"
    assert not set(tok.encode(text)) & set(tok.special_tokens.values())
    assert tok.encode(text, allowed_special={"<|im_end|>"}) == [*tok.encode("<|im_start|>a"), 558, 558]
    ids, spans = tok.encode_with_offsets(text, True, allowed_special="all")
    assert (ids, spans) == ([556, 557, 97, 558, 558], [(0, 0), (0, 12), (12, 13), (13, 23), (23, 33)])
    assert [row.tolist() for row in tok.encode_batch(["", text, "b"], True, allowed_special="all")] == [
        [556],
        ids,
        [556, 98],
    ]
    stream = tok.stream_decoder(skip_special_tokens=False)
    assert (tok.decode(ids), "".join(map(stream.decode, ids))) == ("a", f"<|bos|>{text}")
    with pytest.raises(Error, match="not a special token"):
        tok.encode(text, allowed_special={"<|end|>"})
    tok.save(tmp_path / "v.json")
    printed = cli("encode", tmp_path / "v.json", "--allow-special", "all", stdin=text.encode())[1]
    assert (
        printed == b"557 97 558 558\n"
        and cli("decode", tmp_path / "v.json", "--show-special", stdin=printed)[1] == text.encode()
    )


def test_looking_tokens_up():
    tok = by_hand(" čaj", b"\xe4\xb8")
    vocab = tok.get_vocab()
    assert list(map(tok.token_to_id, vocab)) == list(vocab.values()) == list(range(len(tok)))
    assert list(vocab)[255:] == ["<0xFF>", " čaj", "<0xE4><0xB8>", "<|bos|>"]
    assert [tok.token_to_id(token) for token in (b"\xe4\xb8", b"a", "absent", b"")] == [257, 97, None, None]


@pytest.fixture(scope="module")
def exported(chat_toks, tmp_path_factory):
    from transformers import AutoTokenizer

    folders = {name: andrea_tok.export(tok, tmp_path_factory.mktemp(name))[0].parent for name, tok in chat_toks.items()}
    return {name: AutoTokenizer.from_pretrained(folder) for name, folder in folders.items()}


def templated(theirs, conversation, **options):
    out = theirs.apply_chat_template(conversation, return_assistant_tokens_mask=True, **options)
    return out["input_ids"], out["assistant_masks"]


@pytest.mark.parametrize("name", ["chatml", "nanochat"])
@given(st.lists(any_text | st.sampled_from(["\nA", "\n\n", ""]), min_size=1, max_size=4), st.booleans())
def test_the_template_gives_our_ids_and_mask(chat_toks, exported, name, turns, is_prompt):
    options = {"add_generation_prompt": is_prompt}
    assert templated(exported[name], said(*turns), **options) == chat_toks[name].encode_chat(said(*turns), **options)


def test_the_template_with_tools_parts_and_weights(chat_toks, exported):
    unweighted = [*said("a"), {"role": "assistant", "content": "b", "weight": 0}, {"from": "human", "value": "c"}]
    calls = [*said("a"), {"role": "assistant", "content": "b", "tool_calls": [CALL, {"name": "f", "arguments": "{ }"}]}]
    for name, conversation, tools in [
        *(("chatml", messages, tools) for messages in (WITH_TOOLS, WITH_TOOLS[1:], calls) for tools in (None, TOOLS)),
        *((name, unweighted, None) for name in chat_toks),
        ("nanochat", WITH_PYTHON, None),
    ]:
        assert templated(exported[name], conversation, tools=tools) == chat_toks[name].encode_chat(
            conversation, tools=tools
        )
    for name, conversation in (
        ("chatml", WITH_PYTHON),
        ("nanochat", WITH_TOOLS),
        ("chatml", [{"role": "x", "content": ""}]),
    ):
        with pytest.raises(Exception, match=r"only text parts|has no"):
            templated(exported[name], conversation)


def test_what_transformers_finds(tok, chat_toks, exported, tmp_path):
    from transformers import GenerationConfig

    for name, ours in chat_toks.items():
        andrea_tok.export(ours, tmp_path)
        for theirs in (exported[name], GenerationConfig.from_pretrained(tmp_path)):
            ids = theirs.bos_token_id, theirs.eos_token_id, theirs.pad_token_id
            assert ids == (ours.bos_id, ours.eos_id, ours.pad_id) and len(set(ids)) == 3
    assert set(andrea_tok.export(tok, tmp_path)) == set(tmp_path.iterdir())  # no stale template is left
