"""Makes an exported graph small, portable and free of source paths."""

from collections.abc import Callable, Mapping, Sequence

import onnx
from onnx import helper

from fewtab_export.rolling import roll

IR_VERSION, OPSET = 8, 18  # these load in onnxruntime 1.16 and later

Axes = Mapping[str, Sequence[str | None]]


def tidy(model: onnx.ModelProto, axes: Axes) -> onnx.ModelProto:
    """A new model with only what running needs, and with short names for the values inside."""
    graph = roll(model.graph)
    letters = {
        dim.dim_param: axis
        for value in graph.input
        for dim, axis in zip(value.type.tensor_type.shape.dim, axes[value.name], strict=True)
    }
    names: dict[str, str] = {"": "", **{value.name: value.name for value in (*graph.input, *graph.output)}}
    used: set[str] = set()

    def short(name: str) -> str:
        used.add(name)
        return names.setdefault(name, f"_{len(names):x}")

    nodes = [_renamed(node, short) for node in graph.node]
    inputs = [_bare(value, letters) for value in graph.input if value.name in used]
    outputs = [_bare(value, letters) for value in graph.output]
    weights = [
        onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weight), short(weight.name))
        for weight in graph.initializer
        if weight.name in used
    ]
    domains = {node.domain for node in model.graph.node} | {""}
    return helper.make_model(
        helper.make_graph(nodes, "fewtab", inputs, outputs, weights),
        ir_version=IR_VERSION,
        opset_imports=[opset for opset in model.opset_import if opset.domain in domains],
    )


def _renamed(node: onnx.NodeProto, short: Callable[[str], str]) -> onnx.NodeProto:
    """A node without the tracer's notes, which hold source paths."""
    bare = onnx.NodeProto(
        op_type=node.op_type,
        domain=node.domain or None,
        input=list(map(short, node.input)),
        output=list(map(short, node.output)),
        attribute=node.attribute,
    )
    for body in (attribute.g for attribute in bare.attribute if attribute.HasField("g")):
        for value in (*body.input, *body.output):
            value.name = short(value.name)
        for inner in body.node:
            inner.CopyFrom(_renamed(inner, short))
    return bare


def _bare(value: onnx.ValueInfoProto, letters: Mapping[str, str | None]) -> onnx.ValueInfoProto:
    """An input or an output, with our letters in place of the tracer's names for its axes."""
    tensor = value.type.tensor_type
    shape = [dim.dim_value or letters.get(dim.dim_param) for dim in tensor.shape.dim]
    return helper.make_tensor_value_info(value.name, tensor.elem_type, shape)
