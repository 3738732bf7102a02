"""The paper's network against its equations, written out one number at a time."""

import pytest
import torch

from fewtab_train.batch import Batch, Queries, Support
from fewtab_train.networks.deep_set import FeedForward, dropout_mask
from fewtab_train.networks.paper import PaperNetwork


def apply(network, *parts):
    """A plain three-layer network on the concatenation of the parts."""
    weight = torch.cat([layer.weight for layer in network.first], 1)
    first = weight @ torch.cat([part.reshape(-1) for part in parts]) + network.first[0].bias
    return network.last(network.middle(first.relu()).relu())


def mean(terms):
    terms = list(terms)
    return sum(terms) / len(terms) if terms else torch.zeros(32, dtype=torch.float64)


def infer(net, x, y):
    """Eqs. 1-3 for x (N, I) and y (N, J). A NaN in y is left out of every mean."""

    def column(block, values, u=None):
        rows = [n for n in range(len(values)) if not values[n].isnan()]
        return apply(block.g, mean(apply(block.f, values[n], *([u[n]] if u else [])) for n in rows))

    def row_mean(vectors, values):
        pairs = zip(values, vectors, strict=True)
        return mean(apply(net.instances.f, value, vector) for value, vector in pairs if not value.isnan())

    v = [column(net.marginals, values) for values in x.T]
    c = [column(net.marginals, values) for values in y.T]
    for _ in range(net.iterations):
        u = [apply(net.instances.g, row_mean(v, x[n]) + row_mean(c, y[n])) for n in range(len(x))]
        v = [column(net.columns, values, u) for values in x.T]
        c = [column(net.columns, values, u) for values in y.T]
    return v, c


def embed(net, v, row):
    """Eq. 4."""
    return apply(net.queries.g, mean(apply(net.queries.f, row[i], v[i]) for i in range(len(v))))


def make_batch(N, I, J, K, M=3, B=2):
    torch.manual_seed(N + I + J + K)

    def normal(*shape):
        return torch.randn(shape, dtype=torch.float64)

    def responses(rows):
        codes = (torch.arange(rows) + torch.randint(K, (B, J, 1))) % K
        return normal(B, J, rows, 1) if K == 1 else torch.eye(K, dtype=torch.float64)[codes]

    def ones(*shape):
        return torch.ones(shape, dtype=torch.float64)

    support = Support(normal(B, N, I), normal(B, N, I).abs(), ones(B, J, I), responses(N), ones(B, J, N))
    queries = Queries(normal(B, I, M), normal(B, I, M).abs())
    return Batch(support, queries, responses(M).mT, ones(B, J, M), normal(B, J).abs())


def make_network(iterations=1):
    torch.manual_seed(iterations)
    return PaperNetwork(iterations=iterations).double().eval()


@pytest.mark.parametrize("iterations", [0, 1, 3])
@pytest.mark.parametrize(("N", "I", "J"), [(1, 1, 1), (4, 3, 2)])
def test_regression_follows_the_equations(iterations, N, I, J):
    net, batch = make_network(iterations), make_batch(N, I, J, K=1)
    state, errors = net.encode(batch.support), []
    for b in range(2):
        v, c = infer(net, batch.support.x[b], batch.support.y[b, :, :, 0].T)
        z = [embed(net, v, row) for row in batch.queries.q[b].T]
        y = torch.stack([torch.cat([apply(net.response, c_j, z_m) for z_m in z]) for c_j in c])  # Eq. 5
        torch.testing.assert_close(state["attribute_vectors"][b], torch.stack(v).expand(J, -1, -1))
        torch.testing.assert_close(state["response_vectors"][b, :, 0], torch.stack(c))
        torch.testing.assert_close(net.predict(state, batch.queries)["mean"][b, :, 0], y)
        errors.append(((y - batch.truth[b, :, 0]) * batch.unit[b, :, None]).square().mean())  # Eq. 7
    torch.testing.assert_close(net.loss(batch), mean(errors))


