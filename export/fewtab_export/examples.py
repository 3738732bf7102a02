"""Random tasks of any shape, for tracing and checking a few-shot network. None has the axis B."""

from typing import NamedTuple

import numpy as np
import torch

from fewtab_train.batch import Queries, Support

AXES = {"x": "NI", "x_gaps": "NI", "x_mask": "JI", "y": "JNK", "y_mask": "JN", "q": "IM", "q_gaps": "IM"}


class Sizes(NamedTuple):
    N: int
    I: int
    J: int
    K: int
    M: int


def random_task(sizes: Sizes, gaps: float = 0.15) -> tuple[Support, Queries]:
    """Responses that follow the attributes, with the share `gaps` of cells missing or masked."""
    N, I, J, K, M = sizes
    rng = np.random.default_rng(sizes)
    x, q = rng.normal(size=(N, I)), 2 * rng.normal(size=(I, M))
    y = np.tanh(x @ rng.normal(size=(J, I, K))) + 0.3 * rng.normal(size=(J, N, K))
    if K > 1:
        y = np.eye(K)[y.argmax(-1)]
    x_gaps, q_gaps = ((rng.random(cells.shape) < gaps) * rng.random(cells.shape) for cells in (x, q))
    x_mask, y_mask = rng.random((J, I)) >= gaps, rng.random((J, N)) >= gaps
    y_mask[:, 0] = True
    arrays = x, x_gaps, x_mask, y * y_mask[..., None], y_mask, q, q_gaps
    tensors = [torch.tensor(array, dtype=torch.float32) for array in arrays]
    return Support(*tensors[:-2]), Queries(*tensors[-2:])
