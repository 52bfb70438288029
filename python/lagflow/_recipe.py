"""How a result was made."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native
from ._steps import Packed, Step

REPEATABLE = frozenset({"set", "vary", "measure", "show"})


class Recipe(NamedTuple):
    """A command, and the steps that make its study from a model's own."""

    command: str
    base: _native.Study
    steps: Sequence[Step]

    def study(self) -> _native.Study:
        return self.base.after(self.steps)

    def options(self) -> str:
        """The options that affect the rows, as JSON under their names on the command line."""
        options: dict[str, Any] = {}
        for step, value in self.steps:
            option = step.partition("_")[0]
            if isinstance(value, tuple):
                name, array = value
                value = (
                    f"{name}=[{joined(array)}]" if option == "set" else f"{name}={joined(array)}"
                )
            elif isinstance(value, Packed):
                value = joined(value)
            if option in REPEATABLE:
                options.setdefault(option, []).append(value)
            elif option != "threads":
                options[option] = value
        return json.dumps(options)


def joined(array: Packed) -> str:
    return ",".join(repr(number).removesuffix(".0") for number in memoryview(array).cast("d"))
