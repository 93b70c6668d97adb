import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from texts import STEMS, dialogues, foreign, json_lines, prose, said, written

import andrea_tok


@pytest.mark.outside
def test_the_chat_model_learns_to_stop(tmp_path):
    pytest.importorskip("trl")
    chats = [said(f"Do you {one} or {other}?", f"I {one}.") for one in STEMS[:16] for other in STEMS[16:32]]
    (tmp_path / "chats.jsonl").write_bytes(json_lines(chats, "messages"))
    script = Path(__file__).parent.parent / "examples/chat_model.py"
    command = [sys.executable, script, "chats.jsonl", "--vocab-size", "290", "--steps", "40", "--prompts", "5"]
    environment = {**os.environ, "HF_HOME": str(tmp_path / "cache"), "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.endswith("5 of 5 replies ended on EOS\n"), done.stderr


@pytest.mark.slow
def test_mixed_training_follows_its_losses_and_resumes(tmp_path):
    pytest.importorskip("torch")
    written(tmp_path / "prose.txt", prose(0, 50_000))
    written(tmp_path / "greek.txt", foreign(0, 30_000))
    written(tmp_path / "chats.jsonl", json_lines(dialogues(100), "messages"))
    script = Path(__file__).parent.parent / "examples/mixed_training.py"
    command = [sys.executable, script, "prose.txt", "greek.txt", "chats.jsonl", "--vocab-size", "400", "--steps", "3"]
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.endswith("6 of 6 batches are the same after resuming\n"), done.stderr
    rounds = re.findall(r"([\d.]+) bits per byte.* next weight (\d+)%", done.stdout)
    assert rounds[9:15] == rounds[15:] and float(rounds[-1][0]) < float(rounds[2][0])
    assert len({weight for _, weight in rounds}) > 1


@pytest.mark.parametrize(
    "record", [{"text": "She walked on."}, {"prompt": "She walked", "completion": " on."}], ids=["text", "completion"]
)
@pytest.mark.outside
def test_trl_teaches_a_model_without_chat_to_stop(tok, record, tmp_path):
    trl = pytest.importorskip("trl")
    from datasets import Dataset
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    andrea_tok.export(tok, tmp_path)
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    trainer = trl.SFTTrainer(
        LlamaForCausalLM(LlamaConfig(vocab_size=len(tok), **shape)),
        trl.SFTConfig(tmp_path / "model", bf16=False, use_cpu=True, report_to="none"),
        train_dataset=Dataset.from_list([record]),
        processing_class=AutoTokenizer.from_pretrained(tmp_path),
    )
    (batch,) = trainer.get_train_dataloader()
    assert batch["input_ids"].tolist() == [[*tok.encode("She walked on.", bos=True), tok.bos_id]]
    assert batch["labels"][0, -1] == tok.bos_id


@pytest.mark.slow
def test_the_recipe_for_megatron_ends_documents_and_not_turns(portable, tmp_path, monkeypatch):
    """Megatron's end-of-document id is the tokenizer's EOS."""
    from transformers import AutoTokenizer

    monkeypatch.chdir(tmp_path)
    andrea_tok.export(portable, "hf-tokenizer")
    page = (Path(__file__).parent.parent / "docs/training-models.md").read_text("utf-8")
    (recipe,) = re.findall(r"python -c '(.*?)'", page, re.DOTALL)
    exec(recipe, {})
    theirs = AutoTokenizer.from_pretrained("megatron-tokenizer")
    ids, _ = portable.encode_chat(said("Hi", "Hello", "More?", "Yes"))
    assert ids.count(theirs.eos_token_id) == 1 and len(theirs) == len(portable)
