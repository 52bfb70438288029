"""The rows that a study gave."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from . import _native
from ._errors import Note
from ._figure import Figure
from ._recipe import Recipe
from ._steps import Path, Texts, refusal

if TYPE_CHECKING:
    import pandas
    from numpy.typing import ArrayLike, NDArray

Data: TypeAlias = "Result | pandas.DataFrame | Mapping[str, ArrayLike] | Path"


class Work(NamedTuple):
    """What the solves took, all together."""

    methods: list[str]
    steps: int
    rejections: int
    evaluations: int
    jacobians: int
    events: int
    firings: int


class Result:
    """A table with the columns that the command writes.

    `result["y"]` is a NumPy array, with NaN where there is no value. The name of a family gives a
    column for each member. `Result(data)` makes one from a frame, a dict of arrays or a file.
    """

    __slots__ = ("_recipe", "_rows")

    _rows: _native.Rows
    # Made only when it is needed, so that a run in an optimiser does not pay for it.
    _recipe: Callable[[], Recipe] | None

    def __init__(self, data: Data) -> None:
        self._recipe = None
        if isinstance(data, (str, os.PathLike)):
            self._rows = _native.Rows.read(data)
        else:
            names = list(data)
            columns = [cells(str(name), data[name]) for name in names]  # type: ignore[index]
            self._rows = _native.Rows([str(name) for name in names], columns)

    @classmethod
    def _of(cls, rows: _native.Rows, recipe: Callable[[], Recipe] | None) -> Result:
        result = object.__new__(cls)
        result._rows, result._recipe = rows, recipe
        return result

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._rows.find(name)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self._rows.names

    @property
    def t(self) -> NDArray[Any]:
        """The time of each row."""
        return self["t"]

    @property
    def work(self) -> Work:
        """The methods, steps and evaluations that the solves took."""
        return Work(**self._rows.report["work"])

    def grid(self, name: str) -> NDArray[Any]:
        """A column of a sweep with measures, with an axis for each varied parameter."""
        if not self._rows.grid or "t" in self.columns:
            raise refusal("this is not a grid of measures", "use `frame().pivot(…)`")
        values = self[name]
        return values.reshape(*self._rows.grid, *values.shape[1:])

    def frame(self) -> pandas.DataFrame:
        """The table as a pandas frame."""
        import pandas

        columns = {index: self._rows.column(index) for index in range(len(self.columns))}
        return pandas.DataFrame(columns).set_axis(self.columns, axis="columns")

    def save(self, path: Path) -> None:
        """Writes a .parquet file, or else CSV, with the provenance of a run or a sweep.

        A failure leaves an existing file whole.
        """
        recipe = None if self._recipe is None else self._recipe()
        self._rows.save(path, recipe and (recipe.command, recipe.options(), recipe.study()))

    def plot(
        self,
        y: Texts = None,
        *,
        x: str | None = None,
        by: str | None = None,
        delay: float | None = None,
        dots: bool = False,
        colour: str | None = None,
        log: Texts = None,
        size: str | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
    ) -> Figure:
        """The figure that suits the result, or the one that the arguments choose.

        Args:
            y: The columns or families to draw: "y,q", or a list.
            x: The column that goes across.
            by: Draws a curve for each value in this column.
            delay: Draws each column against its own value this long before.
            dots: Draws dots in place of lines.
            colour: Draws a map of this column over `x` and `y`.
            log: The logarithmic axes: "x", "y" or "x,y".
            size: On paper: "single", "double", "120mm" or "120x80mm".
            xlabel, ylabel: Text in which "{tau}" is set as a name.
        """
        logs = names(log)
        if not set(logs) <= {"x", "y"}:
            raise refusal(f"`log` cannot be {log!r}", 'it must be "x", "y" or "x,y"')
        if colour is not None and (by is not None or delay is not None or dots):
            raise refusal("`colour` cannot go with `by`, `delay` or `dots`", "keep one")
        view = {"x": x, "y": names(y), "by": by, "delay": delay, "dots": dots, "colour": colour}
        recipe = None if self._recipe is None else self._recipe()
        study = recipe.study() if recipe and recipe.command != "stability" else None
        figure, notes = _native.Figure.of(self._rows, study, view)
        for note in notes:
            warnings.warn(note, Note, stacklevel=2)
        return Figure(figure.styled(size, (xlabel, ylabel), ("x" in logs, "y" in logs)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, ({name: self[name] for name in self},)

    def __repr__(self) -> str:
        return repr(self.frame())

    def _repr_html_(self) -> str:
        return self.frame().to_html(max_rows=12, max_cols=16, show_dimensions=len(self) > 12)


def names(value: Texts) -> list[str]:
    """Names from a list, or from a text that parts them by commas."""
    if isinstance(value, str):
        return [name.strip() for name in value.split(",")]
    return [] if value is None else list(value)


def cells(name: str, values: ArrayLike) -> bytes | list[str | None]:
    """A column as packed numbers, or else as words."""
    import numpy
    import pandas

    array = numpy.asarray(values)
    if array.ndim != 1 or array.dtype.kind in "cmM":
        raise refusal(f"`{name}` is not a column of numbers or text", "give a flat array of either")
    if array.dtype.kind in "fiub":
        return array.astype(float).tobytes()
    entries = [None if pandas.isna(entry) else entry for entry in array.tolist()]
    if any(isinstance(entry, str) for entry in entries):
        return [None if entry is None else str(entry) for entry in entries]
    return numpy.array(entries, dtype=float).tobytes()
