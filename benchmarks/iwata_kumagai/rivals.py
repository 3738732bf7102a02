"""The rival networks, built from the same parts as the paper's. They have one response, and K outputs."""

import torch
from torch import Tensor, nn
from torch.func import functional_call, grad, vmap

from fewtab_train.batch import Batch, Queries, Support
from fewtab_train.networks.base import Tensors
from fewtab_train.networks.deep_set import DeepSet, FeedForward, shares
from fewtab_train.networks.losses import cross_entropy, squared_error

WIDTH, DROPOUT = 32, 0.1
ADAPTATION_STEPS = 5


class Rival(nn.Module):
    def loss(self, batch: Batch) -> Tensor:
        return objective(self(batch.support, batch.queries), batch)


class DeepSetRival(Rival):
    """DS: a deep set over a query's attribute values. It never sees the support rows."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.rows = DeepSet([1], WIDTH, DROPOUT)
        self.response = FeedForward([WIDTH], WIDTH, outputs, DROPOUT)

    def forward(self, support: Support, queries: Queries) -> Tensors:
        return answer(self.response(embed(self.rows, queries.q, support)))


class NeuralProcess(Rival):
    """NP: one vector for the task, from each support row's deep set and response, joins the query's."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.rows = DeepSet([1], WIDTH, DROPOUT)
        self.task = DeepSet([WIDTH, outputs], WIDTH, DROPOUT)
        self.response = FeedForward([WIDTH, WIDTH], WIDTH, outputs, DROPOUT)

    def forward(self, support: Support, queries: Queries) -> Tensors:
        rows = embed(self.rows, support.x.mT, support).unsqueeze(-3)  # (1, N, D)
        task = self.task(rows, support.y, weights=shares(support.y_mask, -1), axis=-1)  # (1, D)
        return answer(self.response(embed(self.rows, queries.q, support), task))


class Adapted(Rival):
    """A rival after a few gradient steps on each task's support rows. To train this is MAML."""

    def __init__(self, rival: nn.Module, rate: float) -> None:
        super().__init__()
        self.rival = rival
        self.rate: Tensor
        self.register_buffer("rate", torch.tensor(rate))

    def forward(self, support: Support, queries: Queries) -> Tensors:
        outputs: Tensors = vmap(self._one_task, randomness="same")(support, queries)
        return outputs

    def _one_task(self, support: Support, queries: Queries) -> Tensors:
        own_rows = Queries(support.x.mT, support.x_gaps.mT)
        itself = Batch(support, own_rows, support.y.mT, support.y_mask, unit=torch.ones(1))

        def support_loss(weights: Tensors) -> Tensor:
            return objective(functional_call(self.rival, weights, (support, own_rows)), itself)

        weights: Tensors = dict(self.rival.named_parameters())
        for _ in range(ADAPTATION_STEPS):
            slopes = grad(support_loss)(weights)
            weights = {name: weight - self.rate * slopes[name] for name, weight in weights.items()}
        outputs: Tensors = functional_call(self.rival, weights, (support, queries))
        return outputs


def embed(rows: DeepSet, q: Tensor, support: Support) -> Tensor:
    """Rows (I, M) to vectors (M, D)."""
    z: Tensor = rows(q.unsqueeze(-1), weights=shares(support.x_mask, -1).mT, axis=-2)
    return z


def answer(outputs: Tensor) -> Tensors:
    """Outputs (M, K) in the form that the paper's network gives them."""
    return dict.fromkeys(("mean", "logits"), outputs.mT.unsqueeze(-3))


def objective(outputs: Tensors, batch: Batch) -> Tensor:
    if batch.categorical:
        return cross_entropy(outputs["logits"], batch).mean()
    return squared_error(outputs["mean"], batch).mean()
