"""`audit` and `compare` on tokenizers that the caller has loaded with other tools."""

import pytest
import tiktoken
import tokenizers
import transformers
from texts import dialogues, prose, written

import andrea_tok
from andrea_tok import Error, Texts

TEXTS = [prose(7, 20_000) + " ภาษา 🦉", "žluťoučký kůň"]


@pytest.fixture(scope="module")
def exported(portable, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    andrea_tok.export(portable, folder)
    return folder


@pytest.fixture(scope="module")
def loaded(portable, exported):
    """One vocabulary in each of the three tools."""
    return [
        transformers.AutoTokenizer.from_pretrained(exported),
        tokenizers.Tokenizer.from_file(str(exported / "tokenizer.json")),
        portable.to_tiktoken(),
    ]


def figures_of(report):
    return {
        "tokens": report.tokens,
        "uses": report.segment_uses.tolist(),
        "labels": report.segment_labels,
        "unreachable": report.unreachable_segments,
        "special": report.special_tokens,
        "lost": report.lost_text.part,
        "words": report.tokens_per_word,
        "by script": report.single_bytes_by_script,
    }


def test_each_tool_gives_the_figures_of_our_own_tokenizer(portable, loaded):
    ours = andrea_tok.audit(portable, Texts(TEXTS), against=loaded)
    assert [name.rpartition(" ")[2] for name in ours.against] == ["(transformers)", "(tokenizers)", "(tiktoken)"]
    for other in ours.against.values():
        assert figures_of(other) == figures_of(ours)
        assert other.fit.tokens_saved == pytest.approx(ours.fit.tokens_saved, abs=0.01)


def test_a_loaded_tokenizer_need_not_be_in_a_list(loaded):
    for other in loaded:
        assert len(andrea_tok.audit(other, Texts(TEXTS), against=other, fit=False).against) == 1


def test_compare_takes_them(portable, loaded, documents):
    scores = andrea_tok.compare(Texts(documents), Texts(TEXTS), segments=30, against=[portable, *loaded]).tokenizers
    ours, *others = (score for score in scores.values() if score.is_ready_made)
    assert len(others) == 3
    for other in others:
        assert other.round_trip_exact
        assert (other.tokens, other.bigram_bits_per_byte) == (ours.tokens, ours.bigram_bits_per_byte)


def test_two_with_one_name_are_both_measured():
    single_bytes = {bytes([value]): value for value in range(256)}
    encodings = [
        tiktoken.Encoding("mine", pat_str=r"(?s).+", mergeable_ranks=ranks, special_tokens={"<|end|>": 300})
        for ranks in (single_bytes, {**single_bytes, b"aa": 256})
    ]
    report = andrea_tok.audit("andrea-4353", Texts(["aaaa"]), against=encodings, fit=False)
    assert {name: other.tokens for name, other in report.against.items()} == {
        "mine (tiktoken)": 4,
        "mine (tiktoken) #2": 2,
    }


def test_the_callers_truncation_is_neither_used_nor_changed(portable, exported):
    other = tokenizers.Tokenizer.from_file(str(exported / "tokenizer.json"))
    other.enable_truncation(5)
    assert andrea_tok.audit(other, Texts(TEXTS), fit=False).tokens == sum(len(portable.encode(text)) for text in TEXTS)
    assert len(other.encode(TEXTS[0]).ids) == 5


def test_conversations_are_read_in_the_loaded_chat_template(exported, loaded):
    chats = [{"messages": messages} for messages in dialogues(5)]
    with_template, without, _ = (andrea_tok.audit(other, Texts(chats), fit=False).tokens for other in loaded)
    assert with_template == andrea_tok.audit(exported, Texts(chats), fit=False).tokens
    assert with_template != without


@pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
def test_tiktoken_loses_only_stray_bytes(loaded, tmp_path):
    report = andrea_tok.audit(loaded[2], written(tmp_path / "text", b"walk\xff\xfe on <|bos|>"), fit=False)
    assert {kind: ratio.part for kind, ratio in report.lost.items()} == {"dropped": 0, "changed": 2, "unknown": 0}


def test_what_cannot_be_measured_is_refused():
    with pytest.raises(Error, match="an object of type object is no tokenizer"):
        andrea_tok.audit(object(), Texts(TEXTS))
    with pytest.raises(Error, match=r"ByT5Tokenizer \(transformers\) is written in Python"):
        andrea_tok.compare(Texts(TEXTS), against=transformers.ByT5Tokenizer())


def test_trim_asks_for_a_models_files(loaded):
    with pytest.raises(Error, match="give its folder or its name on the hub"):
        andrea_tok.trim(loaded[0], Texts(TEXTS))
