"""From tables in any form to numeric matrices: names, kinds, categories and missing codes."""

from fewtab.schema.column import Column
from fewtab.schema.forms import as_frame, as_response_frame
from fewtab.schema.frame import Frame
from fewtab.schema.matching import Choices, Chosen, column_positions
from fewtab.schema.schema import Encoded, Schema
from fewtab.schema.support import Support

__all__ = [
    "Choices",
    "Chosen",
    "Column",
    "Encoded",
    "Frame",
    "Schema",
    "Support",
    "as_frame",
    "as_response_frame",
    "column_positions",
]
