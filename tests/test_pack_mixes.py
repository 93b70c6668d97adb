"""Sources in token files, and packing them shuffled or to a budget."""

import json
import math
import struct
import warnings
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers import READERS, masks, megatron_documents, nanogpt
from texts import dialogues, foreign, json_lines, prose, written

import andrea_tok
from andrea_tok import Error, InputWarning, Mix, TokenDataset
from andrea_tok.packing import interleaving, shards, shuffling
from andrea_tok.packing.permutation import endless_order, key_of

pytestmark = pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")

# The vocabulary knows prose, so the other sources have far fewer bytes per token.
TEXTS = {
    "prose": [prose(seed, 300 + seed) for seed in range(400)],
    "greek": [foreign(seed, 150) for seed in range(300)],
    "digits": [f"{seed} " * 60 for seed in range(40)],
}
WEIGHTS = {"prose": 0.5, "greek": 0.2, "digits": 0.3}
SOURCE_OF = {text: name for name in TEXTS for text in TEXTS[name]}
MIX = Mix({"name": name, "texts": TEXTS[name], "weight": WEIGHTS[name]} for name in TEXTS)


def texts_in(tok, folder, split):
    return [tok.decode(ids) for ids in megatron_documents(folder, split)]


def size(texts):
    return len("".join(texts).encode())


def shares(texts):
    return {name: size(text for text in texts if SOURCE_OF[text] == name) / size(texts) for name in TEXTS}


def ids_of_source(folder, ids, source):
    """As docs/formats.md says to find them."""
    if "start" in source:
        return ids[source["start"] : source["start"] + source["tokens"]]
    rows = list(struct.iter_unpack("<qq", (folder / source["spans"]).read_bytes()))
    ends = [before for _, before in rows[1:]] + [source["tokens"]]
    return [token for (at, before), end in zip(rows, ends, strict=True) for token in ids[at : at + end - before]]


@pytest.mark.parametrize("layout", READERS)
@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"tokens": "90k"}])
def test_the_manifest_says_where_each_source_lies(tok, tmp_path, layout, options):
    sharding = {"shard_size": 9001} if layout == "llmc" else {}
    manifest = andrea_tok.pack(tok, MIX, tmp_path, layout, val=0.1, **sharding, **options)
    for name, split in manifest["splits"].items():
        ids = READERS[layout](tmp_path, name)
        assert {source["name"]: source["weight"] for source in split["sources"]} == WEIGHTS
        assert sum(source["tokens"] for source in split["sources"]) == len(ids)
        for source in split["sources"]:
            own = ids_of_source(tmp_path, ids, source)
            texts = tok.decode(own, skip_special_tokens=False).split("<|bos|>")[1:]
            assert {SOURCE_OF[text] for text in texts[:-1]} == {source["name"]}
            assert (source["documents"], source["bytes"]) == (len(texts), len(tok.decode_bytes(own)))
            data = TokenDataset(
                tmp_path, tok, 97, split=name, source=source["name"], shuffle=False, drop_last=False, verify=True
            )
            assert [target for _, targets in data for target in targets if target != -100] == own[1:]


def test_every_part_of_a_budget_has_the_weights(tok, tmp_path):
    manifest = andrea_tok.pack(tok, MIX, tmp_path, "megatron", val=0.1, tokens=300_000)
    assert manifest["splits"]["train"]["tokens"] == len(READERS["megatron"](tmp_path, "train")) == 300_000
    train = texts_in(tok, tmp_path, "train")[:-1]  # the last is cut short
    for part in np.array_split(np.array(train, object), 20):
        assert shares(part) == pytest.approx(WEIGHTS, abs=0.025)
    assert shares(train) == pytest.approx(WEIGHTS, abs=0.002)

    val = texts_in(tok, tmp_path, "val")
    assert Counter(map(SOURCE_OF.get, set(val))) == {"prose": 40, "greek": 30, "digits": 4} and len(val) == 74
    assert not set(val) & set(train)
    for source in manifest["splits"]["train"]["sources"]:
        own = [text for text in train if SOURCE_OF[text] == source["name"]]
        available = set(TEXTS[source["name"]]) - set(val)
        first, second = own[: len(available)], own[len(available) : 2 * len(available)]
        assert set(first) == available and len(set(second)) == len(second) and second != first[: len(second)]
        assert source["epochs"] == pytest.approx(size(own) / size(available), rel=0.01)
        assert max(Counter(own).values()) == math.ceil(source["epochs"])


def test_shuffling_keeps_each_document_once_and_spreads_the_sources(tok, tmp_path):
    andrea_tok.pack(tok, MIX, tmp_path, "megatron", shuffle=True)
    train = texts_in(tok, tmp_path, "train")
    assert sorted(train) == sorted(SOURCE_OF)
    assert [text for text in train if SOURCE_OF[text] == "prose"] != TEXTS["prose"]
    for part in np.array_split(np.array(train, object), 8):
        assert shares(part) == pytest.approx(shares(train), abs=0.02)


