"""Records numpy code as an ONNX graph, so that what is frozen is the runtime's own arithmetic."""

from fewtab_export.tracing import operations
from fewtab_export.tracing.trace import Trace, Traced

__all__ = ["Trace", "Traced", "operations"]
