"""The network of Iwata and Kumagai, "Meta-learning from Tasks with Heterogeneous Attribute Spaces" (2020).

The paper's responses are the J * K columns of `Support.y`. It gives attributes and responses the same
networks in Eqs. 1-3, so they go through together, as I + J * K columns. Shapes below leave out B.
"""

import torch
from torch import Tensor

from fewtab_train.batch import Batch, Queries, Support
from fewtab_train.networks.base import Network, Tensors
from fewtab_train.networks.deep_set import DeepSet, FeedForward, shares
from fewtab_train.networks.losses import cross_entropy, squared_error


class PaperNetwork(Network):
    capabilities = ("regress", "classify")
    separable = False

    def __init__(self, width: int = 32, iterations: int = 1, dropout: float = 0.1) -> None:
        super().__init__()
        self.iterations = iterations  # L
        self.marginals = DeepSet([1], width, dropout)  # Eq. 1
        self.instances = DeepSet([1, width], width, dropout)  # Eq. 2
        self.columns = DeepSet([1, width], width, dropout)  # Eq. 3
        self.queries = DeepSet([1, width], width, dropout)  # Eq. 4
        self.response = FeedForward([width, width], width, 1, dropout)  # Eq. 5

    def encode(self, support: Support) -> Tensors:
        state = self.infer(support)
        return state | {"prototypes": prototypes(self.embed(state, support.x.mT), support)}

    def predict(self, state: Tensors, queries: Queries) -> Tensors:
        z = self.embed(state, queries.q)
        return {"mean": self.respond(state, z), "logits": class_logits(z, state["prototypes"])}

    def loss(self, batch: Batch) -> Tensor:
        state = self.infer(batch.support)
        z = self.embed(state, batch.queries.q)
        if batch.categorical:
            centres = prototypes(self.embed(state, batch.support.x.mT), batch.support)
            return cross_entropy(class_logits(z, centres), batch).mean()
        return squared_error(self.respond(state, z), batch).mean()  # Eq. 7

    def infer(self, support: Support) -> Tensors:
        """The inference network of section 3.2.1."""
        x, y = support.x.mT, support.y.mT.flatten(-3, -2)  # (I, N), (J * K, N)
        observed = support.y_mask.unsqueeze(-1).expand_as(support.y).mT.flatten(-3, -2)
        attribute_shares = shares(support.x_mask.amax(-2), -1).unsqueeze(-1)  # (I, 1)
        cells = torch.cat([x, y], -2).unsqueeze(-1)  # (columns, N, 1)
        down = shares(torch.cat([torch.ones_like(x), observed], -2), -1)  # 1 / N
        across = torch.cat([attribute_shares.expand_as(x), shares(observed, -2)], -2)  # 1 / I, 1 / J

        vectors = self.marginals(cells, weights=down, axis=-1)  # Eq. 1: (columns, D)
        for _ in range(self.iterations):
            u = self.instances(cells, vectors.unsqueeze(-2), weights=across, axis=-2)  # Eq. 2: (N, D)
            vectors = self.columns(cells, u.unsqueeze(-3), weights=down, axis=-1)  # Eq. 3

        v, c = vectors.split([x.shape[-2], y.shape[-2]], -2)
        return {
            "attribute_vectors": v.unsqueeze(-3).expand(*support.x_mask.shape, -1),  # (J, I, D)
            "response_vectors": c.unflatten(-2, (support.y.shape[-3], support.y.shape[-1])),  # (J, K, D)
            "attribute_shares": attribute_shares,
        }

    def embed(self, state: Tensors, q: Tensor) -> Tensor:
        """Eq. 4: rows (I, M) to their latent vectors z, (M, D)."""
        v = state["attribute_vectors"].select(-3, 0)  # the same for every response
        z: Tensor = self.queries(q.unsqueeze(-1), v.unsqueeze(-2), weights=state["attribute_shares"], axis=-2)
        return z

    def respond(self, state: Tensors, z: Tensor) -> Tensor:
        """Eq. 5: (J, K, M)."""
        y: Tensor = self.response(state["response_vectors"].unsqueeze(-2), z[..., None, None, :, :])
        return y.squeeze(-1)


def prototypes(z: Tensor, support: Support) -> Tensor:
    """Section 3.4: the mean of the support rows' z (N, D) in each class, (J, K, D)."""
    members = (support.y == 1) * support.y_mask.unsqueeze(-1)
    return shares(members, -2).mT @ z.unsqueeze(-3)


def class_logits(z: Tensor, centres: Tensor) -> Tensor:
    """Minus the squared distance from each z (M, D) to each prototype (J, K, D), as (J, K, M).

    The square of z is left out: it is the same for every class, and would swamp the rest in a far-out query.
    """
    return 2 * centres @ z.mT.unsqueeze(-3) - centres.square().sum(-1, keepdim=True)
