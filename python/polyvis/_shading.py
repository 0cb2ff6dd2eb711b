"""Colours, materials and lights."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import _header as c
from ._arguments import Array, number, numbers, reals, shaped, vector
from ._library import Error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Material(NamedTuple):
    """Whitted's model. Each colour is linear weights, normally from 0 to 1: red, green and blue, or one for all."""

    diffuse: ArrayLike = 0.8
    specular: ArrayLike = 0.0
    shininess: float = 28.0
    reflect: ArrayLike = 0.0
    transmit: ArrayLike = 0.0
    ior: float = 1.0
    emission: ArrayLike = 0.0


class Light(NamedTuple):
    """A point light at `position`, or a distant one that lies in `direction` from the scene. `color` is linear."""

    position: ArrayLike | None = None
    direction: ArrayLike | None = None
    color: ArrayLike = 1.0


def _weights(values: ArrayLike, name: str) -> tuple[float, ...]:
    return tuple(np.broadcast_to(shaped(values, name, (), (3,)), 3).tolist())


def material_struct(material: Material) -> c.pv_material:
    if not isinstance(material, Material):
        raise Error(f"material must be a polyvis.Material, not {material!r}")
    struct = c.pv_material()
    for name, value in material._asdict().items():
        convert = number if name in ("shininess", "ior") else _weights
        setattr(struct, name, convert(value, f"material.{name}"))
    return struct


def light_struct(light: Light) -> c.pv_light:
    if not isinstance(light, Light):
        raise Error(f"light must be a polyvis.Light, not {light!r}")
    color = _weights(light.color, "light.color")
    if light.position is not None and light.direction is None:
        return c.pv_light(0, vector(light.position, "light.position"), color)
    if light.direction is not None and light.position is None:
        return c.pv_light(1, vector(light.direction, "light.direction"), color)
    raise Error("a light needs either a position or a direction")


def colors(values: ArrayLike, count: int, name: str) -> Array:
    """`count` rows of sRGB from 0 to 1. As on the command line, whole numbers that pass 1 are out of 255."""
    array = numbers(values, name)
    if array.shape not in ((3,), (4,), (count, 3), (count, 4)):
        raise Error(f"{name} has shape {array.shape}, but must be one colour or ({count}, 3)")
    array = array[..., :3]
    # A computed colour may stray from its range by a rounding error.
    most = array.max(initial=0)
    is_bytes = array.dtype == np.uint8 or (1 < most <= 255 and (array == np.floor(array)).all())
    if (not is_bytes and not (array.min(initial=0) >= -1e-6 and most <= 1 + 1e-6)) or array.min(initial=0) <= -1:
        raise Error(f"{name} must run from 0 to 1, or be whole numbers from 0 to 255")
    return np.broadcast_to(reals(array / 255 if is_bytes else array, name), (count, 3))
