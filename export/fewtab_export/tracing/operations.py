"""numpy's functions in terms of standard ONNX operators. Each takes the trace, then numpy's arguments."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from onnx import helper

from fewtab.model.solve import Solve
from fewtab_export.tracing.trace import RULES, Trace, Traced

_ELEMENTWISE = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.matmul: "MatMul",
    np.negative: "Neg",
    np.absolute: "Abs",
    np.exp: "Exp",
    np.log: "Log",
    np.sqrt: "Sqrt",
    np.tanh: "Tanh",
    np.maximum: "Max",
    np.fmax: "Max",
    np.minimum: "Min",
    np.equal: "Equal",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
    np.less: "Less",
    np.less_equal: "LessOrEqual",
    np.bitwise_and: "And",
    np.bitwise_or: "Or",
    np.invert: "Not",
}


def _type_of(*values: Any) -> Any:
    return np.result_type(*(value.dtype if isinstance(value, Traced) else value for value in values))


def _elementwise(ufunc: np.ufunc, trace: Trace, *values: Any) -> Any:
    given = tuple(type(value) if type(value) in (int, float) else _type_of(value) for value in values)
    return trace.node(_ELEMENTWISE[ufunc], *map(trace.value, values, ufunc.resolve_dtypes((*given, None))))


def _power(trace: Trace, base: Any, exponent: int) -> Any:
    if exponent == 1:
        return base
    square = _power(trace, base * base, exponent // 2)
    return square * base if exponent % 2 else square


def _hypot(trace: Trace, a: Any, b: Any) -> Any:
    large, small = np.maximum(abs(a), abs(b)), np.minimum(abs(a), abs(b))
    return large * np.sqrt(1 + np.where(large > small, small / large, 1.0) ** 2)


def _where(trace: Trace, condition: Any, a: Any, b: Any) -> Any:
    if (dtype := _type_of(a, b)) == np.bool_:  # onnxruntime has no Where for these
        return condition & a | ~condition & b
    return trace.node("Where", condition, trace.value(a, dtype), trace.value(b, dtype))


def _reduce(operator: str, trace: Trace, x: Any, axis: int | None = None, keepdims: bool = False) -> Any:
    x = x.astype(np.float64) if x.dtype == bool else x
    return trace.node(operator, x, None if axis is None else [axis % x.ndim], keepdims=int(keepdims))


def _log_sum_exp(trace: Trace, x: Any) -> Any:
    return np.log(np.exp(x - x.max()).sum()) + x.max()


def _concatenate(trace: Trace, parts: Sequence[Any], axis: int = 0) -> Any:
    if len(parts) == 1:
        return parts[0].copy()
    return trace.node("Concat", *(trace.value(part, _type_of(*parts)) for part in parts), axis=axis)


def _get(trace: Trace, x: Any, index: Any) -> Any:
    """Arrays in the index pick along their axes one by one, which is numpy's way only if there is one."""
    items = list(index) if isinstance(index, tuple) else [index]
    axis = 0
    for at, item in enumerate(items):
        if item is ...:
            axis = x.ndim - sum(later is not None for later in items[at + 1 :])
        elif item is None:
            x, axis = trace.node("Unsqueeze", x, [axis]), axis + 1
        elif isinstance(item, slice):
            start, stop, step = item.indices(x.shape[axis])
            x = x if item == slice(None) else trace.node("Slice", x, [start], [stop], [axis], [step])
            axis += 1
        else:
            is_mask = getattr(item, "dtype", None) == np.bool_
            positions = trace.value(np.flatnonzero(item) if is_mask else item, np.int64)
            x, axis = trace.node("Gather", x, positions, axis=axis), axis + positions.ndim
    return x.copy()


def _set(trace: Trace, x: Traced, index: Any, values: Any) -> None:
    """By a mask, or as `x[:, columns] = values`."""
    if isinstance(index, Traced):
        x.name = np.where(index, values, x).name  # type: ignore[attr-defined]
    else:
        order = np.arange(x.shape[1])
        order[index[1]] = x.shape[1] + np.arange(values.shape[1])
        x.name = _concatenate(trace, [x, values], 1)[:, order].name


