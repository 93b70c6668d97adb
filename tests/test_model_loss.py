"""`compare --model-loss` and `sweep --model-loss`, with models of a few steps."""

import dataclasses
import json
import math
import re
import signal
import subprocess
import sys

import pytest
from texts import dialogues, json_lines, prose, written

import andrea_tok
from andrea_tok import Error, InputWarning
from andrea_tok.measure import model_text
from andrea_tok.measure.sweep import by_loss

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("finished_runs")]
TINY = {"model_loss": True, "d_model": 16, "train_tokens": "6k", "seeds": 2}
FLAGS = "--model-loss", "--d-model", 16, "--train-tokens", "3k", "--seeds", 1


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    return written(folder / "training", prose(0, 60_000)), written(folder / "held", prose(1, 5000) + " ☃")


@pytest.fixture(scope="module")
def compared(texts, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        return andrea_tok.compare(*texts, segments=200, against=["byte", "word"], **TINY)


def with_losses(result, **losses):
    runs = {
        name: dataclasses.replace(result.model_loss.runs[name], curves=[[value] for value in values])
        for name, values in losses.items()
    }
    return dataclasses.replace(result, model_loss=dataclasses.replace(result.model_loss, runs=runs))


def test_each_lossless_tokenizer_has_a_figure_for_each_seed(compared):
    found = {name: score["model_bits_per_byte"] for name, score in compared.to_dict()["tokenizers"].items()}
    assert found.pop("word") is None and "loses text: word" in compared.verdict
    for name, (first, second) in found.items():
        score = compared.tokenizers[name]
        by_lot = math.log2(score.vocab_size) / score.bytes_per_token
        assert first != second and score.bigram_bits_per_byte < first < by_lot
        assert all(curve[0] > curve[-1] for curve in compared.model_loss.runs[name].curves)
    assert json.loads(json.dumps(compared.to_dict()))["model_loss"]["seeds"] == [0, 1]


def test_compute_is_equal_with_the_output_layer_counted(compared, texts):
    runs = compared.model_loss.runs
    assert runs["guided"].tokens == runs["bpe"].tokens == 6016  # whole windows
    assert runs["byte"].tokens == pytest.approx(6000 * (12 * 16 + 457) / (12 * 16 + 257), abs=64)
    assert runs["byte"].passes == pytest.approx(runs["byte"].tokens / texts[0].stat().st_size, rel=0.001)
    assert runs["guided"].passes == pytest.approx(6016 * compared.tokenizers["guided"].bytes_per_token / 62e3, rel=0.1)
    assert f"{runs['byte'].passes:.2g} to " in compared.verdict and "passes over the training" in compared.verdict


def test_every_held_out_byte_is_scored_once_and_no_separator(texts, tmp_path, monkeypatch):
    """A model that is not trained, and has an empty table, gives each of its 320 rows the same chance."""
    monkeypatch.setattr("andrea_tok.modelling.gpt._EMBEDDING_SCALE", 0)
    monkeypatch.setattr("andrea_tok.modelling.training._ADAM_RATE", 0)
    held = written(tmp_path / "held.jsonl", json_lines(prose(seed, 100) for seed in range(30)))
    result = andrea_tok.sweep(texts[0], held, sizes=[20, 50], **TINY | {"train_tokens": 128, "seeds": 1})
    assert result.model_loss.heldout_bytes == result.heldout_text["bytes"]
    for step in result.sizes:
        assert step.model_bits_per_byte == pytest.approx([math.log2(320) / step.bytes_per_token], rel=1e-5)


def test_a_short_run_reads_from_all_the_text_and_not_just_its_start(tmp_path, monkeypatch):
    read = []

    def finish_all(runs, *_):
        read.extend(run.training for run in runs)
        return [[1.0] for _ in runs]

    monkeypatch.setattr("andrea_tok.modelling.schedule.finish_all", finish_all)
    file = written(tmp_path / "sorted.jsonl", json_lines(["first half"] * 2000 + ["second part"] * 2000))
    andrea_tok.sweep(file, sizes=[4], save=tmp_path, **TINY | {"train_tokens": 128, "seeds": 1})
    text = andrea_tok.load(tmp_path / "guided-4.json").decode(read[0], skip_invalid=True)
    assert "first half" in text and "second part" in text


def test_a_run_depends_on_neither_its_neighbours_nor_the_callers_state(compared, texts):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    alone = andrea_tok.sweep(*texts, sizes=[200], threads=1, **TINY)
    assert alone.sizes[0].model_bits_per_byte == pytest.approx(compared.tokenizers["guided"].model_bits_per_byte)
    assert torch.equal(state, torch.get_rng_state()) and torch.get_num_threads() == threads


@pytest.mark.parametrize(
    ("ours", "bpe", "words"),
    [
        ([1.90, 1.92], [2.00, 2.01], "guided gives a better model than BPE"),
        ([2.10, 2.12], [2.00, 2.01], "guided gives a worse model than BPE"),
        ([1.90, 2.00], [2.00, 2.01], "no clear difference between the models of guided and BPE"),
        ([1.95, 1.96], [1.96, 2.06], "no clear difference between the models of guided and BPE"),
        ([1.90], [2.00], "one seed can show no clear difference"),
    ],
)
def test_the_verdict_sets_the_gap_beside_the_spread(compared, ours, bpe, words):
    assert words in with_losses(compared, guided=ours, bpe=bpe).verdict


def test_the_verdict_names_any_that_did_better(compared):
    result = with_losses(compared, guided=[1.9, 1.9], bpe=[2, 2], classic=[1.8, 1.8], byte=[3, 3])
    assert "worse model than classic" in result.verdict and "than byte" not in result.verdict
    assert [row[3] for row in result._drawing().tables[0].rows] == ["", "+5.26%", "-5.26%", "+57.89%"]


def test_the_page_has_the_curves(compared, tmp_path):
    compared.save_html(tmp_path / "page.html")
    assert 'alt="Loss curves"' in (tmp_path / "page.html").read_text()
    assert compared._drawing().losses["bpe"] == compared.model_loss.runs["bpe"].curves


def test_it_says_how_long_it_will_take_and_never_trains_a_run_twice(cli, texts, finished_runs):
    command = "sweep", texts[0], "--heldout", texts[1], "--sizes", "20,50", "--json", *FLAGS
    _, first, told = cli(*command)
    assert re.search(r"passes over.*Training 2 models on the .PU, which will take about \d+ .*Model 1 of 2", told, re.S)
    _, again, told = cli(*command)
    assert again == first and "2 of 2 runs finished earlier" in told and "Training" not in told
    next(finished_runs.iterdir()).write_text("[1.5")  # as a full disk might leave it
    assert "Training 1 model " in cli(*command)[2]
    for change in (["--seeds", 2], ["--layers", 2], ["--untied"], ["--train-tokens", "2k"]):
        assert "Training 2 models" in cli(*command, *change)[2]


def test_a_comparison_resumes_though_its_baselines_are_trained_again(cli, texts):
    command = "compare", texts[0], "--heldout", texts[1], "-n", 100, "--against", "unigram", *FLAGS
    assert "Training 4 models" in cli(*command)[2]
    assert "4 of 4 runs finished earlier" in cli(*command)[2]


def test_ctrl_c_stops_at_once_and_keeps_the_finished_runs(cli, texts, finished_runs, tmp_path):
    code = (
        "import itertools\n"
        "from andrea_tok.modelling.learner import Learner\n"
        "steps = Learner.steps\n"
        "def endless_after_seed_0(self, with_curve=True):\n"
        "    return itertools.repeat(1) if self._run.seed else steps(self, with_curve)\n"
        "Learner.steps = endless_after_seed_0\n"
        "from andrea_tok.cli import main; main()"
    )
    command = "sweep", texts[0], "--heldout", texts[1], "--sizes", 20, *FLAGS, "--seeds", 2, "--save", tmp_path
    with subprocess.Popen([sys.executable, "-c", code, *map(str, command)], stderr=subprocess.PIPE) as process:
        try:
            assert any(line.startswith(b"Model 1 of 2") for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert (tmp_path / "guided-20.json").exists() and "1 of 2 runs finished earlier" in cli(*command)[2]


def test_progress_reaches_a_callback_and_a_cache_that_cannot_be_written_only_warns(texts, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(texts[0]))
    seen = []
    with pytest.warns(InputWarning, match="cannot be kept"):
        andrea_tok.sweep(*texts, sizes=[20], progress=seen.append, **TINY)
    assert seen[-1].unit == "step" and seen[-1].done == seen[-1].total > 0 and "will take" in seen[-1].stage


def test_sweep_recommends_by_the_loss_and_gives_the_middle_size_the_budget(texts):
    result = andrea_tok.sweep(*texts, sizes=[30, 300, 90_000, 99_000], **TINY)
    small, middle, full = (runs.tokens for runs in result.model_loss.runs.values())
    assert small > middle == 6016 > full and "6,000 tokens of N = 300" in result.verdict
    assert result.sizes[2].model_bits_per_byte == result.sizes[3].model_bits_per_byte  # one vocabulary
    assert result.recommended == by_loss(result.sizes)[0].segments and "lowest loss" in result.rule
    assert "about cost" not in result.verdict and "N = 30" in result._drawing().losses

    def choice(*losses):
        steps = [dataclasses.replace(s, model_bits_per_byte=own) for s, own in zip(result.sizes, losses, strict=False)]
        return result.sizes.index(next(s for s in result.sizes if s.segments == by_loss(steps)[0].segments))

    assert choice([2.2, 2.21], [2.1, 2.11], [2.0, 2.01]) == 2
    assert choice([2.2, 2.21], [2.0, 2.03], [2.0, 2.01]) == 1
    assert choice([2.0, 2.03], [2.0, 2.02], [2.0, 2.01]) == 0
    assert choice([2.2], [2.0], [2.1]) == 1


def test_the_default_model_is_small_and_reads_conversations(tmp_path):
    chats = written(tmp_path / "chats.jsonl", json_lines(dialogues(60), "messages"))
    result = andrea_tok.sweep(chats, sizes=[50], chat="chatml", model_loss=True, train_tokens=500, seeds=1)
    assert (result.model_loss.d_model, result.model_loss.layers, result.model.d_model) == (128, 2, 128)
    assert result.model_loss.heldout_bytes == result.heldout_text["bytes"]


def test_repeating_a_sample_gets_a_warning(texts, monkeypatch):
    monkeypatch.setattr(model_text, "MEMORY_PER_BYTE", 200_000)
    with pytest.warns(InputWarning, match="repeat a sample of .* raise --max-memory"):
        andrea_tok.sweep(*texts, sizes=[100], **TINY | {"train_tokens": "12k", "seeds": 1})


def test_mistakes_are_refused_before_the_text_is_read(texts, tmp_path, monkeypatch):
    for wrong, words in (
        ({"seeds": 0}, "number of seeds"),
        ({"train_tokens": "lots"}, "such as 300M"),
        ({"train_tokens": 5}, "from 128"),
        ({"layers": 0}, "number of layers"),
    ):
        with pytest.raises(Error, match=words):
            andrea_tok.compare("no such file", **TINY | wrong)
    andrea_tok.count(texts[0], tmp_path / "counts")
    with pytest.raises(Error, match="--model-loss needs text"):
        andrea_tok.sweep(tmp_path / "counts", texts[1], **TINY)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(Error, match=r"andrea-tok\[model-loss\]"):
        andrea_tok.sweep("no such file", **TINY)
