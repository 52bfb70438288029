"""Python's arguments as steps: methods of the library's `Study`, each with its value."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from keyword import iskeyword
from typing import TYPE_CHECKING, Any, TypeAlias

from ._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Path: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = "ArrayLike | os.PathLike[str] | Iterable[Any] | None"
Parameters: TypeAlias = "Mapping[str, Value] | None"
Texts: TypeAlias = str | Iterable[str] | None
Measures: TypeAlias = Texts | Mapping[str, str]


class Packed(bytes):
    """An array as the bytes of its doubles, so that steps can be the key of a cache."""

    __slots__ = ()


Plain: TypeAlias = float | str | Packed
Step: TypeAlias = tuple[str, Plain | tuple[str, Packed]]

SHARED_OPTIONS = frozenset({"until", "from_", "mode", "seed", "rtol", "atol", "method", "threads"})

# Options of the command that Python has its own way of asking for.
OWN_WAYS = {
    "set": 'give each parameter as a keyword, or in a dict: {"set": …}',
    "vary": "give each parameter a list or a range: tau=[1, 2, 3]",
    "plot": "call `plot()` on the result",
}

# `FIRST:LAST`, and not a file on a Windows drive.
RANGE = re.compile(r"[^:]+:[^\\/].*")


def parted(
    parameters: Parameters, keywords: Mapping[str, Value]
) -> tuple[dict[str, Value], list[Step]]:
    """The parameters of a call, and the steps of its shared options."""
    if not (parameters is None or hasattr(parameters, "keys")):
        raise refusal(f"expected a dict of parameters, found {parameters!r}", "use keywords")
    values = {} if parameters is None else dict(parameters)
    steps: list[Step] = []
    for name, value in keywords.items():
        if name not in SHARED_OPTIONS:
            if name in OWN_WAYS:
                raise refusal(f"`{name}` is not a keyword", OWN_WAYS[name])
            name = name[:-1] if name[-1:] == "_" and iskeyword(name[:-1]) else name
            if name in values:
                raise refusal(f"`{name}` is given values twice", "keep one")
            values[name] = value
        elif value is not None:
            steps.append((name, plain(name, value)))
    return values, steps


def plain(name: str, value: object) -> Plain:
    """A number, a text or a packed array, from whatever stands for one."""
    if isinstance(value, (float, int, str, Packed)):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    import numpy

    try:
        array = numpy.asarray(value)
    except ValueError as error:
        raise refusal(f"`{name}` is ragged", "give a flat array of numbers") from error
    if array.dtype.kind not in "fiub":
        raise refusal(f"`{name}` cannot be {value!r}", "give a number, text or an array of numbers")
    if array.ndim > 1:
        raise refusal(f"`{name}` has {array.ndim} dimensions", "flatten it, the last index fastest")
    return Packed(array.astype(float, copy=False).tobytes()) if array.ndim else array.item()


def setting(name: str, value: object) -> Step:
    """The step that gives a parameter its value, or the members of a family theirs."""
    value = plain(name, value)
    if isinstance(value, Packed):
        return "set_members", (name, value)
    return "set", f"{name}={text(value)}"


def variation(name: str, value: Any) -> Step:
    """The step that varies a parameter over several values, or sets it to one."""
    if isinstance(value, str):
        return ("vary", f"{name}={value}") if RANGE.fullmatch(value) else setting(name, value)
    if isinstance(value, Iterable) and getattr(value, "ndim", None) != 0:
        value = value if hasattr(value, "ndim") else list(value)
        if len(value) == 0:
            raise refusal(f"`{name}` has no values", "give at least one")
        if isinstance(next(iter(value)), (str, os.PathLike)):
            return "vary", f"{name}={','.join(listed(name, word) for word in value)}"
    value = plain(name, value)
    return ("vary_over", (name, value)) if isinstance(value, Packed) else setting(name, value)


def listed(name: str, word: object) -> str:
    """One of a list of texts. Quotes keep a comma in a file's name from parting it."""
    whole = text(plain(name, word))
    return f'"{whole}"' if "," in re.sub(r"\(.*\)|\[.*\]|\{.*\}", "", whole) else whole


def text(value: Plain) -> str:
    return str(int(value)) if isinstance(value, bool) else str(value)


def outputs(at: Value, every: float | None, show: Texts, measure: Measures) -> list[Step]:
    """The steps that choose the rows and the columns."""
    steps = each("show", show)
    if every is not None:
        steps += given(every=every)
    if at is not None:
        if every is not None:
            raise refusal("`at` cannot go with `every`", "keep one")
        times = plain("at", at)
        steps.append(("at_times", times) if isinstance(times, Packed) else ("at", text(times)))
    if measure is not None:
        if not isinstance(measure, str) and isinstance(measure, Mapping):
            measure = [f"{name}={formula}" for name, formula in measure.items()]
        steps += each("measure", measure)
    return steps


def given(**options: object) -> list[Step]:
    """A step for each option that has a value."""
    return [(name, plain(name, value)) for name, value in options.items() if value is not None]


def each(option: str, values: Texts) -> list[Step]:
    """The steps of an option that takes one text or several."""
    if isinstance(values, str):
        return [(option, values)]
    return [] if values is None else [(option, value) for value in values]


def refusal(cause: str, remedy: str) -> InputError:
    return InputError(f"{cause}\n  = help: {remedy}", [(cause, remedy, None, None, None)])