def test_classification_follows_section_3_4():
    net, batch = make_network(), make_batch(N=7, I=2, J=2, K=3)
    batch.support.y[:, 1, 0] = batch.support.y_mask[:, 1, 0] = 0
    probabilities, losses = net(batch.support, batch.queries)["logits"].softmax(-2), []
    for b in range(2):
        x, y = batch.support.x[b], batch.support.y[b].clone()
        y[1, 0] = torch.nan
        v, _ = infer(net, x, torch.cat(list(y), 1))
        for j in range(2):
            centres = [mean(embed(net, v, row) for row in x[y[j, :, k] == 1]) for k in range(3)]
            for m, row in enumerate(batch.queries.q[b].T):
                odds = torch.stack([(-(embed(net, v, row) - z).square().sum()).exp() for z in centres])
                torch.testing.assert_close(probabilities[b, j, :, m], odds / odds.sum())
                losses.append(-(odds / odds.sum())[batch.truth[b, j, :, m].argmax()].log())
    torch.testing.assert_close(net.loss(batch), mean(losses))


def test_masked_cells_are_left_out():
    net, batch = make_network(2), make_batch(N=4, I=3, J=2, K=1)
    support = batch.support
    support.x_mask[:, :, 2] = support.x_mask[:, 0, 1] = 0  # attribute 1 is still open to one response
    support.y_mask[:, :, 0] = support.y_mask[:, 1, 2] = 0
    y = support.y[0, :, :, 0].where(support.y_mask[0] == 1, torch.nan)
    v, c = infer(net, support.x[0, :, :2], y.T)
    expected = apply(net.response, c[1], embed(net, v, batch.queries.q[0, :2, 0]))
    torch.testing.assert_close(net(support, batch.queries)["mean"][0, 1, :, 0], expected)


def test_unscored_queries_do_not_count():
    net, batch = make_network(), make_batch(N=4, I=3, J=1, K=1)
    first = Batch(
        batch.support,
        Queries(*(tensor[..., :1] for tensor in batch.queries)),
        batch.truth[..., :1],
        batch.truth_mask[..., :1],
        batch.unit,
    )
    batch.truth_mask[..., 1:] = 0
    torch.testing.assert_close(net.loss(batch), net.loss(first))


def test_the_task_axis_is_optional():
    net, batch = make_network(), make_batch(N=5, I=3, J=2, K=2)
    alone = net(Support(*(t[1] for t in batch.support)), Queries(*(t[1] for t in batch.queries)))
    for name, together in net(batch.support, batch.queries).items():
        torch.testing.assert_close(alone[name], together[1])


def test_dropout_drops_a_tenth_and_follows_the_seed():
    units = torch.empty(500, 200)
    torch.manual_seed(0)
    first, second = dropout_mask(units, 0.1).isinf(), dropout_mask(units, 0.1).isinf()
    assert first.float().mean() == pytest.approx(0.1, abs=0.005)
    assert (first & second).float().mean() == pytest.approx(0.01, abs=0.002)
    torch.manual_seed(0)
    assert torch.equal(dropout_mask(units, 0.1).isinf(), first)


def test_dropout_gives_the_usual_values_and_gradients():
    layers, x = FeedForward([4], 32, 3, dropout=0.25), torch.randn(50, 4, requires_grad=True)
    torch.manual_seed(0)
    first, second = (dropout_mask(torch.empty(50, 32), 0.25).isfinite() / 0.75 for _ in range(2))
    usual = layers.last(layers.middle(layers.first[0](x).relu() * first).relu() * second)
    torch.manual_seed(0)
    fast = layers(x)
    torch.testing.assert_close(fast, usual)
    torch.testing.assert_close(*(torch.autograd.grad(y.sum(), x) for y in (fast, usual)))


def test_dropout_acts_in_training_only():
    net, batch = make_network(), make_batch(N=4, I=3, J=1, K=1)
    assert net.loss(batch) == net.loss(batch)
    assert net.train().loss(batch) != net.loss(batch)
