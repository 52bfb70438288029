"""The values of a scenario's keys, which may be booleans, lists and tables as well."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _steps
from ._steps import Step


def setting(key: str, value: Any) -> Step:
    """The step that gives a key its value."""
    return _steps.setting(key, argument(value))


def variation(key: str, value: Any) -> Step:
    """The step that varies a key over several values, or sets it to one."""
    value = unwrapped(value)
    if is_list(value):
        return _steps.variation(key, [argument(item) for item in value])
    return _steps.variation(key, value) if isinstance(value, str) else setting(key, value)


def argument(value: Any) -> Any:
    """Numbers and text as they are, and anything else as it would stand in the file."""
    value = unwrapped(value)
    return written(value) if is_list(value) or isinstance(value, (bool, Mapping)) else value


def written(value: Any) -> str:
    value = unwrapped(value)
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}={written(item)}" for key, item in value.items()) + "}"
    if is_list(value):
        return "[" + ",".join(written(item) for item in value) + "]"
    if isinstance(value, (str, os.PathLike)):
        return json.dumps(os.fsdecode(value), ensure_ascii=False)
    return str(value).lower()


def unwrapped(value: Any) -> Any:
    """Python's own value for one of NumPy's or pandas's."""
    return value.tolist() if hasattr(value, "tolist") else value


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))
