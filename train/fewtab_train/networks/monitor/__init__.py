"""The monitor's network: one small judge that runs on every column of a machine. See docs/monitor-model.md.

T readings, I columns, D width.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import (
    binary_cross_entropy_with_logits,
    cross_entropy,
    relu,
    smooth_l1_loss,
    softplus,
)

from fewtab.monitor.findings import AGE, CAUSES, FIRST_CAUSE, SIZE, TROUBLE, URGENT
from fewtab.monitor.stretch import CHANGE_REACH
from fewtab_train.networks.base import Tensors
from fewtab_train.networks.monitor import channels
from fewtab_train.networks.monitor.channels import (
    CHANNELS,
    EXPECTATIONS,
    FACTS,
    FEATURES,
    RATES,
    RECENT_RATE,
    Healthy,
)
from fewtab_train.networks.monitor.pools import OneMachine, Pool
from fewtab_train.networks.monitor.scan import averages_before, gated_scan, running_averages

FINDINGS = FIRST_CAUSE + len(CAUSES)
NEVER = -30.0  # the logit of a column that is not a sensor


class Stream(NamedTuple):
    """A machine as the judge sees it at every `stride`th reading, and the truth. NaN is not scored."""

    facts: Tensor  # (I, FACTS)
    sensors: Tensor  # (I,)
    features: Tensor  # (T, I, FEATURES)
    residuals: Tensor  # (T, I, EXPECTATIONS) in the column's unexplained spreads
    stride: int
    machine: Tensor  # (T, 2) whether it is in trouble, and the reading's weight
    blamed: Tensor  # (T, I, 2) whether each column is, and whether that is urgent
    details: Tensor  # (T, I, 4) a fault's size, age and cause, and the reading's deviation

    def to(self, device: torch.device) -> Self:
        parts: list[Any] = [part.to(device) if isinstance(part, Tensor) else part for part in self]
        return type(self)(*parts)


def observe(
    healthy: Healthy, x: Tensor, step: Tensor, known: Tensor, stride: int
) -> tuple[Tensors, Tensor, Tensor]:
    """The description, and the features and residuals that `MonitorNetwork.step` would meet in a stream."""
    state = channels.describe(healthy)
    held = x.clamp(-CHANGE_REACH, CHANGE_REACH)
    change = held - averages_before(held, RECENT_RATE, state["recent"])
    raw, crowding = channels.residuals(state, x, step, change)
    averages = running_averages(
        channels.channels(state, raw, crowding, known), x.new_tensor(RATES), state["averages"], stride
    )
    return state, channels.features(state, averages), raw[stride - 1 :: stride, :, :EXPECTATIONS]


class MonitorNetwork(nn.Module):
    """A machine is in trouble where the log-odds of that pass `threshold`."""

    capabilities = ("monitor",)

    def __init__(self, width: int = 56, memory: int = 28, layers: int = 3, threshold: float = 2.2) -> None:
        super().__init__()
        self.threshold, self.memory = threshold, memory
        self.character = nn.Sequential(nn.Linear(FACTS, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.company = nn.Linear(2 * width, width)
        self.gains, self.offsets = nn.Linear(width, FEATURES), nn.Linear(width, width)
        self.notice = nn.Linear(FEATURES, width, bias=False)
        self.layers = nn.ModuleList(Layer(width, memory) for _ in range(layers))
        self.findings, self.trust = nn.Linear(width, FINDINGS), nn.Linear(width, EXPECTATIONS)

    def encode(self, healthy: Healthy) -> Tensors:
        """The machine's state, with the first memory: `recent`, `averages` and `recalled`."""
        state = dict(channels.describe(healthy))
        state |= self._settings(state.pop("facts"), healthy.sensors, OneMachine())
        state["prior"] = state["prior"] - self.threshold * (torch.arange(FINDINGS) == TROUBLE)
        return state | {
            f"recalled_{at}": healthy.x.new_zeros(healthy.x.shape[1], self.memory)
            for at in range(len(self.layers))
        }

    def step(self, state: Tensors, x: Tensor, x_step: Tensor, x_known: Tensor) -> Tensors:
        """One reading (I, 1)."""
        change = x.clamp(-CHANGE_REACH, CHANGE_REACH) - state["recent"]
        raw, crowding = channels.residuals(state, x, x_step, change)
        values = channels.channels(state, raw, crowding, x_known).repeat(1, len(RATES))
        averages = state["averages"] + x.new_tensor([rate for rate in RATES for _ in range(CHANNELS)]) * (
            values - state["averages"]
        )
        hidden = relu(
            torch.addmm(
                state["offsets"], channels.features(state, averages) * state["gains"], self.notice.weight.T
            )
        )
        memory = {"next_averages": averages, "next_recent": state["recent"] + RECENT_RATE * change}
        for at, layer in enumerate(self.layers):
            assert isinstance(layer, Layer)
            hidden, memory[f"next_recalled_{at}"] = layer.step(hidden, state[f"recalled_{at}"])
        findings = self.findings(hidden) + state["prior"]
        return {
            "findings": findings,
            "overall": findings.logsumexp(0),
            "deviation": (self.trust(hidden).softmax(-1) * raw[:, :EXPECTATIONS]).sum(-1),
            **memory,
        }

    def forward(self, streams: Sequence[Stream]) -> tuple[Tensor, Tensor]:
        """`step` over whole streams of one length, side by side: the findings, and the deviation.

        Each of their readings stands for `stride` like it.
        """
        pool = Pool([len(stream.sensors) for stream in streams], streams[0].facts)
        facts, sensors = torch.cat([s.facts for s in streams]), torch.cat([s.sensors for s in streams])
        features = torch.cat([stream.features for stream in streams], 1)
        residuals = torch.cat([stream.residuals for stream in streams], 1)
        strides = pool.spread(facts.new_tensor([[stream.stride] for stream in streams]))
        settings = self._settings(facts, sensors, pool)
        hidden = relu(self.notice(features * settings["gains"]) + settings["offsets"])
        for layer in self.layers:
            hidden = layer(hidden, strides, pool)
        trust = self.trust(hidden).movedim(-1, 0).softmax(0).movedim(0, -1)
        return self.findings(hidden).float() + settings["prior"], (trust * residuals).sum(-1)

    def _settings(self, facts: Tensor, sensors: Tensor, pool: OneMachine) -> dict[str, Tensor]:
        """How strict to be with each column, from what it and the others did while healthy."""
        own = self.character(facts)
        character = own + relu(pool.spread(self.company(pool.gather(own))))
        prior = (1 - sensors[:, None]) * NEVER - pool.spread(pool.total(sensors[:, None])).log()
        judged = (torch.arange(FINDINGS, device=facts.device) == TROUBLE).float()
        return {
            "gains": 1 + self.gains(character),
            "offsets": self.offsets(character),
            "prior": prior * judged,
        }

    def loss(self, streams: Sequence[Stream]) -> Tensor:
        findings, deviation = self(streams)
        pool = Pool([len(stream.sensors) for stream in streams], streams[0].facts)
        troubled, weight = torch.stack([stream.machine for stream in streams], 1).unbind(-1)
        blamed, urgent = torch.cat([stream.blamed for stream in streams], 1).unbind(-1)
        size, age, cause, true_deviation = torch.cat([stream.details for stream in streams], 1).unbind(-1)
        logits, share = (
            findings[..., TROUBLE],
            pool.spread(pool.counts**-0.5)[:, 0],
        )  # wide machines weigh more
        overall = torch.stack([own.logsumexp(1) for own in logits.split(pool.sizes, 1)], 1)
        loss = _surprise(overall, troubled, weight).sum()
        loss = loss + 0.8 * _surprise(logits, blamed, pool.spread(weight[..., None])[..., 0] * share).sum()
        faulty = cause.isfinite()
        error = (deviation - true_deviation.nan_to_num()).abs() * true_deviation.isfinite()
        loss = loss + 0.02 * (error.log1p() * (1 + 4 * faulty) * share**2).sum()
        found = findings[faulty]
        seen = found[:, TROUBLE].detach().add(1).sigmoid()  # no guessing at what is not seen
        details = (
            1.5 * _surprise(found[:, URGENT], urgent[faulty], torch.ones_like(seen))
            + smooth_l1_loss(found[:, SIZE], size[faulty], reduction="none", beta=0.3)
            + 0.5 * smooth_l1_loss(found[:, AGE], age[faulty], reduction="none", beta=0.3)
            + 0.5 * cross_entropy(found[:, FIRST_CAUSE:], cause[faulty].long(), reduction="none")
        )
        total: Tensor = loss + 0.2 * (details * seen * share.expand_as(faulty)[faulty]).sum()
        return total / troubled.numel()