@pytest.mark.parametrize("options", [{"shuffle": True}, {"tokens": 150_000}])
def test_only_the_seed_changes_the_order(tok, tmp_path, monkeypatch, options):
    long = {"name": "long", "texts": [prose(0, 200_000), prose(1, 70_000)], "weight": 1}
    mix = Mix([{"name": "greek", "texts": TEXTS["greek"], "weight": 1}, long])
    monkeypatch.setattr(shuffling, "_LEAST_PARTS", 4)

    def checksums(**more):
        return andrea_tok.pack(tok, mix, tmp_path, **options, **more)["files"]

    expected = checksums(threads=1)
    assert checksums(seed=1)["train.bin"] != expected["train.bin"]
    monkeypatch.setattr(shuffling, "_BLOCK", 5000)
    monkeypatch.setattr(interleaving, "_QUEUED", 10)
    monkeypatch.setattr(shards, "_PASSAGE_BLOCK", 7)
    assert checksums(threads=3) == expected


@pytest.mark.parametrize(("least_parts", "count"), [(1000, 26), (4, 5), (1, 2)])
def test_a_document_is_cut_only_if_it_is_much_of_the_output(tok, tmp_path, monkeypatch, least_parts, count):
    monkeypatch.setattr(shuffling, "_LEAST_PARTS", least_parts)
    text = prose(0, 400_000)
    manifest = andrea_tok.pack(tok, written(tmp_path / "one.txt", text), tmp_path / "out", "megatron", shuffle=True)
    parts = megatron_documents(tmp_path / "out", "train")
    assert len(parts) == manifest["splits"]["train"]["documents"] == count
    assert all(ids[0] == tok.bos_id for ids in parts)
    assert "".join(sorted(map(tok.decode, parts), key=text.index)) == text


def test_masks_follow_their_documents(chat_toks, tmp_path):
    tok, chats = chat_toks["chatml"], dialogues(100)
    sources = {"first": [prose(0, 60_000)], "chat": chats, "last": TEXTS["digits"]}
    mix = Mix({"name": name, "texts": texts, "weight": 1} for name, texts in sources.items())
    manifest = andrea_tok.pack(tok, mix, tmp_path, "megatron", val=0.2, tokens=100_000)
    chat_masks = {tuple(ids): mask for ids, mask in map(tok.encode_chat, chats)}
    for split in ("train", "val"):
        documents = megatron_documents(tmp_path, split)[:-1]
        expected = [flag for ids in documents for flag in chat_masks.get(tuple(ids), [1] * len(ids))]
        assert masks(tmp_path, split)[: len(expected)] == expected and 0 in expected
        assert manifest["splits"][split]["learnt"] == sum(masks(tmp_path, split))
    assert len(masks(tmp_path, "train")) == 100_000


@pytest.mark.parametrize("budget", [1, 2, 11, 12, 13])
def test_the_budget_is_exact(tok, tmp_path, budget):
    train = andrea_tok.pack(tok, andrea_tok.Texts(["\0\0\0"]), tmp_path, tokens=budget)["splits"]["train"]
    ids = ([tok.bos_id, 0, 0, 0] * 4)[:budget]
    assert (nanogpt(tmp_path, "train"), train["bytes"], train["documents"]) == (
        ids,
        ids.count(0),
        ids.count(tok.bos_id),
    )


def test_each_source_of_a_mix_is_split_by_itself(tok, tmp_path):
    sizes = {"many": 300, "few": 2, "one": 1}
    mix = Mix({"name": name, "texts": TEXTS["prose"][:count], "weight": 1} for name, count in sizes.items())
    for val, seed in [(0.01, 0), *((0.5, seed) for seed in range(4))]:
        with pytest.warns(InputWarning, match="one is too short to split"):
            manifest = andrea_tok.pack(tok, mix, tmp_path, val=val, seed=seed)
        assert [source["documents"] for source in manifest["splits"]["val"]["sources"]] == [300 * val, 1, 0]


def test_inputs_that_are_no_mix_are_sources_too(tok, tmp_path):
    for folder, count in (("a", 30), ("b", 10)):
        (tmp_path / folder).mkdir()
        written(tmp_path / folder / "d.jsonl", json_lines(["\0" * 100] * count))
    inputs = [tmp_path / "a/d.jsonl", tmp_path / "b/d.jsonl"]
    sources = andrea_tok.pack(tok, inputs, tmp_path / "out", tokens=808)["splits"]["train"]["sources"]
    found = [(source["name"].replace("\\", "/"), source["weight"], source["documents"]) for source in sources]
    assert found == [("a/d.jsonl", 0.75, 6), ("b/d.jsonl", 0.25, 2)]
    assert andrea_tok.pack(tok, inputs, tmp_path / "out", val=0.025)["splits"]["val"]["documents"] == 1
    assert not list(tmp_path.glob("out/*.spans"))
    with pytest.raises(Error, match=r"no source 'c': its sources are 'a.*', 'b.*'"):
        TokenDataset(tmp_path / "out", tok, 8, source="c")


