"""What is measured on each column of a machine, beside what the healthy stretch showed. Nothing is learned.

N healthy rows, T readings, I columns, P examples, R residuals, C channels, S time scales.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from fewtab_train.networks.base import Tensors
from fewtab_train.networks.kernel.plane import invert

RATES = (1.0, 1 / 4, 1 / 16, 1 / 64, 1 / 256, 1 / 800)  # the newest reading's weight in each running average
WINDOWS = (1, 6, 24, 96, 384, 1200)  # rows whose plain mean varies about as much
RESIDUALS = (
    *("level", "line", "neighbours", "nearest", "overshoot"),
    *("level step", "line step", "level change", "line change"),
)
RECENT_RATE, RECENT_WINDOW = 1 / 48, 96  # a change is from a running average, which lags as this window does
EXPECTATIONS = 3  # the first residuals, which never use the column's own value
CHANNELS = 2 * len(RESIDUALS) + 4
FEATURES = len(RATES) * CHANNELS
FACTS = 3 * FEATURES + len(RESIDUALS) + 12

_UNIT_FLOORS = (0.01, 0.004, 0.01, 0.01, 0.25, 0.002, 0.01, 0.01, 0.01)
_FAR_APART = 9.0  # one column adds at most this to the squared distance between two rows
_ALIKE = 1e-3  # the squared distance below which two values of a column count as the same
_CELLS = 100_000  # of a block of rows against the examples, in training


class Healthy(NamedTuple):
    """The encoder's inputs."""

    x: Tensor  # (N, I) standardised, with gaps filled
    x_step: Tensor  # (N, I) the change from the row before; 0 after a gap or a break
    x_known: Tensor  # (N, I) 0 in a gap
    sensors: Tensor  # (I,) 0 for context
    varies: Tensor  # (I,)
    folds: Tensor  # (4, N) one-hot blocks of time
    examples: Tensor  # (P,) positions of the rows that are kept


def squash(x: Tensor) -> Tensor:
    """asinh, which PyTorch's own kernel computes six times slower."""
    if torch.onnx.is_in_onnx_export():
        return torch.asinh(x)
    return (x * x).add_(1).sqrt_().add_(x.abs()).log_().copysign_(x)


def describe(healthy: Healthy) -> Tensors:
    """What `residuals`, `channels` and `features` need; the first `averages`; and `facts` (I, FACTS)."""
    x, step, known = (tensor[..., None] for tensor in healthy[:3])
    rows, columns = x.new_ones(x.shape[0]).sum(), x.new_ones(x.shape[1]).sum()
    level, line, by_line = _lines(healthy, healthy.x, rows)
    step_line, by_step_line = _own_line(healthy, healthy.x_step, rows)
    recent = _moving_sums(healthy.x, RECENT_WINDOW) / _moving_sums(healthy.x[:, :1] * 0 + 1, RECENT_WINDOW)
    change = healthy.x - recent
    change_line, by_change_line = _own_line(healthy, change, rows)
    state = {
        "level": level,
        "line": line,
        "step_line": step_line,
        "change_line": change_line,
        "recent": recent[-1][:, None],
        "low": x.amin(0),
        "high": x.amax(0),
    }
    state["examples_kept"] = healthy.x[healthy.examples].T
    same_fold = healthy.folds.T @ healthy.folds[:, healthy.examples]
    inside = healthy.folds[:, :, None, None] * 1e6
    low, high = (x + inside).amin(1).clamp(max=0), (x - inside).amax(1).clamp(min=0)
    low, high = (torch.einsum("fn,fik->nik", healthy.folds, end) for end in (low, high))
    *local, crowding = _by_examples(x, state["examples_kept"], 1e3 * columns * same_fold[:, None])
    overshoot = x - torch.minimum(torch.maximum(x, low), high)
    moves = level @ step, by_step_line, level @ change[..., None], by_change_line
    raw = torch.cat([level @ x, by_line, *local, overshoot, *moves], -1) * known
    unit = (raw * raw).mean(0).sqrt() + raw.new_tensor(_UNIT_FLOORS)
    state |= {"per_unit": 0.5 / unit, "centre": raw.new_zeros(())}
    values = channels(state, raw, crowding * len(healthy.folds) / (len(healthy.folds) - 1), known)
    state["centre"] = values.sum(0) / known.sum(0).clamp(min=1)
    values = values - state["centre"] * known
    size, above, below = _reached(values)
    state["spread"] = unit[:, :EXPECTATIONS].amin(1, keepdim=True)
    gain_above, gain_below = (4 / (2 * size + side + 0.03) for side in (above, below))
    state["gain"], state["gain_lean"] = (gain_above + gain_below) / 2, (gain_above - gain_below) / 2
    ages = torch.arange(x.shape[0] - 1, -1, -1, device=x.device)
    rates = x.new_tensor(RATES)[:, None]
    state["averages"] = torch.einsum("sn,nic->isc", rates * (1 - rates).clamp(min=1e-9) ** ages, values)
    state["averages"] = state["averages"].flatten(1)
    single = [healthy.sensors, healthy.varies, healthy.x_known.mean(0)]
    single += [
        torch.ones_like(healthy.sensors) * (count / usual).log()
        for count, usual in ((rows, 500), (columns, 6))
    ]
    state["facts"] = torch.cat(
        [
            *((reached + 0.02).log() / 2 + 0.5 for reached in (size, above, below)),
            unit.log() / 2,
            state["centre"][:, [9, 10, 14, 18, 19, 20, 21]],
            torch.stack(single, 1),
        ],
        1,
    )
    return state


