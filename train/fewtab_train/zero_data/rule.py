"""The decision rule that every model of the model indexation view ends as, and that is exported:

    g(x, d) = (d'B) x - d'BUB'd

The non-linear model puts kernel features in place of x and d.
"""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn

from fewtab_train.zero_data.features import Features, gaussian

Tensors = dict[str, Tensor]


class Rule(nn.Module):
    """Built from its own `state_dict`. Which of the optional tensors it has says what model it is."""

    known: Tensor  # (T, W) the training tasks' descriptions
    projection: Tensor  # (W or T, G) with `shift` (G,), gives a description's features
    shift: Tensor
    slopes: Tensor  # (G, I or L) B
    intercepts: Tensor  # (G,) what centring x adds to the rule
    curvature: Tensor  # (G, G) BUB'
    landmarks: Tensor  # (L, I), optional with both sharpnesses
    row_sharpness: Tensor
    task_sharpness: Tensor
    likeness: Tensor  # optional: the weight of the kernel between a row and a description that is an example
    calibration: Tensor  # (2, 2) the gain and shift of a new task's scores, then those of a training task's
    recognition: Tensor  # the sharpness of the kernel that recognises a training task's description

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor.detach().float().contiguous())
        self.nonlinear, self.examples = "landmarks" in tensors, "likeness" in tensors

    def forward(self, q: Tensor, descriptions: Tensor) -> Tensor:
        return self.predict(self.encode(descriptions), q)

    def encode(self, descriptions: Tensor) -> Tensors:
        raw = gaussian(descriptions, self.known, self.task_sharpness) if self.nonlinear else descriptions
        d = raw @ self.projection + self.shift  # (T, G)
        biases = (d * (self.intercepts - d @ self.curvature)).sum(1)
        old = gaussian(descriptions.double(), self.known.double(), self.recognition.double()).amax(1).float()
        gains, shifts = (torch.stack([1 - old, old], 1) @ self.calibration).unbind(1)
        state = {"weights": (gains[:, None] * d @ self.slopes).T}
        if self.examples:  # an example that resembles most rows is not favoured for it
            biases = biases - self.likeness * gaussian(descriptions, self.landmarks, self.row_sharpness).mean(
                1
            )
            state |= {"examples": descriptions.clone(), "likenesses": gains * self.likeness}
        return state | {"biases": gains * biases + shifts}

    def predict(self, state: Mapping[str, Tensor], q: Tensor) -> Tensor:
        """Scores (M, T)."""
        x = gaussian(q, self.landmarks, self.row_sharpness) if self.nonlinear else q
        scores = x @ state["weights"] + state["biases"]
        if self.examples:
            scores = scores + state["likenesses"] * gaussian(q, state["examples"], self.row_sharpness)
        return scores

    @classmethod
    def of(
        cls,
        rows: Features,
        tasks: Features,
        known: Tensor,
        B: Tensor,
        U: Tensor,
        likeness: Tensor | None = None,
    ) -> Self:
        """The rule with B (G, F + 1) and diagonal U (F,) on those features, whose constants come last."""
        slopes = B[:, :-1] @ rows.projection.T
        gaps = torch.pdist(known.double()).square()
        optional = {"landmarks": rows.landmarks, "row_sharpness": rows.sharpness, "likeness": likeness}
        tensors = optional | {
            "task_sharpness": tasks.sharpness,
            "known": known,
            "projection": nn.functional.pad(tasks.projection, (0, 1)),
            "shift": nn.functional.pad(-tasks.centre @ tasks.projection, (0, 1), value=1.0),
            "slopes": slopes,
            "intercepts": B[:, -1] - slopes @ rows.centre,
            "curvature": B[:, :-1] * U @ B[:, :-1].T,
            "calibration": torch.tensor([[1.0, 0.0], [1.0, 0.0]]),
            "recognition": 30 / gaps.min().clamp(min=1e-4),  # forgives rounding, and tells the closest apart
        }
        return cls({name: tensor for name, tensor in tensors.items() if tensor is not None})
