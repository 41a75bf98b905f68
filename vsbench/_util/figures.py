"""Saving matplotlib figures. Importing this module does not load matplotlib."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from vsbench._util.errors import VsbenchError
from vsbench._util.files import PathLike, atomic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, RED, GREY, GREEN = "#1f4e8c", "#d1392b", "#777777", "#2a8a4a"


def figure_path(output: PathLike) -> Path:
    path = Path(output)
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise VsbenchError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    return path


@contextmanager
def new_figure(width: float, height: float) -> Iterator["Figure"]:
    """Draw and save inside the block, where the style holds."""
    import matplotlib

    from vsbench._util.styled_figure import STYLE, StyledFigure

    with matplotlib.rc_context(STYLE):
        yield StyledFigure((width, height), dpi=150, layout="constrained")


def save(figure: "Figure", path: Path | None) -> "Figure":
    if path:
        with atomic(path) as partial:
            figure.savefig(partial)
    return figure


def inline_svg(figure: "Figure") -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return text.getvalue()[text.getvalue().index("<svg") :]
