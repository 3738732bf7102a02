"""A zero-data model's checkpoint to a verified bundle."""

from itertools import product
from pathlib import Path

import torch
from torch import Tensor

from fewtab.model.graph import Graph
from fewtab_export.bundles import write_bundle
from fewtab_export.graphs import check_agreement, to_onnx
from fewtab_train.checkpoint import Checkpoint
from fewtab_train.zero_data.rule import Rule

AXES = {
    "descriptions": ("T", None),
    "q": ("M", None),
    "weights": (None, "T"),
    "biases": "T",
    "examples": ("T", None),
    "likenesses": "T",
}


def export_zero_shot(checkpoint: Checkpoint, folder: Path) -> None:
    about, rule = checkpoint["about"], Rule(checkpoint["weights"])
    q, descriptions = _inputs(rule, rows=7, tasks=3)
    encoder = to_onnx(
        rule, lambda given: rule.encode(given["descriptions"]), {"descriptions": descriptions}, AXES
    )
    state = rule.encode(descriptions)
    predictor = to_onnx(
        rule, lambda given: {"scores": rule.predict(given, given["q"])}, state | {"q": q}, AXES
    )
    _verify(rule, Graph(encoder), Graph(predictor))
    fields = {name: about[name] for name in ("architecture", "training_tables", "zero_shot")}
    write_bundle(folder, encoder, predictor, fields | {"capabilities": ["zero-shot"]})


def _inputs(rule: Rule, rows: int, tasks: int) -> tuple[Tensor, Tensor]:
    """Random rows and descriptions of the usual length. Every second description is a training task's."""
    generator = torch.Generator().manual_seed(0)
    widths = rule.landmarks.shape[1] if rule.nonlinear else rule.slopes.shape[1], rule.known.shape[1]
    q, descriptions = (
        torch.randn(count, width, generator=generator) / width**0.5
        for count, width in zip((rows, tasks), widths, strict=True)
    )
    descriptions[1::2] = rule.known[torch.arange(tasks // 2) % len(rule.known)]
    return q, descriptions


def _verify(rule: Rule, encoder: Graph, predictor: Graph) -> None:
    for rows, tasks in product((1, 2, 500), (1, 2, 60)):
        q, descriptions = _inputs(rule, rows, tasks)
        state = encoder.run({"descriptions": descriptions.numpy()})
        actual = predictor.run(state | {"q": q.numpy()})
        check_agreement({"scores": rule(q, descriptions)}, actual, f"M={rows}, T={tasks}")
