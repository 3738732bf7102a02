"""A graph under construction, and the stand-in for an array that adds to it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partialmethod
from typing import Any

import numpy as np
import onnx
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper, numpy_helper
from onnxscript import optimizer

from fewtab.arrays import Array
from fewtab.errors import FewtabError
from fewtab.model.graph import Graph
from fewtab_export.tidying import IR_VERSION, OPSET

RULES: dict[Any, Callable[..., Any]] = {}  # how each numpy function is recorded; see operations.py
MOST_STEPS, MOST_BYTES = 10_000, 30_000_000  # past these, compilers take many minutes


class TracingError(FewtabError):
    """A computation has no form as a graph."""


class Trace:
    """Shapes are followed for one row. While `may_hold_nan` is false, code that looks for gaps finds none."""

    def __init__(self) -> None:
        self.may_hold_nan, self._bytes = True, 0
        self._inputs: list[Traced] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, onnx.TensorProto] = {}
        self._known: dict[object, Traced] = {}  # so that equal constants are stored once
        self._results: dict[bytes, list[Traced]] = {}  # and equal steps taken once

    def input(self, name: str, dtype: type, shape: tuple[int, ...]) -> Any:
        self._inputs.append(Traced(self, name, np.dtype(dtype), shape))
        return self._inputs[-1].copy()

    def value(self, value: Any, dtype: Any = None) -> "Traced":
        """A traced value or a constant, as a traced value of this type."""
        if isinstance(value, Traced):
            if dtype is None or value.dtype == dtype:
                return value
            cast: Traced = self.node("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
            return cast
        array = np.asarray(value, dtype)
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._known:
            name = f"c{len(self._known)}"
            self._known[key] = Traced(self, name, array.dtype, array.shape)
            self._bytes += array.nbytes
            self._constants[name] = numpy_helper.from_array(array, name)
        return self._known[key].copy()

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> Any:
        """Add an operator that has one output."""
        return self.add(helper.make_node(operator, [], [""], **attributes), inputs)[0]

    def add(self, like: onnx.NodeProto, inputs: Sequence[Any]) -> list["Traced"]:
        """Add a node like this one, on other inputs. None stands for an optional one."""
        values = [None if value is None else self.value(value) for value in inputs]
        node = onnx.NodeProto(op_type=like.op_type, attribute=like.attribute)
        node.input.extend(value.name if value is not None else "" for value in values)
        if (key := node.SerializeToString()) not in self._results:
            self._results[key] = self._append(node, values, len(like.output))
        return [result.copy() for result in self._results[key]]

    def _append(self, node: onnx.NodeProto, values: list["Traced | None"], outputs: int) -> list["Traced"]:
        node.output.extend(f"v{len(self._nodes)}_{at}" for at in range(outputs))
        types = {value.name: value.declared().type for value in values if value is not None}
        constants = {name: self._constants[name] for name in types if name in self._constants}
        schema = onnx.defs.get_schema(node.op_type, OPSET)
        found = onnx.shape_inference.infer_node_outputs(schema, node, types, constants)
        self._nodes.append(node)
        if len(self._nodes) > MOST_STEPS or self._bytes > MOST_BYTES:
            raise TracingError(
                f"This task is too large to freeze: it takes over {MOST_STEPS:,} steps or "
                f"{MOST_BYTES // 10**6} MB. Fit it on fewer rows, columns or responses."
            )
        tensors = {name: found[name].tensor_type for name in node.output}
        return [
            Traced(
                self,
                name,
                helper.tensor_dtype_to_np_dtype(tensor.elem_type),
                tuple(dim.dim_value for dim in tensor.shape.dim),
            )
            for name, tensor in tensors.items()
        ]

    def run(self, graph: Graph, tensors: Mapping[str, Any]) -> dict[str, Any]:
        """Record what `graph.run` would do."""
        inner = onnx.load_from_string(graph.serialised).graph
        values = {"": None, **tensors} | {
            each.name: numpy_helper.to_array(each) for each in inner.initializer
        }
        for node in inner.node:
            values.update(
                zip(node.output, self.add(node, [values[name] for name in node.input]), strict=True)
            )
        return {name: values[name] for name in graph.outputs}

    def model(self, outputs: Mapping[str, Any], rows: str | int = 1) -> onnx.ModelProto:
        """The simplified graph. Each input and output has `rows` as its first axis."""
        values = {name: self.value(value) for name, value in outputs.items()}
        graph = helper.make_graph(
            [*self._nodes, *(helper.make_node("Identity", [v.name], [name]) for name, v in values.items())],
            "fewtab",
            [value.declared(rows) for value in self._inputs],
            [Traced(self, name, v.dtype, v.shape).declared(rows) for name, v in values.items()],
            list(self._constants.values()),
        )
        opsets = [helper.make_opsetid("", OPSET)]
        model = optimizer.optimize(helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets))
        del model.graph.value_info[:]
        for node in model.graph.node:
            node.ClearField("name")
            node.ClearField("metadata_props")
        return model


class Traced(NDArrayOperatorsMixin):
    """Takes an array's place in numpy code that does not branch on values. A write gives it a new name."""

    def __init__(self, trace: Trace, name: str, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
        self.trace, self.name, self.dtype, self.shape, self.ndim = trace, name, dtype, shape, len(shape)

    def declared(self, rows: str | int | None = None) -> onnx.ValueInfoProto:
        shape = self.shape if rows is None else (rows, *self.shape[1:])
        return helper.make_tensor_value_info(self.name, helper.np_dtype_to_tensor_dtype(self.dtype), shape)

    def copy(self) -> "Traced":
        return Traced(self.trace, self.name, self.dtype, self.shape)

    def astype(self, dtype: type) -> "Traced":
        return self.trace.value(self, dtype).copy()

    def _call(self, function: Any, *args: Any, out: Any = None, **kwargs: Any) -> Any:
        if function not in RULES:
            raise TracingError(f"{function} cannot be frozen.")
        result = RULES[function](self.trace, *args, **kwargs)
        if out is None:
            return result
        if isinstance(target := out[0] if isinstance(out, tuple) else out, Traced):
            target.name = result.astype(target.dtype).name
            return target
        raise TracingError(f"{function} cannot be frozen where it writes into a fixed array.")

    def _method(self, function: Any, *args: Any, **kwargs: Any) -> Any:
        return self._call(function, self, *args, **kwargs)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        return self._call(ufunc if method == "__call__" else (ufunc, method), *args, **kwargs)

    def __array_function__(self, function: Any, types: object, args: Any, kwargs: Any) -> Any:
        return self._call(function, *args, **kwargs)

    def __array__(self, *args: object, **kwargs: object) -> Array:
        raise TracingError("Code that needs a row's values before the row is given cannot be frozen.")

    __bool__ = __float__ = __array__

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def T(self) -> Any:
        return self.trace.node("Transpose", self)

    __getitem__, __setitem__ = partialmethod(_method, "get"), partialmethod(_method, "set")
    solved_by = partialmethod(_method, "solve")
    sum, mean = partialmethod(_method, np.sum), partialmethod(_method, np.mean)
    max, min = partialmethod(_method, np.max), partialmethod(_method, np.min)
    any, argmax = partialmethod(_method, np.any), partialmethod(_method, np.argmax)
    clip, reshape = partialmethod(_method, np.clip), partialmethod(_method, np.reshape)
