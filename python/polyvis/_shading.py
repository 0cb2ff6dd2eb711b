"""Colours, textures, materials and lights."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _header as c
from ._arguments import Array, address, choice, number, numbers, reals, shaped, text, vector, whole
from ._library import Error, call, lib

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Texture(NamedTuple):
    """A picture: an sRGB array with its top row first, a Pillow image or a PyVista texture. Alpha is not used.

    (0, 0) is its bottom left corner and (1, 1) its top right. `wrap` is repeat, clamp or mirror, or one for u and one
    for v. With `nearest`, magnified texels stay square.
    """

    pixels: Any
    wrap: str | tuple[str, str] = "repeat"
    nearest: bool = False


class Material(NamedTuple):
    """Whitted's model. Each colour is linear weights, normally from 0 to 1: red, green and blue, or one for all.

    `texture` is a Texture or just its picture, and multiplies the diffuse colour.
    """

    diffuse: ArrayLike = 0.8
    specular: ArrayLike = 0.0
    shininess: float = 28.0
    reflect: ArrayLike = 0.0
    transmit: ArrayLike = 0.0
    ior: float = 1.0
    emission: ArrayLike = 0.0
    texture: Texture | ArrayLike | None = None
    name: str = ""


class Light(NamedTuple):
    """A point light at `position`, or a distant one that lies in `direction` from the scene. `color` is linear."""

    position: ArrayLike | None = None
    direction: ArrayLike | None = None
    color: ArrayLike = 1.0


def _weights(values: ArrayLike, name: str) -> tuple[float, ...]:
    return tuple(np.broadcast_to(shaped(values, name, (), (3,)), 3).tolist())


def texture_struct(given: object) -> c.pv_texture:
    picture, wrap, nearest = given if isinstance(given, Texture) else Texture(given)
    if hasattr(picture, "getbands"):
        # A palette's indices are not colours, and Pillow would clip 16 bits and not scale them.
        picture = np.asarray(picture) / 65535 if picture.mode.startswith("I") else picture.convert("RGB")
    elif hasattr(picture, "to_array"):
        picture = picture.to_array()
    pixels = numbers(picture, "texture")
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
        raise Error(f"texture has shape {pixels.shape}, but must be (height, width), with up to 4 channels")
    if pixels.dtype != np.uint8:
        pixels = np.rint(255 * _fractions(pixels, "texture"))
    pixels = np.ascontiguousarray(np.atleast_3d(pixels), np.uint8)
    wraps = wrap if isinstance(wrap, (tuple, list)) and len(wrap) == 2 else (wrap, wrap)
    struct = c.pv_texture(
        address(pixels),
        whole(pixels.shape[1], "texture's width"),
        whole(pixels.shape[0], "texture's height"),
        pixels.shape[2],
        tuple(choice(each, "PV_WRAP_", "wrap") for each in wraps),
        bool(nearest),
    )
    struct.owner = pixels
    return struct


def material_struct(material: Material) -> c.pv_material:
    """All but the texture, which has an id only in a builder."""
    if not isinstance(material, Material):
        raise Error(f"material must be a polyvis.Material, not {material!r}")
    struct = c.pv_material()
    for name in ("diffuse", "specular", "shininess", "reflect", "transmit", "ior", "emission"):
        convert = number if name in ("shininess", "ior") else _weights
        setattr(struct, name, convert(getattr(material, name), f"material.{name}"))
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


def _fractions(array: Array, name: str) -> Array:
    """As on the command line, whole numbers that pass 1 are out of 255."""
    # A computed colour may stray from its range by a rounding error.
    most = array.max(initial=0)
    is_bytes = array.dtype == np.uint8 or (1 < most <= 255 and (array == np.floor(array)).all())
    if (not is_bytes and not (array.min(initial=0) >= -1e-6 and most <= 1 + 1e-6)) or array.min(initial=0) <= -1:
        raise Error(f"{name} must run from 0 to 1, or be whole numbers from 0 to 255")
    return reals(array / 255 if is_bytes else array, name)


def colors(values: ArrayLike, count: int, name: str) -> Array:
    """`count` rows of sRGB from 0 to 1."""
    if isinstance(values, str):
        named = c.float3()
        try:
            call(lib.pv_color_from_name, named, text(values, name))
        except Error as error:
            raise Error(f"{name}: {error}") from None
        values = list(named)
    array = numbers(values, name)
    if array.shape not in ((3,), (4,), (count, 3), (count, 4)):
        raise Error(f"{name} has shape {array.shape}, but must be one colour or ({count}, 3)")
    return np.broadcast_to(_fractions(array[..., :3], name), (count, 3))


def background_color(background: ArrayLike) -> tuple[float, ...] | None:
    """None for a transparent one."""
    if isinstance(background, str) and background.lower() == "transparent":
        return None
    return tuple(colors(background, 1, "background")[0].tolist())
