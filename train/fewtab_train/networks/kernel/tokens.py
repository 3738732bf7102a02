"""One token for each attribute and one for the response, and the layers that refine them."""

import torch
from torch import Tensor, nn

from fewtab_train.networks.kernel.summary import (
    ATTRIBUTE_STATISTICS,
    CELL_STATISTICS,
    PAIR_STATISTICS,
    RESPONSE_STATISTICS,
    Summary,
)

_CELL_WIDTH = 32
_HEADS = 4


class Embedding(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attribute = _two_layers(ATTRIBUTE_STATISTICS, width, width)
        self.response = _two_layers(RESPONSE_STATISTICS, width, width)

    def forward(self, summary: Summary) -> Tensor:
        return torch.cat([self.attribute(summary.attributes), self.response(summary.response)], -2)


class CellRound(nn.Module):
    """The paper's Eqs. 2-3 as a residual update. A layer on a concatenation is a sum of smaller layers."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.token_to_row, self.token_to_column = (nn.Linear(width, _CELL_WIDTH) for _ in range(2))
        self.cell_to_row, self.cell_to_column = (
            nn.Linear(CELL_STATISTICS, _CELL_WIDTH, False) for _ in range(2)
        )
        self.row = _two_layers(2 * _CELL_WIDTH, _CELL_WIDTH, _CELL_WIDTH)
        self.column = nn.Linear(_CELL_WIDTH, width)

    def forward(self, tokens: Tensor, summary: Summary) -> Tensor:
        cells = (self.cell_to_row(summary.cells) + self.token_to_row(tokens).unsqueeze(-2)).relu_()
        shares = nn.functional.pad(summary.share.mT, (0, 1))
        pools = torch.cat(
            [shares, summary.in_use * (shares == 0).float()], -2
        )  # the attributes; the response
        pooled = (pools @ cells.flatten(-2)).reshape(*pools.shape[:-1], -1, _CELL_WIDTH)
        rows = self.row(pooled.transpose(-2, -3).flatten(-2))  # Eq. 2: (N, _CELL_WIDTH)
        cells = self.cell_to_column(summary.cells) + self.token_to_column(tokens).unsqueeze(-2)
        columns = summary.weight.mT.unsqueeze(-3) @ (cells + rows.unsqueeze(-3)).relu_()  # Eq. 3
        update: Tensor = self.column(columns.squeeze(-2))
        return tokens + update


class Attention(nn.Module):
    """A pre-norm transformer layer among the tokens, biased by each pair's statistics."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width, bias=False))
        self.pair_bias = nn.Parameter(torch.randn(_HEADS, PAIR_STATISTICS) / 3)
        self.merge = nn.Linear(width + _HEADS, width)
        self.feed_forward = nn.Sequential(nn.LayerNorm(width), _two_layers(width, 2 * width, width))
        self.head_width = width // _HEADS

    def forward(self, tokens: Tensor, summary: Summary) -> Tensor:
        heads = self.project(tokens).unflatten(-1, (3 * _HEADS, self.head_width)).transpose(-2, -3)
        query, key, value = heads.split(_HEADS, -3)
        match = (query * self.head_width**-0.5) @ key.mT
        bias = (self.pair_bias @ summary.pairs.flatten(-2)).reshape(match.shape)
        attention = (match + bias + 1e4 * (summary.in_use.unsqueeze(-3) - 1)).softmax(-1)
        heard = (attention @ value).transpose(-2, -3).flatten(-2)
        tokens = tokens + self.merge(torch.cat([heard, (attention * summary.agreement).sum(-1).mT], -1))
        refined: Tensor = tokens + self.feed_forward(tokens)
        return refined


def apart(tokens: Tensor) -> tuple[Tensor, Tensor]:
    """The attributes' tokens (I, D) and the response's (1, D)."""
    return tokens[..., :-1, :], tokens[..., -1:, :]


def quiet_layer(inputs: int, bias: list[float]) -> nn.Linear:
    """A linear layer whose outputs start close to `bias`."""
    layer = nn.Linear(inputs, len(bias))
    with torch.no_grad():
        layer.weight.mul_(0.1)
        layer.bias.copy_(torch.tensor(bias))
    return layer


def _two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))
