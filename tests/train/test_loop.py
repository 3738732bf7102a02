import math
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from fewtab.errors import InputError
from fewtab_train.checkpoint import BEST, LAST, load_checkpoint
from fewtab_train.feed import Feed
from fewtab_train.history import History
from fewtab_train.loop import fit
from fewtab_train.optimisers import Muon
from fewtab_train.schedule import Schedule

SCHEDULE = Schedule(steps=30, learning_rate=0.01, warm_up=3, validate_every=10)


class Toy(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Dropout(0.2), nn.Linear(32, 1))

    def loss(self, x):
        return (self.layers(x)[:, 0] - x[:, 0]).square().mean()


def draw(rng):
    return torch.from_numpy(rng.normal(size=(64, 16))).float()


def validate(network):
    return network.loss(draw(np.random.default_rng(99))).item()


def same(a, b):
    return all(torch.equal(a[name], b[name]) for name in a)


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr(History, "plot", lambda self, path: None)


@pytest.mark.parametrize("optimiser", ["adam", "adamw", "muon"])
def test_learns_and_keeps_the_best_weights(optimiser):
    network = Toy()
    history = fit(network, draw, validate, replace(SCHEDULE, optimiser=optimiser, steps=65))
    assert history.steps == [0, 10, 20, 30, 40, 50, 60, 65]
    assert validate(network) == min(history.validation) < 0.2 * history.validation[0]


@pytest.mark.parametrize("seconds_between_saves", [0, 1000])
def test_an_interrupted_run_resumes_exactly(tmp_path, monkeypatch, seconds_between_saves):
    monkeypatch.setattr("fewtab_train.recorder.SECONDS_BETWEEN_SAVES", seconds_between_saves)
    schedule = replace(SCHEDULE, optimiser="muon", average=0.9)
    whole = Toy()
    expected = fit(whole, draw, validate, schedule)
    allowed = iter(range(17))

    def draw_until_killed(rng):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return draw(rng)

    with pytest.raises(KeyboardInterrupt):
        fit(Toy(), draw_until_killed, validate, schedule, tmp_path)
    assert load_checkpoint(tmp_path / LAST)["step"] == (10 if seconds_between_saves else 17)
    history = fit(Toy(), draw, validate, schedule, tmp_path)
    assert (history.training[1:], history.validation) == (expected.training[1:], expected.validation)
    assert same(load_checkpoint(tmp_path / BEST)["weights"], whole.state_dict())


def test_a_checkpoint_of_format_1_still_resumes(tmp_path):
    shutil.copy(Path(__file__).with_name("stored") / LAST, tmp_path)
    schedule, drawn = replace(SCHEDULE, optimiser="muon", average=0.9), []
    history = fit(Toy(), lambda rng: drawn.append(1) or draw(rng), validate, schedule, tmp_path)
    assert (len(drawn), history.steps) == (20, [0, 10, 20, 30])
    assert history.validation == sorted(history.validation, reverse=True)


def test_a_checkpoint_of_a_later_format_is_refused(tmp_path):
    torch.save({"format_version": 99}, tmp_path / LAST)
    with pytest.raises(InputError, match="Upgrade fewtab"):
        load_checkpoint(tmp_path / LAST)


def test_the_folder_of_another_run_is_left_alone(tmp_path):
    fit(Toy(), draw, validate, SCHEDULE, tmp_path)
    before = (tmp_path / BEST).read_bytes()
    with pytest.raises(InputError, match="differs in seed"):
        fit(Toy(), draw, validate, replace(SCHEDULE, seed=1), tmp_path)
    assert (tmp_path / BEST).read_bytes() == before


def test_patience_stops_early_and_restores_the_start():
    network, scores = Toy(), iter([1.0, math.nan, 2.0, 0.0])
    history = fit(network, draw, lambda _: next(scores), replace(SCHEDULE, patience=2))
    assert history.steps == [0, 10, 20]
    assert same(network.state_dict(), Toy().state_dict())


def test_steps_with_no_finite_loss_are_skipped():
    network = Toy()
    history = fit(network, lambda rng: draw(rng) * rng.choice([1, 1, 1, math.inf]), validate, SCHEDULE)
    assert 0 < history.skipped < 15
    assert history.validation[-1] < history.validation[0]
    with pytest.raises(InputError, match="not finite"):
        fit(network, lambda rng: draw(rng) * math.nan, validate, SCHEDULE)


def test_the_rate_rises_holds_and_falls():
    schedule = Schedule(steps=100, learning_rate=1, warm_up=10, decay=0.5)
    assert [schedule.rate_at(step) for step in (0, 9, 50, 75, 99)] == [0.1, 1, 1, 0.5, 0.02]
    assert replace(schedule, decay=0).rate_at(99) == 1


def test_workers_prepare_the_same_batches_and_ranks_differ():
    def batches(rank, workers):
        return torch.stack(list(Feed(draw, 0, rank).batches(range(3, 7), torch.device("cpu"), workers)))

    assert torch.equal(batches(0, workers=0), batches(0, workers=1))
    assert (batches(0, workers=0) != batches(1, workers=0)).all()


def test_muon_moves_as_pytorchs_does():
    torch.manual_seed(0)
    shapes = [(16, 48), (16, 48), (48, 16)]
    ours, theirs = ([torch.zeros(shape) for shape in shapes] for _ in range(2))
    optimisers = Muon(ours, 0.1), torch.optim.Muon(theirs, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for a, b in zip(ours, theirs, strict=True):
            a.grad = b.grad = torch.randn_like(a)
        for optimiser in optimisers:
            optimiser.step()
    for a, b in zip(ours, theirs, strict=True):
        assert (a - b).norm() < 0.03 * b.norm()  # the precision of bfloat16