def _search(trace: Trace, line: Any, values: Any) -> Any:
    """A binary search, which counts the entries of `line` that are below each value."""
    line = trace.value(np.r_[-np.inf, line, np.inf])
    count: Any = trace.value(0)
    for power in reversed(range((len(line) - 2).bit_length())):
        probe = np.minimum(count + 2**power, len(line) - 1)
        count = np.where(line[probe] < values, probe, count)
    return count


def _interpolate(trace: Trace, x: Any, places: Any, heights: Any) -> Any:
    slopes = np.diff(heights) / np.diff(places)
    x = x.clip(float(places[0]), float(places[-1]))
    piece = np.searchsorted(places[1:-1], x) if len(places) > 2 else 0
    start, height, slope = (trace.value(table, x.dtype)[piece] for table in (places, heights, slopes))
    return height + (x - start) * slope


def _partition(trace: Trace, x: Any, kth: int) -> Any:
    """Only the entries up to the kth."""
    return trace.add(helper.make_node("TopK", [], ["", ""], largest=0), [x, [kth + 1]])[0]


def _solve(trace: Trace, q: Any, solve: Solve, names: Sequence[str]) -> list[Any]:
    """`Solve.outputs`, for rows without gaps."""
    scaled: Any = solve.scale.standardise(q).astype(np.float32).T
    queries = {"q": scaled, "q_gaps": 0 * scaled}
    groups = [trace.run(solve.predictor, state | queries) for _, state in solve.groups]
    joined = (np.concatenate([outputs[name] for outputs in groups]) for name in names)
    return [trace.node("Transpose", output, perm=[2, 0, 1]).astype(np.float64) for output in joined]


RULES.update({ufunc: partial(_elementwise, ufunc) for ufunc in _ELEMENTWISE})
RULES.update(
    {
        "get": _get,
        "set": _set,
        "solve": _solve,
        np.power: _power,
        np.hypot: _hypot,
        np.where: _where,
        np.concatenate: _concatenate,
        np.searchsorted: _search,
        np.interp: _interpolate,
        np.partition: _partition,
        np.putmask: _set,
        np.sum: partial(_reduce, "ReduceSum"),
        np.mean: partial(_reduce, "ReduceMean"),
        np.max: partial(_reduce, "ReduceMax"),
        np.min: partial(_reduce, "ReduceMin"),
        (np.add, "reduce"): lambda _, x, axis, keepdims: x.sum(axis, keepdims=keepdims),
        (np.maximum, "reduce"): lambda _, x, axis, keepdims: x.max(axis, keepdims=keepdims),
        (np.logaddexp, "reduce"): _log_sum_exp,
        np.any: lambda _, x, *axis, **options: x.astype(np.float32).max(*axis, **options) > 0,
        np.argmax: lambda trace, x, axis=0: trace.node("ArgMax", x, axis=axis, keepdims=0),
        np.vecdot: lambda _, a, b: (a * b).sum(-1),
        np.log1p: lambda _, x: np.log(1.0 + x),
        np.expm1: lambda _, x: np.exp(x) - 1,
        np.clip: lambda _, x, low, high: np.minimum(np.maximum(x, low), high),
        np.isnan: lambda trace, x: trace.node("IsNaN", x) if trace.may_hold_nan else np.zeros(x.shape, bool),
        np.isinf: lambda _, x: abs(x) == math.inf,
        np.isfinite: lambda _, x: abs(x) < math.inf,
        np.nan_to_num: lambda _, x, nan: np.where(np.isnan(x), nan, x),
        np.asarray: lambda trace, x: trace.value(x),
        np.reshape: lambda trace, x, shape: trace.node("Reshape", x, np.array(shape, np.int64)),
        np.stack: lambda _, parts: np.concatenate([part[None] for part in parts]),
        np.hstack: lambda _, parts: np.concatenate(parts, 1),
        np.column_stack: lambda _, parts: np.hstack([p if p.ndim > 1 else p[:, None] for p in parts]),
        np.block: lambda _, rows: np.concatenate([np.hstack(row) for row in rows]),
        np.split: lambda trace, x, n: trace.add(helper.make_node("Split", [], [""] * n, num_outputs=n), [x]),
    }
)
