"""One ONNX graph, ready to run. This is the only module that imports onnxruntime."""

import os
from collections.abc import Callable, Mapping
from functools import partial

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported

import onnxruntime

from fewtab.arrays import Array


class Graph:
    """Runs on one thread, holds no memory between calls, and may be shared between threads."""

    def __init__(self, serialised: bytes, runs_often: bool = False, in_one_block: bool = True) -> None:
        self.serialised, options = serialised, onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # a pool spins between calls
        options.enable_cpu_mem_arena = False  # an arena keeps its peak
        options.enable_mem_pattern = in_one_block
        # Optimising would triple the time to open a graph, and does not make these run faster.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        # Packing the weights takes time too, which only a graph that runs for every reading wins back.
        options.add_session_config_entry("session.disable_prepacking", "0" if runs_often else "1")
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(serialised, options, ["CPUExecutionProvider"])
        self.inputs: list[str] = [value.name for value in self._session.get_inputs()]
        self.outputs: list[str] = [value.name for value in self._session.get_outputs()]

    def run(self, tensors: Mapping[str, Array]) -> dict[str, Array]:
        """Run on those of `tensors` that the graph takes, and return every output by name."""
        results = self._session.run(self.outputs, {name: tensors[name] for name in self.inputs})
        return dict(zip(self.outputs, results, strict=True))

    def bind(self, tensors: Mapping[str, Array], results: Mapping[str, Array]) -> Callable[[], None]:
        """A call that reads `tensors` and overwrites `results` in place, which is faster than `run`.

        The caller keeps all these contiguous arrays alive, and makes the call from one thread at a time.
        """
        binding = self._session.io_binding()
        for name in self.inputs:
            binding.bind_cpu_input(name, tensors[name])
        for name, result in results.items():
            binding.bind_output(name, "cpu", 0, result.dtype.type, result.shape, result.ctypes.data)
        return partial(self._session.run_with_iobinding, binding)
