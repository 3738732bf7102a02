"""The sampler covers what the runtime meets, and leaks nothing from the queries."""

import numpy as np
import pytest
import torch

from fewtab_train import episode
from fewtab_train.episode import Shape
from fewtab_train.episodes import EpisodeMix, Sampler
from fewtab_train.generator import generate_table
from fewtab_train.pool import Prepared
from fewtab_train.table import Table


def draws(tables, count, **mix):
    sampler = Sampler(tables, EpisodeMix(batch_cells=200, **mix))
    return [sampler.draw(np.random.default_rng(seed)) for seed in range(count)]


def test_the_default_mix_covers_every_use():
    batches = draws([], 600)
    supports = [batch.support for batch in batches]
    rows, attributes = np.array([support.x.shape[1:] for support in supports]).T
    assert rows.min() <= 2 and 200 < rows.max() <= 256
    assert attributes.min() == 1 and attributes.max() >= 100
    assert {1, 2, 3} <= {support.y.shape[1] for support in supports}
    assert {1, 2, 10} <= {support.y.shape[3] for support in supports}
    assert any(support.x_gaps.any() for support in supports)
    assert any(not support.y_mask.all() for support in supports)
    assert any((support.x_mask != support.x_mask[:, :1]).any() for support in supports)
    assert any(batch.categorical and batch.support.y.sum(2).std(-1).max() > 3 for batch in batches)
    assert all(tensor.isfinite().all() for batch in batches for tensor in (*batch[0], *batch[1], *batch[2:]))


def test_a_seed_decides_the_batch():
    first, second = draws([], 5), draws([], 5)
    assert all(torch.equal(a.truth, b.truth) for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize("sensors", [0.0, 1.0])
def test_no_response_may_use_its_own_column_and_no_query_is_a_support_row(sensors):
    table = Table("noise", np.random.default_rng(0).normal(size=(400, 6)))
    for batch in draws([table], 40, generated=0.0, classification=0.0, sensors=sensors, gaps=0.0):
        x, _, usable, y, _ = batch.support
        assert torch.cdist(x, batch.queries.q.mT, p=1).min() > 0
        correlation = y[..., 0] @ x / x.shape[1]
        assert x.shape[1] < 8 or (correlation * usable).abs().max() < 0.999


def test_a_named_response_is_the_only_one():
    values = np.random.default_rng(0).normal(size=(100, 4))
    values[:, 1] = np.arange(100) % 2
    for batch in draws([Table("flag", values, response=1)], 30, generated=0.0, gaps=0.0, sensors=0.0):
        assert all(len(response.unique()) <= 2 for response in batch.support.y.flatten(0, 1))


def test_every_class_has_a_support_row_and_its_one_hot_columns_are_left_out():
    rng = np.random.default_rng(0)
    table = Prepared(generate_table(rng, columns=3, classes=5))
    drawn = episode.class_episode(rng, table, Shape(7, 20, table.width, 1, 5), 2, balanced=False)
    assert set(drawn.y[:7, 0]) == set(range(5))
    assert np.count_nonzero(drawn.x.any(0)) == 2
