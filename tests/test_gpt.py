"""The model that judges vocabularies, beside PyTorch's own parts."""

import dataclasses
import math

import numpy as np
import pytest

pytestmark = pytest.mark.slow
torch = pytest.importorskip("torch")

from andrea_tok.modelling.learner import Learner  # noqa: E402
from andrea_tok.modelling.muon import orthogonalised  # noqa: E402
from andrea_tok.modelling.run import Run, recall, remember  # noqa: E402
from andrea_tok.modelling.shape import CONTEXT, Shape  # noqa: E402
from andrea_tok.modelling.training import SummedCrossEntropy, batches, losses, new_model, training_steps  # noqa: E402

CYCLE = np.arange(1000, dtype=np.uint32) % 11


@pytest.fixture(autouse=True)
def one_thread():
    """Threads that wait for each other are many times slower while other tests run."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def trained(shape, steps):
    model = new_model(shape, 64, 0, "cpu")
    assert list(training_steps(model, steps, batches(CYCLE, steps, steps, 0))) == list(range(1, steps + 1))
    return model


def all_losses(model, ids):
    return [np.concatenate(column) for column in zip(*losses(model, ids), strict=True)]


def test_the_loss_and_its_gradients_are_those_of_pytorch():
    generator = torch.Generator().manual_seed(0)
    states, table = (torch.randn(rows, 8, generator=generator, requires_grad=True) for rows in (300, 20))
    targets = torch.randint(20, (300,), generator=generator)
    ours = SummedCrossEntropy.apply(states, table, targets) / 3
    theirs = torch.nn.functional.cross_entropy(states @ table.T, targets, reduction="sum") / 3
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(loss, (states, table)) for loss in (ours, theirs)))


@pytest.mark.parametrize("size", [(8, 30), (30, 8)])
def test_muon_evens_out_the_singular_values(size):
    matrix = torch.randn(size, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    assert (left.T @ orthogonalised(matrix) @ right.T - torch.eye(8)).abs().max() < 0.35


@pytest.mark.parametrize("shape", [Shape(15, 1), Shape(100, 2, tied=False)])
def test_it_learns_at_any_width_and_never_sees_ahead(shape):
    model = trained(shape, 60)
    targets, nats = all_losses(model, CYCLE[:300])
    assert targets.tolist() == CYCLE[1:300].tolist() and nats.mean() < 1.2  # with no context, 2.4
    changed = np.concatenate([CYCLE[:100], CYCLE[:200]])
    other = all_losses(model, changed)[1]
    assert other[:99] == pytest.approx(nats[:99], abs=1e-5) and other[99] > nats[99] + 0.3


@pytest.mark.parametrize("tied", [True, False])
def test_the_count_of_parameters_is_that_of_the_matrices(tied):
    shape = Shape(128, 3, tied)
    matrices = [item for item in new_model(shape, 640, 0, "cpu").parameters() if min(item.shape) > 1 < item.ndim]
    assert sum(item.numel() for item in matrices) == shape.parameters(640)


def test_a_run_reads_each_window_once_and_wraps_round():
    ids = np.arange(5 * CONTEXT, dtype=np.uint32)
    steps = list(batches(ids, 7, 3, 0))
    assert [len(step) for step in steps] == [3, 2, 2]
    assert sorted(torch.cat(steps)[:, :-1].flatten().tolist()) == sorted(np.resize(ids, 7 * CONTEXT).tolist())
    assert not torch.equal(torch.cat(steps), torch.cat(list(batches(ids, 7, 3, 1))))


def run_on_the_cycle():
    """The ids 0 to 9 are entries, and 10 separates documents."""
    sizes = {"entries": 10, "separators": 1, "windows": 8, "heldout_bytes": 500}
    return Run("cycle", seed=0, shape=Shape(16, 1), training=CYCLE, heldout=CYCLE, device="cpu", **sizes)


def test_the_loss_on_separators_does_not_count():
    learner = Learner(run_on_the_cycle())
    list(learner.steps())
    nats = np.concatenate([nats for _, nats in losses(learner._model, CYCLE)])
    on_entries = nats[CYCLE[1:] != 10].sum()
    assert learner.curve()[-1] == pytest.approx(on_entries / math.log(2) / 500, rel=1e-4)


@pytest.mark.parametrize("text", ["training", "heldout"])
def test_a_result_is_not_recalled_for_other_text_of_the_same_size(finished_runs, text):
    run = run_on_the_cycle()
    remember(run, [1.5] * 8)
    assert recall(run_on_the_cycle()) == [1.5] * 8
    assert recall(dataclasses.replace(run, **{text: CYCLE[::-1].copy()})) is None
