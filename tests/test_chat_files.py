"""Conversations in token files, and back out of them."""

import itertools
import json
from contextlib import nullcontext

import numpy as np
import pyarrow.parquet
import pytest
from readers import READERS, masks, megatron_documents
from texts import dialogues, json_lines, prose, said, written

import andrea_tok
from andrea_tok import Error, InputWarning, TokenDataset
from andrea_tok.reading import batches

CHATS = [*dialogues(150), said(prose(1, 40_000), prose(2, 90_000)), said("<|im_end|>", "\n<|bos|>")]


def joined(pairs):
    return [[value for pair in pairs for value in pair[side]] for side in (0, 1)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["chatml", "nanochat"])
@pytest.mark.parametrize("layout", READERS)
def test_every_layout_has_the_ids_and_masks_of_encode_chat(chat_toks, tmp_path, monkeypatch, layout, name):
    monkeypatch.setattr(batches, "BATCH", 20_000)
    tok, plain = chat_toks[name], prose(0, 50_000)
    lines = json_lines([plain]) + json_lines(CHATS, "messages") + json_lines([plain])
    options = {"shard_size": 20_000} if layout == "llmc" else {}
    manifest = andrea_tok.pack(tok, written(tmp_path / "d.jsonl", lines), tmp_path / "out", layout, **options)
    text = tok.encode(plain, bos=True), [1] * (1 + len(tok.encode(plain)))
    ids, mask = joined([text, *map(tok.encode_chat, CHATS), text])
    assert (READERS[layout](tmp_path / "out", "train"), masks(tmp_path / "out", "train")) == (ids, mask)
    train = manifest["splits"]["train"]
    assert (manifest["version"], train["documents"], train["bytes"]) == (2, 154, tok.token_lengths[ids].sum())
    with pytest.warns(InputWarning, match="have no target"):  # those of the long prompt
        data = TokenDataset(tmp_path / "out", tok, 999, shuffle=False, verify=True)
    windows = np.where(mask, ids, -100)[1 : 1 + (len(ids) - 1) // 999 * 999].reshape(-1, 999)
    assert [targets.tolist() for _, targets in data] == windows[windows.max(axis=1) >= 0].tolist()
    assert TokenDataset(tmp_path / "out", tok, 9999, mask=False)[0][1].min() >= 0


@pytest.mark.parametrize("sample", [None, "30kB"])
def test_a_conversation_stays_whole_in_one_split(chat_toks, tmp_path, sample):
    tok = chat_toks["chatml"]
    andrea_tok.pack(tok, CHATS, tmp_path, "megatron", val=0.5, sample=sample)
    expected = {tuple(ids): mask for ids, mask in map(tok.encode_chat, CHATS)}
    for split in ("train", "val"):
        found = megatron_documents(tmp_path, split)
        assert masks(tmp_path, split) == [flag for ids in found for flag in expected.pop(tuple(ids))] != []
    assert bool(expected) == bool(sample)


def test_masks_stay_in_step_after_the_bos_of_a_document_that_changes_split(chat_toks, tmp_path):
    tok = chat_toks["chatml"]
    records = [record for seed in range(12) for record in (prose(seed, 40_000), CHATS[seed])]
    manifest = andrea_tok.pack(tok, records, tmp_path, "megatron", val=0.3)
    assert sum(split["documents"] for split in manifest["splits"].values()) > len(records)
    chat_masks = {tuple(ids): mask for ids, mask in map(tok.encode_chat, CHATS[:12])}
    for split in ("train", "val"):
        expected = [chat_masks.get(tuple(ids), [1] * len(ids)) for ids in megatron_documents(tmp_path, split)]
        assert masks(tmp_path, split) == list(itertools.chain(*expected))


def cut_at_bos(ids, bos):
    starts = [place for place, token in enumerate(ids) if token == bos]
    return [ids[start:stop] for start, stop in itertools.pairwise([*starts, len(ids)])]


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("layout", READERS)
def test_each_split_has_the_masks_of_its_own_documents(chat_toks, tmp_path, layout, shuffle):
    """Batches of plain text, which have no mask, come before and between those of conversations."""
    tok = chat_toks["chatml"]
    out = tmp_path / "out"
    files = []
    for number in range(3):
        chats = CHATS[10 * number : 10 * number + 10]
        files.append(written(tmp_path / f"{number}-book.txt", prose(number, 70_000)))
        files.append(written(tmp_path / f"{number}-chats.jsonl", json_lines(chats, "messages")))
    manifest = andrea_tok.pack(tok, files, out, layout, val=0.4, shuffle=shuffle)
    chat_masks = {tuple(ids): mask for ids, mask in map(tok.encode_chat, CHATS[:30])}
    for split, described in manifest["splits"].items():
        documents = cut_at_bos(READERS[layout](out, split), tok.bos_id)
        expected = [flag for ids in documents for flag in chat_masks.get(tuple(ids), [1] * len(ids))]
        assert masks(out, split) == expected
        assert described["learnt"] == sum(expected) < described["tokens"]
        assert described["documents"] == len(documents)
        assert min(map(len, documents)) > 1  # no BOS is doubled
        if layout == "megatron":
            assert megatron_documents(out, split) == documents


@pytest.mark.parametrize("layout", READERS)
def test_a_split_with_nothing_to_learn_keeps_its_mask_of_zeros(chat_toks, tmp_path, layout):
    questions = [said(f"Question {number}?") for number in range(20)]
    with pytest.warns(InputWarning):
        manifest = andrea_tok.pack(chat_toks["chatml"], questions, tmp_path, layout, val=0.5)
    for split, described in manifest["splits"].items():
        assert masks(tmp_path, split) == [0] * described["tokens"] != []


def test_records_of_other_forms(chat_toks, tmp_path):
    tok, row = chat_toks["chatml"], {"text": "Not this.", "prompt": "A, b", "completion": "C", "system": "S"}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / "d.parquet")
    table = written(tmp_path / "d.csv", 'prompt,completion,system\n"A, b",C,S\n')
    for inputs in (tmp_path / "d.parquet", written(tmp_path / "d.json", json.dumps([row])), table, [row]):
        andrea_tok.pack(tok, inputs, tmp_path / "out")
        assert (READERS["nanogpt"](tmp_path / "out", "train"), masks(tmp_path / "out", "train")) == tok.encode_chat(row)


