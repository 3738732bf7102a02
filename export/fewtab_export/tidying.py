"""Makes an exported graph small, portable and free of source paths."""

from collections.abc import Mapping, Sequence

import onnx
from onnx import helper

IR_VERSION = 8  # loads in onnxruntime 1.16 and later

Axes = Mapping[str, Sequence[str | None]]


def tidy(model: onnx.ModelProto, axes: Axes) -> onnx.ModelProto:
    """A new model with only what running needs, and with short names for the values inside."""
    graph = model.graph
    used = {name for node in graph.node for name in node.input}
    letters = {
        dim.dim_param: axis
        for value in graph.input
        for dim, axis in zip(value.type.tensor_type.shape.dim, axes[value.name], strict=True)
    }
    inputs = [_bare(value, letters) for value in graph.input if value.name in used]
    outputs = [_bare(value, letters) for value in graph.output]
    names = {"": "", **{value.name: value.name for value in inputs + outputs}}

    def short(name: str) -> str:
        return names.setdefault(name, f"_{len(names):x}")

    nodes = [
        onnx.NodeProto(
            op_type=node.op_type,
            domain=node.domain or None,
            input=list(map(short, node.input)),
            output=list(map(short, node.output)),
            attribute=node.attribute,
        )
        for node in graph.node
    ]
    weights = [
        onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weight), short(weight.name))
        for weight in graph.initializer
    ]
    domains = {node.domain for node in nodes} | {""}
    return helper.make_model(
        helper.make_graph(nodes, "fewtab", inputs, outputs, weights),
        ir_version=IR_VERSION,
        opset_imports=[opset for opset in model.opset_import if opset.domain in domains],
    )


def _bare(value: onnx.ValueInfoProto, letters: Mapping[str, str | None]) -> onnx.ValueInfoProto:
    """An input or an output, with our letters in place of the tracer's names for its axes."""
    tensor = value.type.tensor_type
    shape = [dim.dim_value or letters.get(dim.dim_param) for dim in tensor.shape.dim]
    return helper.make_tensor_value_info(value.name, tensor.elem_type, shape)
