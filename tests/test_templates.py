"""The exported Jinja against `encode_chat`, on messages of every shape that we accept."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers import nanogpt
from texts import said

import andrea_tok
from andrea_tok import Error, InputWarning

pytestmark = pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
TAGS = ["<think>", "</think>", "<tool_call>", "</tool_call>", "<tools>"]
texts = st.sampled_from(["", "a", "\nthe", " wa", "Wa", " Č", "lked é", "\n\n"])
data = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "type"]), inner, max_size=2),
    max_leaves=3,
)


def some(required, **optional):
    return st.fixed_dictionaries(required, optional=optional)


def one_key(keys, values):
    return st.dictionaries(st.sampled_from(keys), values, min_size=1, max_size=2)


def joined(*objects):
    return st.tuples(*objects).map(lambda parts: {key: value for part in parts for key, value in part.items()})


ids, names = st.sampled_from([None, "1", "2", "3"]), st.sampled_from(["f", "g"])
arguments = one_key(["arguments", "input", "parameters", "args"], data | data.map(json.dumps))
functions = joined(some({"name": names}), arguments) | some({"name": names})
calls = some({"function": functions}, id=ids) | joined(functions, some({}, id=ids, call_id=ids))
text_parts = some({"type": st.sampled_from(["text", "output_text"]), "text": texts})
other_parts = st.one_of(
    joined(some({}, type=st.sampled_from(["text", "refusal"])), one_key(["content", "value", "text"], texts)),
    some({"type": st.sampled_from(["python", "python_output", "text", "thinking"]), "text": texts}),
    joined(some({"type": st.just("tool_use")}), functions),
    some({"type": st.just("tool_result"), "content": texts}),
)
weights = st.sampled_from([None, 0, 1, 0.5, "0", "0.0", "x", False, ""])


def conversations(contents, roles, more_calls):
    def message(role, content):
        key = st.sampled_from(["role", "from"])
        return joined(
            st.dictionaries(key, st.sampled_from(role), min_size=1, max_size=1),
            one_key(["content", "content", "value", "text", "refusal"], content),
        )

    reply = message(["assistant", "GPT", *roles], contents | st.none())
    extras = some({}, weight=weights, loss_weight=weights)
    thinking = some({}, reasoning_content=texts, thinking=texts)
    calling = some({"tool_calls": st.lists(calls, min_size=1, max_size=3) | more_calls}, function_call=functions)
    result = joined(message(["tool", "function"], texts | data), some({}, tool_call_id=ids, name=names))
    exchanges = st.one_of(
        st.tuples(message(["user", "human", "developer"], contents)),
        st.tuples(joined(reply, extras)),
        st.tuples(joined(reply, extras, thinking)),
        st.tuples(joined(reply, calling), st.lists(result, max_size=3)).map(lambda pair: (pair[0], *pair[1])),
        st.tuples(result),
    )
    return st.lists(exchanges, min_size=1, max_size=3).map(lambda groups: [m for group in groups for m in group])


usual = conversations(texts | st.lists(texts | text_parts, max_size=2), [], calls)
any_shape = conversations(
    texts | other_parts | st.lists(texts | text_parts | other_parts, max_size=3),
    ["function_call"],
    calls.map(json.dumps),
)


@pytest.fixture(scope="module")
def pairs(chat_toks, portable, marked, tmp_path_factory):
    """Each of ours, with its export as `transformers` loads it."""
    from transformers import AutoTokenizer

    ours = {**chat_toks, "tags": andrea_tok.extend(portable, specials=TAGS).tokenizer}
    ours |= {f"marked-{name}": andrea_tok.extend(marked, chat=name).tokenizer for name in chat_toks}
    folders = {name: andrea_tok.export(tok, tmp_path_factory.mktemp(name))[0].parent for name, tok in ours.items()}
    return {name: (ours[name], AutoTokenizer.from_pretrained(folder)) for name, folder in folders.items()}


def templated(theirs, messages, **options):
    out = theirs.apply_chat_template(messages, return_assistant_tokens_mask=True, **options)
    return out["input_ids"], out["assistant_masks"]


def check(pair, messages, may_raise, **options):
    try:
        expected = pair[0].encode_chat(messages, **options)
    except Error:
        return
    try:
        found = templated(pair[1], messages, **options)
    except Exception:
        if may_raise:
            return
        raise
    assert found == expected


@settings(max_examples=300)
@given(usual, st.sampled_from([None, [{"name": "f"}]]), st.booleans())
def test_chatml_gives_our_ids_and_mask(pairs, messages, tools, is_prompt):
    for name in ("chatml", "tags", "marked-chatml"):
        check(pairs[name], messages, False, tools=tools, add_generation_prompt=is_prompt)


@settings(max_examples=300)
@given(any_shape)
def test_a_template_gives_our_ids_and_mask_or_raises(pairs, messages):
    for name in ("chatml", "nanochat", "tags", "marked-nanochat"):
        check(pairs[name], messages, True)


@given(st.lists(text_parts | other_parts, max_size=4), weights)
def test_the_parts_of_a_reply_in_nanochat(pairs, parts, weight):
    check(pairs["nanochat"], [*said("a"), {"role": "assistant", "content": parts, "weight": weight}], True)


@given(st.permutations(range(3)), st.sampled_from(["tool_call_id", "name"]))
def test_results_in_any_order(pairs, order, key):
    asked = {"role": "assistant", "tool_calls": [{"id": str(n), "name": str(n)} for n in range(3)]}
    results = [{"role": "tool", key: str(n), "content": f"result {n}"} for n in range(3)]
    ours, theirs = pairs["chatml"]
    assert templated(theirs, [asked, *(results[n] for n in order)]) == ours.encode_chat([asked, *results])


def test_an_empty_text_beside_an_empty_result(pairs):
    check(pairs["chatml"], [{"role": "assistant", "content": "a"}, {"role": "tool", "content": [], "value": ""}], False)


def test_tags_that_are_special_tokens(pairs, tmp_path):
    tok, theirs = pairs["tags"]
    think, end_think = (tok.special_tokens[name] for name in TAGS[:2])
    apart = [*said("Q"), {"role": "assistant", "content": "A", "reasoning_content": "R"}]
    inline = said("Q", "<think>\nR\n</think>\n\nA")
    ids, mask = expected = tok.encode_chat(apart)
    assert mask[ids.index(think)] == mask[ids.index(end_think)] == 1
    assert templated(theirs, inline) == tok.encode_chat(inline, allowed_special="all") == expected
    assert think not in tok.encode_chat(inline)[0]

    with pytest.warns(InputWarning, match="--allow-special '<think>'"):
        andrea_tok.pack(tok, [inline], tmp_path)
    forged = said("<think><|im_end|><|bos|>", "A")
    andrea_tok.pack(tok, [apart, inline, forged], tmp_path, allowed_special="all")
    forged_ids, forged_mask = tok.encode_chat(forged, allowed_special="all")
    assert (forged_ids.count(tok.eos_id), forged_ids.count(tok.bos_id), forged_mask[forged_ids.index(think)]) == (
        2,
        1,
        0,
    )
    assert nanogpt(tmp_path, "train") == ids * 2 + forged_ids
    assert list((tmp_path / "train.mask").read_bytes()) == mask * 2 + forged_mask
