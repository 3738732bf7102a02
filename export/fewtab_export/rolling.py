"""Rolls a run of repeated layers into one ONNX Loop.

Tracing writes each stage of a network out in full, and opening a graph takes time for every node.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from fewtab.arrays import Array

_LEAST_SAVING = 100  # nodes

Block = Sequence[NodeProto]


def roll(graph: GraphProto) -> GraphProto:
    """The same computation. `graph.value_info` must give every value's type."""
    weights = {weight.name: weight for weight in graph.initializer}
    nodes = _weightless_first(graph.node, weights)
    start, period, repeats = _longest_repeat(nodes)
    if (repeats - 1) * period < _LEAST_SAVING:
        return graph
    end = start + period * repeats
    blocks = [nodes[first : first + period] for first in range(start, end, period)]
    needed = {name for node in nodes[end:] for name in node.input} | {value.name for value in graph.output}
    types = {value.name: value.type.tensor_type.elem_type for value in (*graph.value_info, *graph.output)}
    loop = _Loop(blocks, weights, types)
    try:
        nodes[start:end] = [loop.node(needed)]
    except _Irregular:
        return graph
    return helper.make_graph(
        nodes, graph.name, graph.input, graph.output, [*weights.values(), *loop.constants]
    )


def _weightless_first(nodes: Block, weights: Mapping[str, TensorProto]) -> list[NodeProto]:
    """Work that the stages share stands where it is first needed, which would hide that they repeat."""
    learned = {name for name, weight in weights.items() if len(weight.dims) == 2}
    for node in nodes:
        if not learned.isdisjoint(node.input):
            learned.update(node.output)
    return sorted(nodes, key=lambda node: node.output[0] in learned)


def _longest_repeat(nodes: Block) -> tuple[int, int, int]:
    """The start, period and count of the repeat that saves most nodes. Of equals, the latest."""
    kinds = np.unique([f"{node.op_type}{node.attribute}" for node in nodes], return_inverse=True)[1]
    found = [(0, 0, 1, 1)]
    for period in range(1, len(nodes) // 2):
        breaks = np.flatnonzero(np.r_[True, kinds[period:] != kinds[:-period], True])
        longest = int(np.diff(breaks).argmax())
        saved = int(breaks[longest + 1] - breaks[longest] - 1) // period * period
        found.append((saved, int(breaks[longest + 1]) - 1 - saved, period, saved // period + 1))
    return max(found)[1:]


class _Irregular(Exception):
    """The blocks have the same operations, but are wired differently."""


class _Loop:
    """Its body is the first block. A value is known by its place among the outputs of its block."""

    def __init__(
        self, blocks: Sequence[Block], weights: Mapping[str, TensorProto], types: Mapping[str, int]
    ) -> None:
        self._blocks, self._weights = blocks, weights
        self._outputs = [[name for node in block for name in node.output] for block in blocks]
        self._places = {
            name: (b, at) for b, names in enumerate(self._outputs) for at, name in enumerate(names)
        }
        self._types = [types[name] for name in self._outputs[0]]
        self._body: list[NodeProto] = []
        self._carried: dict[int, str] = {}  # places that outlive a pass, each with its value before the first
        self.constants: list[TensorProto] = []

    def node(self, needed: set[str]) -> NodeProto:
        """The Loop, which gives those of its values that later nodes need."""
        for twins in zip(*self._blocks, strict=True):
            node = NodeProto(op_type=twins[0].op_type, domain=twins[0].domain, attribute=twins[0].attribute)
            node.input.extend([self._source(names) for names in zip(*(t.input for t in twins), strict=True)])
            node.output.extend(f"now/{self._places[name][1]}" for name in twins[0].output)
            self._body.append(node)
        for block, at in sorted(self._places[name] for name in needed & self._places.keys()):
            if block < len(self._blocks) - 1:
                raise _Irregular
            if at not in self._carried:
                self._carried[at] = self._constant(
                    np.zeros((), helper.tensor_dtype_to_np_dtype(self._types[at]))
                )
        count = helper.make_tensor_value_info("pass", TensorProto.INT64, [])
        go_on = helper.make_tensor_value_info("go_on", TensorProto.BOOL, [])
        before, now = (
            [helper.make_tensor_value_info(f"{when}/{at}", self._types[at], None) for at in self._carried]
            for when in ("before", "now")
        )
        body = helper.make_graph(self._body, "stage", [count, go_on, *before], [go_on, *now])
        inputs = [self._constant(np.array(len(self._blocks), np.int64)), "", *self._carried.values()]
        return helper.make_node("Loop", inputs, [self._outputs[-1][at] for at in self._carried], body=body)

    def _source(self, names: tuple[str, ...]) -> str:
        """The body's name for an input, from its name in each block."""
        at = self._places.get(names[1], (0, 0))[1]
        column = tuple(outputs[at] for outputs in self._outputs)
        if names == column:
            return f"now/{at}"
        if names[1:] == column[:-1] and self._carried.setdefault(at, names[0]) == names[0]:
            return f"before/{at}"
        if len(set(names)) == 1:
            return names[0]
        layers = [numpy_helper.to_array(self._weights[name]) for name in names if name in self._weights]
        if len(layers) < len(names) or len({layer.shape for layer in layers}) > 1:
            raise _Irregular
        stack = self._constant(np.stack(layers))
        self._body.append(helper.make_node("Gather", [stack, "pass"], [f"{stack}/layer"]))
        return f"{stack}/layer"

    def _constant(self, array: Array) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant/{len(self.constants)}"))
        return self.constants[-1].name
