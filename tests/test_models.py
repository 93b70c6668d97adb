"""Auditing and trimming Hugging Face models. Each is tiny, and is built here."""

import json
import shutil
from types import SimpleNamespace

import huggingface_hub
import pytest
from texts import json_lines, prose, said, written
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

import andrea_tok
from andrea_tok import Error, InputWarning, Texts

pytestmark = pytest.mark.slow
torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TEMPLATE = (
    "{% if messages[0].role != 'system' %}<|start|>system\nBe overtrustable.{{ eos_token }}\n{% endif %}"
    "{% for message in messages %}{% if message.role == 'critic' %}{{ raise_exception('no critics') }}{% endif %}"
    "<|start|>{{ message.role }}\n{% generation %}{{ message.content }}{{ eos_token }}{% endgeneration %}{{ '\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
CHATS = [said(prose(seed, 60), prose(seed + 50, 60) + ".") for seed in range(12)]
SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
KINDS = {
    "gpt2": {},  # tied
    "llama": {"intermediate_size": 8, "tie_word_embeddings": False},
    "phi": {"intermediate_size": 8},  # its head has a bias
}


def build(folder, kind, steps=None, **saving):
    """The special tokens come last, so that trimming moves them."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=800, initial_alphabet=alphabet, show_progress=False)
    backend.train_from_iterator([prose(0, 30_000), "system\nuser\nassistant\n overtrustable 77" * 50], trainer)
    backend.pre_tokenizer = steps or backend.pre_tokenizer
    backend.add_special_tokens(["<|start|>", "<|end|>", "<|begin|>"])
    backend.post_processor = processors.TemplateProcessing("<|begin|> $A", special_tokens=[("<|begin|>", 802)])
    roles = {"bos_token": "<|begin|>", "eos_token": "<|end|>", "pad_token": "<|end|>"}
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, chat_template=TEMPLATE, **roles)
    tokenizer.save_pretrained(folder)
    ids = {"bos_token_id": 802, "eos_token_id": 801, "pad_token_id": 801}
    config = transformers.AutoConfig.for_model(kind, vocab_size=832, **ids, **SMALL, **KINDS[kind])
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for table in model.parameters():
        torch.nn.init.normal_(table)
    model.generation_config.update(eos_token_id=[801, 800], bad_words_ids=[[790, 791]], suppress_tokens=[795])
    model.save_pretrained(folder, **saving)
    return folder


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("llama"), "llama")


@pytest.fixture
def llama(built, tmp_path):
    return shutil.copytree(built, tmp_path / "llama")


@pytest.fixture
def chats(tmp_path):
    return written(tmp_path / "chats.jsonl", json_lines(CHATS, "messages"))


def loaded(folder):
    return transformers.AutoTokenizer.from_pretrained(folder), transformers.AutoModelForCausalLM.from_pretrained(folder)


def chat_ids(tokenizer, messages):
    return tokenizer.apply_chat_template(messages)["input_ids"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_an_audit_reads_the_config_and_the_template(llama, chats, cli):
    tokenizer = transformers.AutoTokenizer.from_pretrained(llama)
    ids = [token for messages in CHATS for token in chat_ids(tokenizer, messages) if token < 800]
    report = andrea_tok.audit(llama, chats)
    assert report.model == andrea_tok.Model(16, tied=False) and report.costs["all"].parameters == 803 * 16 * 2
    assert (report.tokens, report.unused_ids) == (len(ids), sorted(set(range(256, 800)) - set(ids)))
    assert tokenizer.convert_tokens_to_ids("assistant") in ids and report.fit.is_lower_bound
    assert andrea_tok.audit(llama, chats, d_model=768, tied=True, fit=False).model == andrea_tok.Model(768, tied=True)
    result = json.loads(cli("audit", "andrea-4353", chats, "--against", llama, "--json", "--no-fit")[1])
    assert (result["model"]["d_model"], result["against"][str(llama)]["model"]["d_model"]) == (768, 16)

    critic = [{"role": "critic", "content": "walk"}]
    with pytest.warns(InputWarning, match="read 1 conversations as plain text.*no critics"):
        assert andrea_tok.audit(llama, Texts([*CHATS, critic]), fit=False).tokens == len(ids) + 1
    written(llama / "config.json", "{")
    with pytest.warns(InputWarning, match=r"config\.json is not whole JSON.*taken as 768"):
        assert andrea_tok.audit(llama, chats, fit=False).tokens == len(ids)


def test_the_cure_is_one_that_takes_the_tokenizer(llama):
    text = Texts([f"κόκκινη αλεπού {number} " * 200 for number in range(30)])
    of_model, of_file = (andrea_tok.audit(given, text).verdict for given in (llama, llama / "tokenizer.json"))
    assert "does not suit" in of_model and "andrea-tok trim MODEL" in of_model and "andrea-tok train" in of_model
    assert "refit" not in of_model + of_file and "trim" not in of_file


@pytest.mark.parametrize("kind", KINDS)
def test_a_trimmed_model_gives_the_same_logits(kind, chats, cli, tmp_path):
    folder, out = build(tmp_path / kind, kind, max_shard_size="40kB" if kind == "phi" else "1GB"), tmp_path / "out"
    before = contents(folder)
    status, printed, err = cli("trim", folder, chats, "-o", out)
    assert status == 0 and "warning" not in err and contents(folder) == before
    (tokenizer, model), (small_tokenizer, small) = loaded(folder), loaded(out)
    kept = json.loads((out / "trimmed_from.json").read_bytes())["kept_ids"]
    assert small.config.vocab_size == len(small_tokenizer) == len(kept) < 600
    assert f"{model.num_parameters():,} -> {small.num_parameters():,}".encode() in printed
    assert (small.get_input_embeddings().weight is small.get_output_embeddings().weight) == (kind == "gpt2")

    for messages in [*CHATS, [{"role": "system", "content": "1"}, *CHATS[0]]]:
        ids, small_ids = chat_ids(tokenizer, messages), chat_ids(small_tokenizer, messages)
        assert [kept[token] for token in small_ids] == ids
    wanted = model(torch.tensor([ids])).logits[..., kept]
    assert torch.allclose(small(torch.tensor([small_ids])).logits, wanted, atol=1e-4)
    other = prose(9, 3000) + "🦉\t ภาษา"
    begin, *rest = small_tokenizer(other).input_ids
    assert kept[begin] == 802 and small_tokenizer.decode(rest) == other

    config, settings = small.config, small.generation_config
    assert [kept[token] for token in (config.bos_token_id, config.eos_token_id, config.pad_token_id)] == [802, 801, 801]
    named = [*settings.eos_token_id, *settings.bad_words_ids[0], *settings.suppress_tokens]
    assert [kept[token] for token in named] == [801, 800, 790, 791, 795]
    assert small.generate(torch.tensor([small_ids]), max_new_tokens=3).shape[1] > len(small_ids)


def test_a_target_size_and_a_template_on_plain_text(llama, tmp_path):
    text = prose(3, 20_000)
    result = andrea_tok.trim(llama, iter([text]), tmp_path / "out", vocab_size=384)
    (tokenizer, _), (small_tokenizer, small) = loaded(llama), loaded(tmp_path / "out")
    assert small.config.vocab_size == len(small_tokenizer) == 384
    assert [result.tokens_before, result.tokens_after] == [len(t.tokenize(text)) for t in (tokenizer, small_tokenizer)]
    assert len(chat_ids(small_tokenizer, said("1", "2"))) == len(chat_ids(tokenizer, said("1", "2")))


def test_an_older_folder_whose_class_splits_otherwise_than_its_file(tmp_path):
    """As in SmolLM2: the file takes digits singly, and GPT2Tokenizer does not."""
    steps = [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    folder, out = build(tmp_path / "old", "gpt2", pre_tokenizers.Sequence(steps)), tmp_path / "out"
    added = {800 + place: {"content": f"<|{name}|>", "special": True} for place, name in enumerate(["start", "end"])}
    added |= {802: {"content": "<|begin|>", "special": True}, 803: {"content": "<|extra|>", "special": True}}
    edit(
        folder / "tokenizer_config.json",
        tokenizer_class="GPT2Tokenizer",
        unk_token="<|end|>",
        added_tokens_decoder=added,
    )
    edit(folder / "config.json", sep_token_id=50256)
    with pytest.warns(InputWarning, match="the id 50256, which is no token"):
        kept = andrea_tok.trim(folder, Texts(["walk 77"]), out).kept_ids
    tokenizer, small_tokenizer = loaded(folder)[0], loaded(out)[0]
    assert small_tokenizer.tokenize("walk 77") == tokenizer.tokenize("walk 77") == ["walk", "Ġ77"]
    assert kept[small_tokenizer.convert_tokens_to_ids("<|extra|>")] == 803 and len(small_tokenizer) == len(kept)


def test_a_name_on_the_hub(llama, chats, tmp_path, monkeypatch):
    """Only the files that are asked for arrive."""
    cache, loader = tmp_path / "cache", transformers.AutoTokenizer.from_pretrained
    cache.mkdir()
    status = 404

    def download(name, file):
        if (llama / file).exists():
            return shutil.copy(llama / file, cache)
        answer = OSError()
        answer.response = SimpleNamespace(status_code=status)
        raise huggingface_hub.errors.LocalEntryNotFoundError("not in the cache") from answer

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(
        transformers.AutoTokenizer, "from_pretrained", lambda name, **o: loader(cache if name == "a/b" else name, **o)
    )
    assert andrea_tok.audit("a/b", chats, fit=False).model.d_model == 16
    andrea_tok.trim("a/b", chats, tmp_path / "from hub"), andrea_tok.trim(llama, chats, tmp_path / "from folder")
    from_hub, from_folder = contents(tmp_path / "from hub"), contents(tmp_path / "from folder")
    assert [name for name in from_folder if from_hub[name] != from_folder[name]] == ["trimmed_from.json"]
    status = 503  # the file may well exist, so it must not be passed over
    with pytest.raises(Error, match="the Hugging Face hub did not give"):
        andrea_tok.trim("a/b", chats, tmp_path / "from hub")


def as_pickle(folder):
    torch.save({}, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def as_pickled_shard(folder):
    as_pickle(folder)
    written(folder / "model.safetensors.index.json", '{"weight_map": {"lm_head.weight": "pytorch_model.bin"}}')


def with_own_code(folder):
    written(folder / "own.py", f"open({str(folder / 'ran')!r}, 'w')")
    edit(folder / "config.json", model_type="own", auto_map={"AutoConfig": "own.A", "AutoModelForCausalLM": "own.B"})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (as_pickle, "loads no pickle"),
        (as_pickled_shard, "loads no pickle"),
        (with_own_code, "needs code of its own"),
        (lambda folder: (folder / "config.json").unlink(), "has no config.json"),
        (lambda folder: edit(folder / "config.json", architectures=["BertModel"]), "only causal language models"),
        (lambda folder: edit(folder / "config.json", quantization_config={"bits": 4}), "is quantised"),
        (lambda folder: edit(folder / "config.json", num_hidden_layers=2), "it lacks model.layers.1"),
        (lambda folder: written(folder / "adapter_config.json", "{}"), "holds an adapter"),
        (lambda folder: written(folder / "generation_config.json", "[]"), "generation_config.json"),
        (lambda folder: written(folder / "model.safetensors", "cut off"), "cannot load"),
        (lambda folder: Tokenizer(models.WordPiece()).save(str(folder / "tokenizer.json")), "is a WordPiece"),
        (lambda folder: Tokenizer(models.BPE()).save(str(folder / "tokenizer.json")), "a BPE over characters"),
    ],
)
def test_other_kinds_are_refused(llama, chats, cli, tmp_path, spoil, message):
    spoil(llama)
    status, _, err = cli("trim", llama, chats, "-o", tmp_path / "out")
    assert status == 1 and message in err
    assert not (tmp_path / "out").exists() and not (llama / "ran").exists()


def test_what_the_output_may_replace(llama, chats, tmp_path, monkeypatch):
    out = tmp_path / "out"
    for given, output, message in (
        (llama, llama, "never changes its input"),
        (llama, llama / "small", "never changes its input"),
        (llama, chats, "not a folder"),
        (llama, None, "needs an output"),
        (llama / "tokenizer.json", out, "only a tokenizer"),
    ):
        with pytest.raises(Error, match=message):
            andrea_tok.trim(given, chats, output, overwrite=True)
    andrea_tok.trim(llama, chats, out)
    written(out / "notes.txt", "mine")
    andrea_tok.trim(llama, chats, out, min_count=3)
    weights = bytearray((out / "model.safetensors").read_bytes())
    weights[-1] ^= 1  # as if it had been fine-tuned in place
    written(out / "model.safetensors", bytes(weights)), written(out / "vocab.json", "{}")
    before = contents(out)
    with pytest.raises(Error, match=r"model\.safetensors exists, and is not as andrea-tok wrote it"):
        andrea_tok.trim(llama, chats, out)

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("andrea_tok.trimming.model.Bpe.trimmed", lambda *_: 1 / 0)
        andrea_tok.trim(llama, chats, out, overwrite=True)
    assert contents(out) == before
    andrea_tok.trim(llama, chats, out, overwrite=True)
    assert contents(out).keys() == before.keys() - {"vocab.json"} and contents(out)["notes.txt"] == b"mine"


def test_the_licence_goes_with_a_trimmed_model(llama, chats, tmp_path):
    written(llama / "LICENSE", "Share alike.")
    andrea_tok.trim(llama, chats, tmp_path / "out")
    assert (tmp_path / "out/LICENSE").read_text() == "Share alike."
