"""Python values as C wants them. ctypes would wrap or truncate silently, so everything is checked here by name."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Iterable
from ctypes import addressof, c_char
from typing import TYPE_CHECKING, Any, Union

import numpy as np

from . import _header as c
from ._library import Error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

Array = np.ndarray[Any, Any]
PathLike = Union[str, bytes, os.PathLike[Any]]

FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)
INT32_MAX = 2**31 - 1
_first_byte = c_char.from_buffer


def choice(value: str, prefix: str, name: str) -> int:
    known = c.ENUMS[prefix]
    if not isinstance(value, str) or value not in known:
        raise Error(f"{name} is {value!r}, but must be one of {', '.join(known)}")
    return known.index(value)


def words(values: str | Iterable[str], known: tuple[str, ...], name: str) -> set[str]:
    chosen = [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)
    for value in chosen:
        if not isinstance(value, str) or value not in known:
            raise Error(f"{name} has {value!r}, but takes only {', '.join(known)}")
    return set(chosen)


def flags(values: str | Iterable[str], prefix: str, name: str) -> int:
    return sum(1 << c.FLAGS[prefix].index(word) for word in words(values, c.FLAGS[prefix], name))


def check_names(given: Iterable[str], options: type, purpose: str) -> None:
    """Refuses a keyword that is not in the TypedDict."""
    for name in given:
        if name not in options.__annotations__:
            raise TypeError(f"{name!r} is not an option for {purpose}; use {', '.join(options.__annotations__)}")


def whole(value: int, name: str, least: int = 1) -> int:
    try:
        if least <= operator.index(value) <= INT32_MAX:
            return int(value)
    except TypeError:
        pass
    raise Error(f"{name} is {value!r}, but must be a whole number from {least} to {INT32_MAX}")


def thread_count(threads: int | None) -> int:
    return 0 if threads is None else whole(threads, "threads", 0)


def path_bytes(path: PathLike, name: str) -> bytes:
    try:
        encoded = os.fsencode(path)
    except (TypeError, UnicodeError):
        encoded = b""
    if not encoded or b"\0" in encoded:
        raise Error(f"{name} is {path!r}, which is not the name of a file")
    return encoded


def text(value: str, name: str) -> bytes:
    if not isinstance(value, str) or "\0" in value:
        raise Error(f"{name} is {value!r}, but must be a string without a NUL")
    return value.encode(errors="backslashreplace")


def numbers(values: object, name: str) -> Array:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise Error(f"{name} is not a regular array of numbers: {error}") from None
    if array.dtype.kind not in "fiub":
        raise Error(f"{name} must hold real numbers, not {array.dtype if array.ndim else repr(values)}")
    return array


def reals(values: ArrayLike, name: str) -> Array:
    """Native float32 or float64, copied only if it is neither."""
    if type(values) is np.ndarray and (values.dtype is FLOAT64 or values.dtype is FLOAT32):
        return values
    array = numbers(values, name)
    return array.astype(FLOAT32 if array.dtype.kind == "f" and array.itemsize <= 4 else FLOAT64, copy=False)


def shaped(values: ArrayLike, name: str, *shapes: tuple[int, ...]) -> Array:
    array = reals(values, name)
    if array.shape not in shapes:
        raise Error(f"{name} has shape {array.shape}, but must have {' or '.join(map(str, shapes))}")
    return array


def number(value: float, name: str) -> float:
    return float(shaped(value, name, ()))


def positive(value: float, name: str) -> float:
    """For a setting where C takes 0 as its default."""
    if not 0 < number(value, name) < math.inf:
        raise Error(f"{name} is {value}, but must be positive and finite")
    return float(value)


def vector(values: ArrayLike, name: str) -> tuple[float, ...]:
    return tuple(shaped(values, name, (3,)).tolist())


def coordinates(values: ArrayLike, name: str, width: int = 3) -> Array:
    array = reals(values, name)
    if array.shape == (0,):
        return array.reshape(0, width)
    if array.shape[-1:] != (width,):
        axes = "x, y and z" if width == 3 else "x and y"
        raise Error(f"{name} has shape {array.shape}, but its last axis must hold {axes}")
    return array


def indices(values: ArrayLike, name: str, least: int, count: int, things: str) -> Array:
    """Packed int32, from `least` up to `count`. Whole floats will do, as np.loadtxt makes them."""
    array = numbers(values, name)
    fractions = array.dtype.kind == "f" and (array != np.floor(array)).any()
    if array.size and (fractions or array.dtype.kind == "b"):
        raise Error(f"{name} must hold whole numbers")
    if array.size and (array.min() < least or array.max() >= count):
        place = tuple(np.argwhere((array < least) | (array >= count))[0].tolist())
        raise Error(f"{name}{list(place) or ''} is {array[place]}, but there are {count} {things}, counted from 0")
    return np.require(array, np.int32, ["C", "A"])


def runs(array: Array, starts: Array) -> list[Array]:
    """Views of the rows from each start up to the next."""
    bounds = starts.tolist()
    return [array[first:end] for first, end in zip(bounds, bounds[1:])]


def result_type(dtype: DTypeLike) -> np.dtype[Any]:
    try:
        if np.dtype(dtype) in (FLOAT32, FLOAT64):
            return np.dtype(dtype)
    except TypeError:
        pass
    raise Error(f"dtype is {dtype!r}, but must be float32 or float64")


def real_type(dtype: np.dtype[Any]) -> int:
    return int(dtype.itemsize == 4)


def address(array: Any) -> int | None:  # noqa: ANN401
    if array is None:
        return None
    try:  # several times as fast, which small calls feel
        return addressof(_first_byte(array))
    except (TypeError, ValueError):  # it is not packed, or is read-only or empty
        return int(array.ctypes.data)


class Rows(c.pv_reals):
    """A pv_reals that keeps its array alive. It is the caller's own memory wherever one stride describes that."""

    def __init__(self, array: Array, width: int) -> None:
        rows = array.reshape(-1, width)
        size = rows.itemsize
        adjacent = width == 1 or rows.strides[1] == size
        if not (adjacent and rows.flags.aligned and (len(rows) < 2 or abs(rows.strides[0]) >= width * size)):
            rows = rows.copy()
        self.array = rows
        super().__init__(address(rows), real_type(rows.dtype), rows.strides[0] if len(rows) > 1 else 0)
