"""The default network's closed form and symmetries, which hold for any weights."""

import pytest
import torch

from fewtab_export.examples import Sizes, random_task
from fewtab_train.batch import Queries, Support
from fewtab_train.networks.kernel import KernelNetwork
from fewtab_train.networks.kernel.predictor import _posterior


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return KernelNetwork(width=16, stages=2, head_width=8).eval().requires_grad_(False)


def test_the_posterior_is_the_textbook_one():
    """At the support's own rows, the variance is noise - noise * inverse * noise."""
    support, _ = random_task(Sizes(N=12, I=3, J=1, K=1, M=1), gaps=0.0)
    single = KernelNetwork(width=16, stages=1).eval().requires_grad_(False)  # one noise for all rows
    state = single.encode(support)
    mean, variance = _posterior(state, support.x.T)
    noise, y = state["noise"].squeeze(), support.y.squeeze()
    torch.testing.assert_close(mean.squeeze(), y - y.mean() - noise * state["alpha"].squeeze().float())
    torch.testing.assert_close(variance.squeeze(), noise - noise**2 * state["inverse"][0].diagonal().float())


@pytest.mark.parametrize("classes", [1, 4])
def test_order_changes_nothing_but_order(network, classes):
    support, queries = random_task(Sizes(N=15, I=5, J=3, K=classes, M=6))
    n, i, j, k = (torch.randperm(size) for size in (15, 5, 3, classes))
    x, x_gaps, x_mask, y, y_mask = support
    shuffled = Support(x[n][:, i], x_gaps[n][:, i], x_mask[j][:, i], y[j][:, n][..., k], y_mask[j][:, n])
    after = network(shuffled, Queries(*(cells[i] for cells in queries)))
    for name, before in network(support, queries).items():
        torch.testing.assert_close(after[name], before[j][:, k], atol=1e-4, rtol=1e-4)


def test_masked_rows_and_attributes_are_as_good_as_absent(network):
    support, queries = random_task(Sizes(N=15, I=5, J=1, K=1, M=6), gaps=0.0)
    x, x_gaps, x_mask, y, y_mask = support
    absent = Support(x[:10, :3], x_gaps[:10, :3], x_mask[:, :3], y[:, :10], y_mask[:, :10])
    masked = support._replace(x_mask=x_mask * (torch.arange(5) < 3), y_mask=y_mask * (torch.arange(15) < 10))
    expected = network(absent, Queries(*(cells[:3] for cells in queries)))
    torch.testing.assert_close(network(masked, queries), expected, atol=1e-4, rtol=1e-4)


def test_a_batch_is_its_tasks_one_by_one(network):
    support, queries = random_task(Sizes(N=9, I=4, J=2, K=3, M=5))
    other = support._replace(x=support.x.flip(0))
    stacked = Support(*map(torch.stack, zip(support, other, strict=True)))
    both = network(stacked, Queries(*(torch.stack([cells, cells]) for cells in queries)))
    torch.testing.assert_close(both["logits"][1], network(other, queries)["logits"], atol=1e-4, rtol=1e-4)