def residuals(state: Tensors, x: Tensor, step: Tensor, change: Tensor) -> tuple[Tensor, Tensor]:
    """Readings (..., I, 1) less each of their expectations, (..., I, R); and how crowded their values are."""
    level, line = state["level"], state["line"]
    overshoot = x - torch.minimum(torch.maximum(x, state["low"]), state["high"])
    *local, crowding = _by_examples(x, state["examples_kept"], None)
    moves = level @ step, state["step_line"] @ step, level @ change, state["change_line"] @ change
    return torch.cat([level @ x, line @ x, *local, overshoot, *moves], -1), crowding


def channels(state: Tensors, raw: Tensor, crowding: Tensor, known: Tensor) -> Tensor:
    """(..., I, C): each residual and its size, two signs of a sensor that stands still, and two of its cycle.

    Those are whether it has just crossed its mean, and whether its value is one that it often had.
    """
    signed = squash(raw * state["per_unit"])
    size = signed.abs()
    step = size[..., 5:6]
    level = raw[..., :1]
    crossed = (level * (raw[..., 5:6] - level)).sign()
    habits = (step + 0.02).log(), step.sign(), crossed, crowding.log()
    return (torch.cat([signed, size, *habits], -1) - state["centre"]) * known


def features(state: Tensors, averages: Tensor) -> Tensor:
    """Running averages (..., I, S * C), against how far they went while healthy."""
    sign = averages.sign()
    size = averages * (sign * state["gain"] + state["gain_lean"])
    return sign * (size + (size * size + 1).sqrt()).log()  # asinh, which onnxruntime does not vectorise


def _lines(healthy: Healthy, values: Tensor, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Matrices for a row's residuals from the context and from all others; and the latter, held out."""
    x, context = values.double(), 1 - healthy.sensors.double()
    identity = torch.eye(x.shape[1], dtype=x.dtype, device=x.device)
    ridge = (5e-4 + 0.5 / rows.double()) * identity
    by_fold = (x.T * healthy.folds[:, None].double()) @ x / rows.double()
    covariance = by_fold.sum(0) + ridge
    among_context = covariance * context * context[:, None] + identity * (1 - context)
    inverses = invert(torch.cat([among_context[None], covariance[None], covariance - by_fold]))
    slopes = (covariance * context) @ inverses[0] * (1 - context[:, None])
    lines = (inverses[1:] / (inverses[1:] * identity).sum(-1, keepdim=True)).float()
    held_out = ((values @ lines[1:].mT) * healthy.folds[..., None]).sum(0)[..., None]
    return (identity - slopes).float(), lines[0], held_out


def _own_line(healthy: Healthy, moves: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """The matrix for the residuals of a row's moves from the other columns' moves, and those held out."""
    usual = (moves * moves).mean(0).sqrt() + 1e-3
    _, line, held_out = _lines(healthy, moves / usual, rows)
    return line / usual, held_out


def _moving_sums(values: Tensor, window: int) -> Tensor:
    sums = pad(values, (0, 0, window, 0)).cumsum(0)
    return sums[window:] - sums[:-window]


def _by_examples(x: Tensor, examples: Tensor, barred: Tensor | None) -> tuple[Tensor, ...]:
    """The residuals from the examples (I, P) that resemble the other columns and from the nearest in all.

    Last comes the crowding: how near each column's value is to many of its own examples.
    """
    if (
        not torch.onnx.is_in_onnx_export()
        and x.ndim == 3
        and len(x) > (block := max(_CELLS // examples.numel(), 16))
    ):
        parts = [
            _by_examples(x[at : at + block], examples, None if barred is None else barred[at : at + block])
            for at in range(0, len(x), block)
        ]
        return tuple(map(torch.cat, zip(*parts, strict=True)))
    difference = x - examples
    each = (difference * difference).clamp_(max=_FAR_APART)
    total = each.sum(-2, keepdim=True) + (0.03 if barred is None else barred + 0.03)
    weight = (total - each).reciprocal_()
    weight = weight.mul_(weight)
    weight = weight.mul_(weight)
    crowding = (each + (_ALIKE if barred is None else barred + _ALIKE)).reciprocal_().mean(-1, keepdim=True)
    nearest = total.argmin(-1)
    closest = examples.index_select(1, nearest[0]) if x.ndim == 2 else examples.T[nearest[:, 0], :, None]
    return (weight * difference).sum(-1, keepdim=True) / weight.sum(-1, keepdim=True), x - closest, crowding


def _reached(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each window, the size of a channel's moving mean, and how far it went each way: (I, S * C)."""
    longest = WINDOWS[-1]
    sums = pad(values, (0, 0, 0, 0, longest, 0)).cumsum(0)
    found = []
    for window in WINDOWS:
        means = sums[longest:] - sums[longest - window : -window]
        found.append(torch.stack([(means * means).mean(0).sqrt(), means.amax(0), -means.amin(0)]) / window)
    size, above, below = torch.cat(found, -1).clamp(min=0)
    return size, above, below