class Layer(nn.Module):
    """The columns meet through a mean and a maximum. Each then updates its memory, through a gate."""

    def __init__(self, width: int, memory: int) -> None:
        super().__init__()
        self.meet, self.weigh = nn.Linear(2 * width, width), nn.Linear(width, width, bias=False)
        self.gate, self.candidate = nn.Linear(width, memory), nn.Linear(width, memory)
        self.recall = nn.Linear(memory, width)
        with torch.no_grad():
            self.gate.bias.copy_(torch.linspace(-7, -2, memory))  # memories of 7 to 1,000 readings

    def step(self, own: Tensor, recalled: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self._met(own, OneMachine())
        recalled = recalled + self.gate(hidden).sigmoid() * (self.candidate(hidden) - recalled)
        return relu(hidden + self.recall(recalled)), recalled

    def forward(self, own: Tensor, strides: Tensor, pool: Pool) -> Tensor:
        hidden = self._met(own, pool)
        kept = (-strides * softplus(self.gate(hidden).float())).exp()
        recalled = gated_scan(kept, self.candidate(hidden))
        before = torch.cat([torch.zeros_like(recalled[:1]), recalled[:-1]])
        share = (strides + 1) / (
            2 * strides
        )  # what a reading shows has been so for half a stride, on average
        return relu(hidden + self.recall(torch.lerp(before, recalled, share)))

    def _met(self, own: Tensor, pool: OneMachine) -> Tensor:
        return relu(self.weigh(own) + pool.spread(self.meet(pool.gather(own))))


def _surprise(logits: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(
        logits, truth.nan_to_num(), weight * truth.isfinite(), reduction="none"
    )
