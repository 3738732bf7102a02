"""One exact solve: a support set within the row limit, encoded once and then queried."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab.model.bundle import Bundle
from fewtab.model.graph import Graph
from fewtab.model.inputs import Inputs, class_responses, numeric_responses
from fewtab.scaling import LARGEST, Scale

_STATE_NUMBERS = 12_000_000  # the state of one task stays near 100 MB
_FEWEST_ROWS = 32  # unless that would leave fewer rows than this
_WIDEST_STATE = 3 * _STATE_NUMBERS  # past this at those rows, each response takes only its best attributes
_ATTRIBUTE_PAIRS = 40_000_000  # and past so many pairs for all responses, which take about ten seconds
_LARGE_ROWS = 100  # past this, an encoding takes megabytes
_ENCODER_CELLS = 60_000  # responses are encoded in groups of about this many cells, to bound memory
_PREDICTOR_CELLS = 48_000  # and queries in chunks that stay in the processor's cache
_HUGE_UNIT = 1e269  # times a float32, a larger one can overflow
_TIED = 1e-5  # logits this close differ by rounding, which follows the order of the rows


def capacity(bundle: Bundle, attributes: int, responses: int) -> tuple[int, int]:
    """The most rows that one solve takes, and how many such solves one task can afford."""
    each = _STATE_NUMBERS // responses  # a response's state holds about N * (N + 12 * I) numbers
    affordable = (math.isqrt(144 * attributes**2 + 4 * each) - 12 * attributes) // 2
    rows = min(bundle.manifest["limits"]["rows"], max(affordable, _FEWEST_ROWS))
    return rows, max(each // (3 * rows * (rows + 12 * attributes)), 1)


def most_attributes(responses: int) -> int:
    """How many attributes each of a task's responses can afford."""
    by_memory = (_WIDEST_STATE // (responses * _FEWEST_ROWS) - _FEWEST_ROWS) // 12
    return min(by_memory, math.isqrt(_ATTRIBUTE_PAIRS // responses))


class Solve:
    """`y` (J, N, K) is scaled or one-hot; `allowed` (J, I) says which attributes each response may use."""

    def __init__(self, bundle: Bundle, x: Floats, y: Floats, allowed: Bools | None = None) -> None:
        self.predictor, self._inputs = bundle.predictor, Inputs(x)
        self.scale = self._inputs.scale
        (responses, rows, classes), attributes = y.shape, x.shape[1]
        size = responses
        if bundle.manifest["separable"]:
            size = min(max(_ENCODER_CELLS // ((rows + attributes) * (attributes + 8)), 1), responses)
        support = self._inputs.support(y, allowed)
        encoder = bundle.large_encoder if rows > _LARGE_ROWS else bundle.encoder
        self.groups: list[tuple[slice, dict[str, Array]]] = []
        for start in range(0, responses, size):
            group = slice(start, start + size)
            own = {name: support[name][group] for name in ("x_mask", "y", "y_mask")}
            self.groups.append((group, encoder.run(support | own)))
        self._chunk = max(_PREDICTOR_CELLS // (size * (rows + 2 * attributes + 8 * classes)), 32)
        self._shape = responses, classes
        self._idle: list[_RowCall] = []

    def outputs(self, q: Floats, *names: str) -> list[Floats]:
        """The predictor's named outputs for the rows `q` (M, I), each as (M, J, K)."""
        if not isinstance(q, np.ndarray):  # it is being traced, by `fewtab freeze`
            return q.solved_by(self, names)
        if len(q) == 1:
            row = self.scale.standardise(q)[0]
            if not math.isnan(row.dot(row)):
                return self._complete_row(row, names)
        results = [np.empty((len(q), *self._shape)) for _ in names]
        for start in range(0, len(q), self._chunk):
            chunk = slice(start, start + self._chunk)
            queries = self._inputs.queries(q[chunk])
            for group, state in self.groups:
                outputs = self.predictor.run(state | queries)
                for name, result in zip(names, results, strict=True):
                    result[chunk, group] = outputs[name].transpose(2, 0, 1)
        return results

    def vectors(self, name: str) -> Array:
        return np.concatenate([state[name] for _, state in self.groups])

    def _complete_row(self, row: Floats, names: Sequence[str]) -> list[Floats]:
        try:
            call = self._idle.pop()  # atomic, so no two threads hold the same buffers
        except IndexError:
            call = _RowCall(self.predictor, self.groups, len(row), self._shape)
        call.row[:] = row
        for run in call.runs:
            run()
        results = [call.outputs[name].astype(np.float64) for name in names]
        self._idle.append(call)
        return results


class _RowCall:
    """The predictor, bound to the state and to buffers for one scaled row without gaps."""

    def __init__(
        self,
        predictor: Graph,
        groups: list[tuple[slice, dict[str, Array]]],
        attributes: int,
        shape: tuple[int, int],
    ) -> None:
        self.row, self._no_gaps = np.zeros((2, attributes), np.float32)
        self.outputs = {name: np.empty((1, *shape), np.float32) for name in predictor.outputs}
        queries = {"q": self.row[:, None], "q_gaps": self._no_gaps[:, None]}
        self.runs = [
            predictor.bind(
                state | queries, {name: out[0, group, :, None] for name, out in self.outputs.items()}
            )
            for group, state in groups
        ]


class Numbers(Protocol):
    """Answers queries (M, I) about numeric responses, in raw units. Each answer is (M, J)."""

    scale: Scale  # of the responses

    @property
    def vectors(self) -> Callable[[str], Array]: ...

    def mean(self, q: Floats) -> Floats: ...

    def distribution(self, q: Floats) -> tuple[Floats, Floats, Floats]:
        """The mean, a Student-t's scale, which may be inf, and its skew."""


class Classes(Protocol):
    """Answers queries (M, I) about one column of labels, with probabilities (M, K)."""

    @property
    def vectors(self) -> Callable[[str], Array]: ...

    def probabilities(self, q: Floats) -> Floats: ...


def alike_columns(known: Bools) -> list[list[int]]:
    """The columns of `known` (N, J), in groups of equal ones."""
    alike: dict[bytes, list[int]] = {}
    for column, rows in enumerate(known.T):
        alike.setdefault(rows.tobytes(), []).append(column)
    return list(alike.values())


class ExactNumbers:
    def __init__(self, bundle: Bundle, x: Floats, y: Floats, allowed: Bools | None) -> None:
        self.scale = scale = Scale(y)
        self._solve = Solve(bundle, x, numeric_responses(scale, y), allowed)
        self.vectors = self._solve.vectors
        self._shapes = [name for name in ("spread", "skew") if name in bundle.predictor.outputs]
        self._centre, self._unit = scale.centre, scale.spread * scale.varies
        self._spread_unit = np.where(scale.varies, scale.spread, np.inf)
        self._most = LARGEST / np.maximum(scale.spread, 1) if scale.spread.max() > _HUGE_UNIT else None

    def mean(self, q: Floats) -> Floats:
        mean: Floats = self._held(self._solve.outputs(q, "mean")[0]) * self._unit + self._centre
        return mean

    def distribution(self, q: Floats) -> tuple[Floats, Floats, Floats]:
        mean, spread, *skew = self._solve.outputs(q, "mean", *self._shapes)
        mean, spread = self._held(mean) * self._unit + self._centre, self._held(spread) * self._spread_unit
        return mean, spread, skew[0][..., 0] if skew else np.zeros(mean.shape)

    def _held(self, output: Floats) -> Floats:
        """An output as (M, J), small enough to be finite in raw units."""
        output = output[..., 0]
        if self._most is not None:
            np.clip(output, -self._most, self._most, out=output)
        return output


class ExactClasses:
    def __init__(self, bundle: Bundle, x: Floats, codes: Indices, classes: int) -> None:
        self._solve = Solve(bundle, x, class_responses(codes, classes))
        self.vectors = self._solve.vectors

    def probabilities(self, q: Floats) -> Floats:
        odds = self._solve.outputs(q, "logits")[0][:, 0]
        odds -= np.maximum.reduce(odds, 1, keepdims=True)
        np.putmask(odds, odds > -_TIED, 0.0)
        np.exp(odds, out=odds)
        odds /= np.add.reduce(odds, 1, keepdims=True)
        return odds
