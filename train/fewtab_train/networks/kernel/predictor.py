"""The half that runs for every query: the process's posterior, then a small network that corrects it.

Each operation here costs a device time on every reading, so `state` does all that it can beforehand.
"""

import torch
from torch import Tensor, nn

from fewtab_train.batch import Queries
from fewtab_train.networks.base import Tensors
from fewtab_train.networks.kernel.process import LEAST_DISTANCE, Fit, smooth_kernel
from fewtab_train.networks.kernel.settings import Warp, positive
from fewtab_train.networks.kernel.summary import Summary, extremes
from fewtab_train.networks.kernel.tokens import quiet_layer


class Predictor(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.reach = quiet_layer(width, [-1.0, -3.0, 0.6])  # log margin, log doubt, trust
        self.trust = quiet_layer(width, [0.0])
        self.task = nn.Linear(width, hidden)
        self.target = nn.Linear(2, hidden, bias=False)
        self.first = nn.Linear(5, hidden, bias=False)
        self.second = nn.Linear(hidden, hidden)
        self.last = quiet_layer(hidden, [0.0, 0.0])

    def state(self, fit: Fit, summary: Summary, attributes: Tensor, response: Tensor) -> Tensors:
        return (
            self._range_state(fit, summary, attributes, response)
            | _posterior_state(fit, summary)
            | self._head_state(fit, summary, response)
        )

    def predict(self, state: Tensors, queries: Queries) -> Tensors:
        q = queries.q.unsqueeze(-3)
        inside = torch.minimum(torch.maximum(q, state["floor"]), state["ceiling"])
        beyond = q - inside
        doubt = state["gap_cost"] @ queries.q_gaps.unsqueeze(-3) + state["beyond_cost"] @ (beyond * beyond)
        mean, variance = _posterior(state, inside + state["trust"] * beyond)
        return self._corrected(state, mean, variance + doubt + state["noise"])

    def _range_state(self, fit: Fit, summary: Summary, attributes: Tensor, response: Tensor) -> Tensors:
        """Past a margin around the support's range, a query counts only as far as the fit is trusted.

        Heavy tails make that trust low on most real tables; on an exact line it is 1.
        """
        margin, doubt, trust = self.reach(attributes).split(1, -1)
        lowest, highest = extremes(summary.x, summary.rows.observed.float())
        stretch = 1 + positive(margin)
        trust = (trust + self.trust(response)).clamp(0, 1)
        return {
            "floor": lowest.clamp(max=0) * stretch,
            "ceiling": highest.clamp(min=0) * stretch,
            "trust": trust,
            "beyond_cost": (positive(doubt) * (1 - trust).square() * summary.share).mT,
            "gap_cost": fit.settings.gap_cost,
            "noise": fit.settings.noise.float(),
        }

    def _head_state(self, fit: Fit, summary: Summary, response: Tensor) -> Tensors:
        lowest, highest = extremes(summary.rows.targets.float() * summary.unit, summary.rows.observed.float())
        misfit = (fit.misfit.float().relu() + 1e-4).log().expand_as(lowest)
        bias = self.task(response) + self.target(torch.cat([summary.unit.log(), misfit], -1))
        anchors = torch.cat([0 * lowest, lowest, highest], -1)
        levels = torch.cat([0 * misfit, fit.settings.noise.float().log().expand_as(lowest) / 2], -1)
        return {"bias": bias.unsqueeze(-2), "anchors": torch.cat([anchors, levels], -1).unsqueeze(-2)}

    def _corrected(self, state: Tensors, mean: Tensor, variance: Tensor) -> Tensors:
        """The head sees the mean beside the responses' centre and range, and the spread beside 1 and the noise."""
        spread = variance.sqrt()
        log_spread = spread.log().expand_as(mean)
        seen = torch.stack([mean, mean, mean, log_spread, log_spread], -1) - state["anchors"]  # (K, M, 5)
        hidden = (self.first(nn.functional.softsign(seen)) + state["bias"]).relu()
        shift, stretch = self.last(self.second(hidden).relu()).unbind(-1)
        mean, spread = mean + shift * spread, spread * stretch.clamp(-4, 4).exp()
        return {"mean": mean, "spread": spread, "logits": 3 * mean / spread}


def _posterior_state(fit: Fit, summary: Summary) -> Tensors:
    settings, rows = fit.settings, summary.rows
    to_linear = (fit.features * settings.variance).mT  # (N, P)
    to_coupled = to_linear * settings.coupling.sqrt() * rows.weight.sqrt()
    least = torch.full_like(settings.noise, LEAST_DISTANCE)
    unit = summary.unit.to(fit.alpha.dtype)
    return settings.warp._asdict() | {
        "centre": fit.centre,
        "to_kernel": to_linear + (fit.linear * (settings.coupling * rows.weight)).mT @ to_linear,
        "to_coupled": to_coupled,
        "to_distance": -2 * (fit.features * settings.relevance).mT,
        "length": fit.length.mT + LEAST_DISTANCE,
        "relevance": settings.relevance.mT,
        "variance": settings.variance.mT,
        "amplitude": settings.amplitude,
        "roughness": settings.roughness,
        "constant": settings.constant,
        "own_kernel": smooth_kernel(least, least.sqrt(), settings.amplitude, settings.roughness)
        + settings.constant,
        "inverse": fit.inverse,
        "alpha": fit.alpha * unit,
        "prior_slope": settings.prior_slope.mT * unit,
    }


def _posterior(state: Tensors, q: Tensor) -> tuple[Tensor, Tensor]:
    """The mean (K, M) and the variance (1, M), by Eqs. 2.25-2.26 of Rasmussen and Williams."""
    features = (
        Warp(*(state[name] for name in Warp._fields)).apply(q)[0].to(state["centre"].dtype) - state["centre"]
    )
    squares = features * features
    distance = (state["to_distance"] @ features + state["relevance"] @ squares + state["length"]).abs()
    smooth = smooth_kernel(distance, distance.sqrt(), state["amplitude"], state["roughness"])
    kernel = state["to_kernel"] @ features + smooth + state["constant"]  # (N, M)
    coupled = state["to_coupled"] @ features
    lost = (coupled * coupled - (state["inverse"] @ kernel) * kernel).sum(-2, keepdim=True)
    variance = state["variance"] @ squares + state["own_kernel"] + lost
    return (state["alpha"] @ kernel + state["prior_slope"] @ features).float(), variance.float().relu()
