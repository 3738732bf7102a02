"""Repeated layers become one Loop that computes the same, and lookalikes are left alone."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, shape_inference

from fewtab.model.graph import Graph
from fewtab_export.tidying import tidy


def layers(read_afterwards):
    """Four blocks of 41 nodes, each with a weight of its own, then a sum with the value named."""
    rng, nodes, weights, last = np.random.default_rng(0), [], [], "x"
    for block in range(4):
        weights.append(numpy_helper.from_array(rng.normal(size=(3, 3)).astype(np.float32), f"w{block}"))
        nodes.append(helper.make_node("MatMul", [last, f"w{block}"], [last := f"{block}/0"]))
        for step in range(1, 41):
            operation, others = ("Tanh", []) if step % 2 else ("Add", ["x"])
            nodes.append(helper.make_node(operation, [last, *others], [last := f"{block}/{step}"]))
    nodes.append(helper.make_node("Sum", [last, read_afterwards], ["y"]))
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["M", 3]) for name in "xy")
    graph = helper.make_graph(nodes, "layers", [x], [y], weights)
    return shape_inference.infer_shapes(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 18)])
    )


@pytest.mark.parametrize("read_afterwards, nodes", [("x", 2), ("3/7", 2), ("1/7", 165)])
def test_only_regular_blocks_are_rolled_and_the_result_is_the_same(read_afterwards, nodes):
    model = layers(read_afterwards)
    rolled = tidy(model, {"x": ("M", None)})
    x = {"x": np.random.default_rng(1).normal(size=(5, 3)).astype(np.float32)}
    before, after = (Graph(each.SerializeToString()).run(x)["y"] for each in (model, rolled))
    assert len(rolled.graph.node) == nodes
    assert (before == after).all()
