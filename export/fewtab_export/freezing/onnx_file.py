"""A frozen task as one ONNX file."""

import json

import numpy as np
import onnx

from fewtab import __version__
from fewtab.arrays import Floats
from fewtab.model.graph import Graph
from fewtab_export.freezing.frozen import PRODUCER, Frozen


def onnx_file(frozen: Frozen) -> bytes:
    """Each entry of the metadata is JSON."""
    columns = [
        {"name": column.name}
        | ({"categories": column.categories} if column.categories else {})
        | ({"unit": column.unit} if column.unit else {})
        for column in frozen.columns
    ]
    facts = {"kind": frozen.kind, "columns": columns, "outputs": frozen.outputs} | frozen.facts
    model = onnx.ModelProto(producer_name=PRODUCER, producer_version=__version__)
    model.MergeFrom(frozen.model)
    for at, node in enumerate(model.graph.node):
        node.name = f"n{at}"  # the optimiser of onnxruntime 1.19 fails on nodes without names
    onnx.helper.set_model_props(model, {name: json.dumps(fact) for name, fact in facts.items()})
    return bytes(model.SerializeToString())


def run_onnx(content: bytes, rows: Floats, memory: int) -> Floats:
    """The answers (M, outputs). With a memory, the rows follow each other."""
    graph = Graph(content)
    if not memory:
        return np.hstack(list(graph.run({"x": rows}).values()))
    remembered, answers = np.zeros((1, memory), np.float32), []
    for row in rows:
        outputs = graph.run({"x": row[None], "memory": remembered})
        remembered = outputs.pop("next_memory")
        answers.append(np.hstack(list(outputs.values())))
    return np.vstack(answers)
