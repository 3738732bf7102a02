"""One clean ONNX graph from a PyTorch computation, and the check that the two agree."""

import logging
import warnings
from collections.abc import Callable, Mapping

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from fewtab.arrays import Array
from fewtab.errors import FewtabError
from fewtab_export.tidying import OPSET, Axes, tidy

TOLERANCE = 1e-3  # absolute and relative, on standardised values

Tensors = Mapping[str, Tensor]


class ExportError(FewtabError):
    """An exported graph does not compute what the network does."""


def to_onnx(
    network: nn.Module,
    compute: Callable[[Tensors], Tensors],
    example: Tensors,
    axes: Axes,
) -> bytes:
    """Export `compute`, a function of named tensors that uses the weights of `network`.

    `axes` names each input's axes, as in "NI" or ("J", None), with None for one of fixed size. In `example`,
    axes of different names have different sizes, all above 1. Inputs that are not used are left out.
    """
    with torch.no_grad():
        outputs = list(compute(example))
    if shared := set(outputs) & set(example):
        raise ExportError(f"An output may not have the name of an input: {', '.join(sorted(shared))}.")
    dynamic = torch.export.Dim.DYNAMIC  # unlike a named Dim, it may depend on another axis, as 3 * I does
    shapes = [{place: dynamic for place, axis in enumerate(axes[name]) if axis} for name in example]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            _Positional(network, compute, list(example)).eval(),
            ([tensor.clone() for tensor in example.values()],),  # one tensor given twice is traced as one
            dynamic_shapes=(shapes,),
            input_names=list(example),
            output_names=outputs,
            opset_version=OPSET,
            external_data=False,
            verbose=False,
        )
    assert program is not None
    model = tidy(program.model_proto, axes)
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())


def check_agreement(expected: Tensors, actual: Mapping[str, Array], case: str) -> None:
    """Raise unless each of PyTorch's results is finite, and onnxruntime's is the same."""
    for name, tensor in expected.items():
        wanted, got = tensor.detach().numpy(), actual[name]
        if wanted.shape != got.shape:
            problem = f"has the shape {got.shape} in ONNX and {wanted.shape} in PyTorch"
        elif not np.isfinite(wanted).all():
            problem = "is not finite in PyTorch"
        elif not np.allclose(got, wanted, rtol=TOLERANCE, atol=TOLERANCE):
            problem = f"differs between ONNX and PyTorch by {np.abs(got - wanted).max():.2g}"
        else:
            continue
        raise ExportError(f"With {case}, '{name}' {problem}. Nothing was written.")


class _Positional(nn.Module):
    """The module that `torch.onnx.export` wants: lists in and out."""

    def __init__(self, network: nn.Module, compute: Callable[[Tensors], Tensors], inputs: list[str]) -> None:
        super().__init__()
        self.network, self.compute, self.inputs = network, compute, inputs

    def forward(self, tensors: list[Tensor]) -> list[Tensor]:
        return list(self.compute(dict(zip(self.inputs, tensors, strict=True))).values())
