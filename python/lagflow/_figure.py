"""Figures, which show themselves in a notebook."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from . import _native
from ._steps import Path, Texts

if TYPE_CHECKING:
    from ._result import Data

# A PNG has 300 pixels to the inch. This shows its text about as large as a notebook's.
SCREEN_SCALE = 0.45


class Figure:
    """What `plot` gives. It shows inline as the last value of a notebook's cell."""

    def __init__(self, native: _native.Figure) -> None:
        self._native = native

    def overlay(self, data: Data, label: str = "measured", *, y: Texts = None) -> Figure:
        """A copy with a frame, a dict of arrays, a CSV file or another result laid over it.

        Each column, or each that `y` names, joins the quantity that has its name. It is drawn as
        dots, or as a line beyond 200 rows.
        """
        from ._result import Result, names

        result = data if isinstance(data, Result) else Result(data)
        return Figure(self._native.overlaid(result._rows, label, names(y)))

    def render(self, format: Literal["png", "svg", "pdf"]) -> bytes:
        """The bytes of the figure's file."""
        return self._native.render(format)

    def save(self, path: Path) -> None:
        """Writes a .png, .svg or .pdf file. A failure leaves an existing file whole."""
        self._native.save(path)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = self.render("png")
        width = int.from_bytes(image[16:20], "big")
        return image, {"width": round(SCREEN_SCALE * width)}

    def __repr__(self) -> str:
        return "<lagflow.Figure>"
