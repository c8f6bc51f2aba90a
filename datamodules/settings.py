"""Checks on the values that a user can set."""

import math
from collections.abc import Collection
from pathlib import Path

from portrait_depth.errors import InputError, unknown_name


def whole_number(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return value


def positive(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def one_of(name: str, value: object, valid: Collection[str]) -> None:
    if not isinstance(value, str) or value not in valid:
        raise unknown_name(name, value, valid)


def location(value: object) -> Path:
    """An absolute path, so that the cache knows a dataset from any working folder. A folder named 2024 is a number."""
    return Path(str(value)).expanduser().absolute()


def split_lists(train: str | None, val: str | None, test: str | None) -> tuple[tuple[str, Path], ...]:
    """(split, path) of the lists that are given."""
    lists = {"train": train, "val": val, "test": test}
    return tuple((split, location(path)) for split, path in lists.items() if path is not None)