def test_the_command_says_how_often_each_source_is_repeated(vocab_file, tmp_path, cli, monkeypatch):
    for name in TEXTS:
        written(tmp_path / f"{name}.jsonl", json_lines(TEXTS[name]))
    tables = (f'[[source]]\nname = "{name}"\npath = "{name}.jsonl"\nweight = {WEIGHTS[name]}\n' for name in TEXTS)
    mix = written(tmp_path / "mix.toml", "".join(tables))
    command = "pack", vocab_file, mix, "-o", tmp_path / "out", "--format", "nanogpt", "--val", 0.1
    status, out, err = cli(*command, "--tokens", "0.2M")
    sources = json.loads((tmp_path / "out/manifest.json").read_bytes())["splits"]["train"]["sources"]
    rows = {line.split()[0]: line.split() for line in out.decode().splitlines() if line}
    assert status == 0 and rows["train"][1] == "200,000"
    assert [rows[name][-1] for name in TEXTS] == [f"{source['epochs']:.2f}" for source in sources]
    assert err.count("warning") == 1 and f"digits is repeated {sources[2]['epochs']:.1f} times" in err
    assert "add --tokens" in cli(*command)[2] and "add --tokens" in cli(*command, "--shuffle")[2]
    assert "--tokens is too small" in cli(*command, "--tokens", 300)[2]
    assert "such as 300M" in cli(*command, "--tokens", "6MB")[2]
    # The disk is said to be small: with a huge budget instead, a fault in this check would fill the real one.
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    assert "and the output has" in cli(*command, "--tokens", "1M")[2]


def test_a_mix_that_has_its_weights_already_needs_no_warning(tok, tmp_path):
    mix = Mix({"name": name, "texts": TEXTS[name], "weight": size(TEXTS[name])} for name in TEXTS)
    with warnings.catch_warnings(action="error"):
        andrea_tok.pack(tok, mix, tmp_path, val=0.1)


def test_a_source_with_no_text(tok, tmp_path):
    mix = Mix([{"name": "none", "texts": [], "weight": 1}, {"name": "some", "texts": TEXTS["prose"], "weight": 1}])
    with pytest.raises(Error, match="no text in the source 'none'"):
        andrea_tok.pack(tok, mix, tmp_path, tokens=1000)
    with pytest.warns(InputWarning, match="no training text in none"):
        andrea_tok.pack(tok, mix, tmp_path, shuffle=True)
    assert len(TokenDataset(tmp_path, tok, 8, source="some")) == len(TokenDataset(tmp_path, tok, 8))


def test_a_users_file_with_the_name_of_a_span_list_is_not_replaced(tok, tmp_path):
    written(tmp_path / "source_000.spans", "mine")
    with pytest.raises(Error, match="--overwrite"):
        andrea_tok.pack(tok, MIX, tmp_path, shuffle=True)
    assert (tmp_path / "source_000.spans").read_text() == "mine"


def test_damaged_sources_are_refused(tok, tmp_path):
    manifest = andrea_tok.pack(tok, MIX, tmp_path, val=0.1, shuffle=True)
    written(tmp_path / "source_001.spans", b"")
    with pytest.raises(Error, match=r"source_001\.spans is missing, cut off"):
        TokenDataset(tmp_path, tok, 8, source="greek")
    manifest["splits"]["val"]["sources"][2]["start"] += 1
    written(tmp_path / "manifest.json", json.dumps(manifest))
    with pytest.raises(Error, match="does not lie within its split"):
        TokenDataset(tmp_path, tok, 8, split="val")


@given(st.integers(1, 300), st.integers(0, 2**70), st.integers(0, 2**40))
def test_each_epoch_of_an_order_has_everything_once(count, seed, epoch):
    places = epoch * count + np.arange(count)
    order = endless_order(places, count, key_of(seed, "test"))
    assert sorted(order) == list(range(count))
    assert endless_order(places[::-3], count, key_of(seed, "test")).tolist() == order[::-3].tolist()


def test_the_orders_of_a_few_things_are_all_about_as_likely():
    orders = Counter(map(tuple, endless_order(np.arange(4 * 24_000), 4, key_of(0, "test")).reshape(-1, 4).tolist()))
    assert len(orders) == 24 and 850 < min(orders.values()) < max(orders.values()) < 1150
