"""Loading libpolyvis, owning what it makes, and turning its errors into exceptions."""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import Structure, byref
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Callable

import numpy as np

from . import _header as c

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Error(ValueError):
    """Bad input. The message is the one that the C library and the command give."""


def _load() -> ctypes.CDLL:
    # An editable install has two folders: the sources, and what was built.
    places = [Path(folder, "libpolyvis.so") for folder in sys.modules[__package__].__path__]
    path = os.environ.get("POLYVIS_LIBRARY") or next(filter(Path.exists, places), None)
    if not path:
        raise ImportError("polyvis has no library: install it with pip, or name a libpolyvis.so in POLYVIS_LIBRARY")
    library = ctypes.CDLL(str(path))
    for name, letters in c.FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, *function.argtypes = (c.TYPES[letter] for letter in letters)
    return library


lib = _load()


def version() -> str:
    return str(lib.pv_version().decode())


def isa() -> str | None:
    """The kernels that a new scene would use, or None if POLYVIS_ISA names some that this processor cannot run."""
    name = lib.pv_isa()
    return name.decode() if name else None


def decode(message: bytes) -> str:
    return message.decode(errors="backslashreplace")


def call(function: Any, *arguments: object) -> Any:  # noqa: ANN401
    """Calls a function whose last argument is a pv_error. Structs are passed by reference."""
    error = c.pv_error()
    result = function(*[byref(item) if isinstance(item, Structure) else item for item in arguments], byref(error))
    if error.status and bool(result) == (function.restype is ctypes.c_int):
        raise (MemoryError if c.ENUMS["PV_ERROR_"][error.status] == "memory" else Error)(decode(error.message))
    return result


class Handle:
    """Owns a pointer. A call that is given the handle keeps it alive, so no thread can free what another uses."""

    def __init__(self, pointer: int, destroy: Callable[[Any], None]) -> None:
        self._as_parameter_ = ctypes.c_void_p(pointer)
        self._destroy = destroy

    def __del__(self) -> None:
        self._destroy(self._as_parameter_)

    def release(self) -> ctypes.c_void_p:
        """Gives the pointer up, to a function that destroys it."""
        pointer, self._as_parameter_ = self._as_parameter_, ctypes.c_void_p()
        return pointer


class Owned:
    """Owns a struct whose arrays the library allocates. They are freed with the last NumPy array that views them."""

    def __init__(self, struct: ctypes.Structure, free: Callable[[Any], None]) -> None:
        self.struct: Any = struct
        self._as_parameter_ = ctypes.byref(struct)
        self._free = free

    def __del__(self) -> None:
        self._free(self._as_parameter_)

    def view(self, address: int | None, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray[Any, Any]:
        """Zeros, where the library had no need to make the array."""
        if not address or not all(shape):
            return np.zeros(shape, dtype)
        interface = {"version": 3, "data": (address, False), "shape": shape, "typestr": np.dtype(dtype).str}
        return np.asarray(SimpleNamespace(__array_interface__=interface, owner=self))


def as_dict(struct: ctypes.Structure) -> dict[str, Any]:
    """A struct of numbers and arrays of numbers, as plain Python values."""

    def plain(value: object) -> object:
        return [plain(item) for item in value] if isinstance(value, ctypes.Array) else value

    return {field[0]: plain(getattr(struct, field[0])) for field in struct._fields_}


def written(save: Callable[[Path], object], name: str) -> bytes:
    """What `save` puts in a file of this name."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        save(path)
        return path.read_bytes()
