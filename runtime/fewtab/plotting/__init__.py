"""Figures, drawn with matplotlib (the `plot` extra), which is imported only when one is asked for."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewtab.errors import InputError, needs_extra
from fewtab.storage import replace_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")
MOST_PANELS = 12
BLUE, ORANGE, RED, GREY = "#0072b2", "#e69f00", "#d55e00", "#7f7f7f"  # safe for colour-blind readers
STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    "savefig.dpi": 120,
    "text.parse_math": False,  # a column's name may hold dollar signs
}


def check_plot(path: Path | None) -> None:
    """Refuse a plot that could not be drawn, before any work is done for it."""
    if path is None:
        return
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot draw {path}: its name must end in one of {', '.join(FORMATS)}.")
    with needs_extra("plot", "--plot"):
        import matplotlib  # noqa: F401


@contextmanager
def figure(path: Path, width: float, height: float) -> Iterator["Figure"]:
    """A figure of that size in inches, saved when the block ends."""
    check_plot(path)
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawing = Figure(figsize=(width, height), layout="constrained")
        yield drawing
        with replace_atomically(path) as file:
            drawing.savefig(file, format=path.suffix[1:].lower())