def test_no_conversation_or_no_chat_format_gives_no_mask(tok, chat_toks, books, tmp_path):
    andrea_tok.pack(chat_toks["chatml"], CHATS, tmp_path / "out")
    assert andrea_tok.pack(chat_toks["chatml"], books, tmp_path / "out")["version"] == 1
    with pytest.warns(InputWarning, match="no roles, EOS or loss mask.*--chat"):
        andrea_tok.pack(tok, CHATS[:5], tmp_path / "out")
    assert not list(tmp_path.glob("out/*.mask"))


def test_markers_in_ready_text_but_never_in_a_message(chat_toks, tmp_path):
    tok, ready = chat_toks["chatml"], "<|im_start|>user\nHi<|im_end|>\n"
    andrea_tok.pack(tok, andrea_tok.Texts([ready, CHATS[-1], b"\xff\0"]), tmp_path, "megatron", allowed_special="all")
    assert megatron_documents(tmp_path, "train") == [
        *(tok.encode_chat(c)[0] for c in (said("Hi"), CHATS[-1])),
        [556, 255, 0],
    ]


def test_a_conversation_that_cannot_be_represented_is_a_bad_record(chat_toks, tmp_path):
    image, label = (
        said([{"type": "image", "value": "a.png"}], "A cat."),
        [{"role": "user", "content": "Hi", "lang": "en"}],
    )
    path = written(
        tmp_path / "d.jsonl", json_lines([label, image], "messages") + b'{"prompt": "\xff", "completion": ""}'
    )
    with pytest.raises(Error, match=r"line 2: .*'image'.*--skip-bad-records"):
        andrea_tok.pack(chat_toks["chatml"], path, tmp_path / "out")
    with pytest.warns(InputWarning) as caught:
        assert andrea_tok.pack(chat_toks["chatml"], path, tmp_path / "out", skip_bad_records=True)["version"] == 2
    assert all(words in " ".join(str(item.message) for item in caught) for words in ("skipped 2 bad", "the key 'lang'"))


@pytest.mark.parametrize("context", [64, 400])
def test_whole_conversations_in_windows(chat_toks, tmp_path, context):
    tok = chat_toks["chatml"]
    andrea_tok.pack(tok, CHATS[:150], tmp_path)
    encoded = list(map(tok.encode_chat, CHATS[:150]))
    too_long = sum(len(ids) > context + 1 for ids, _ in encoded)
    with pytest.warns(InputWarning, match=f"{too_long} documents are longer") if context == 64 else nullcontext():
        data = TokenDataset(tmp_path, tok, context, whole=True, shuffle=False)
    ids, mask = joined(encoded)
    assert [target for _, targets in data for target in targets if target != -100] == list(
        itertools.compress(ids, mask)
    )
    assert all(len(inputs) == len(targets) == context for inputs, targets in data)
    if not too_long:
        for inputs, targets in data:
            assert inputs[0] == tok.bos_id and tok.eos_id in inputs[inputs != tok.pad_id][-2:]
            assert (targets[:-1] == inputs[1:])[targets[:-1] != -100].all()
        assert len(ids) / context < len(data) < 1.5 * len(ids) / context and tok.pad_id in data[0][0]
