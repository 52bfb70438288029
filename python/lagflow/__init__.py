"""Ordinary, delay and stochastic equations of load balancing.

>>> import lagflow
>>> queue = lagflow.load("queue")
>>> queue.sweep(tau=[2, 3], measure="low=min(y)")["low"].round(2)
array([ -0.84, -27.59])

Start at `load` or `parse`, which give a `Model`.
"""

# NumPy and pandas are imported where they are used, so that the `lagflow` command starts quickly.

from ._errors import Diagnostic, Error, InputError, Note, SolveError, SweepWarning
from ._figure import Figure
from ._model import Model, load, models, parse
from ._native import VERSION as __version__
from ._reports import Check, Counterexample, Critical, Finding, Stability, Threshold
from ._result import Result, Work

__all__ = [
    "Check",
    "Counterexample",
    "Critical",
    "Diagnostic",
    "Error",
    "Figure",
    "Finding",
    "InputError",
    "Model",
    "Note",
    "Result",
    "SolveError",
    "Stability",
    "SweepWarning",
    "Threshold",
    "Work",
    "__version__",
    "load",
    "models",
    "parse",
]
