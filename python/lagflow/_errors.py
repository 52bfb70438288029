"""What can go wrong."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ._result import Result


class Diagnostic(NamedTuple):
    """One fault in the input. `source` is a file or an option; lines and columns count from 1."""

    message: str
    remedy: str | None
    source: str | None
    line: int | None
    column: int | None


class Error(Exception):
    """Any error of lagflow's. It prints as the command would report it."""

    def __str__(self) -> str:
        return str(self.args[0])


class InputError(Error, ValueError):
    """A model, a file or an argument is wrong. `diagnostics` lists the faults."""

    def __init__(self, message: str, diagnostics: Sequence[Sequence[Any]] = ()) -> None:
        super().__init__(message, diagnostics)
        whole = Diagnostic(message, None, None, None, None)
        self.diagnostics = [Diagnostic(*fields) for fields in diagnostics] or [whole]


class SolveError(Error, ArithmeticError):
    """A solve could not reach its end, or no steady state was found.

    Attributes:
        time: The last time reached. The search for a steady state has none.
        subject: The variable, switch or event at fault.
        remedy: What to try next.
        run: Which run of an ensemble it was, counting from 1.
        result: The rows that came before the failure.
    """

    result: Result | None = None

    def __init__(
        self, message: str, time: float | None, subject: str, remedy: str, run: int | None
    ) -> None:
        super().__init__(message, time, subject, remedy, run)
        self.time, self.subject, self.remedy, self.run = time, subject, remedy, run


class Note(UserWarning):
    """Something to know of a result, such as rejected jobs or the skipped lines of a log."""


class SweepWarning(RuntimeWarning):
    """Some points of a sweep failed. Their values are NaN, and `status` gives the causes."""
