"""Pictures: the options for rendering one, and the result."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from . import _header as c
from ._arguments import (
    Array,
    PathLike,
    address,
    check_names,
    choice,
    flags,
    number,
    path_bytes,
    positive,
    shaped,
    thread_count,
    whole,
    words,
)
from ._library import Error, Handle, as_dict, call, lib, written
from ._shading import background_color
from ._waiting import Progress, wait_for

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

OUTPUTS = c.FLAGS["PV_OUTPUT_"]
_LAYOUTS = {"color": ((4,), np.uint8), "depth": ((), np.float32), "normal": ((3,), np.float32), "face": ((), np.int32)}
_RECEIVE = ctypes.cast(lib.pv_image_receive, ctypes.c_void_p)


class Image:
    """`color` is (h, w, 4) uint8 sRGB with straight alpha; `depth`, `face` and `object` (h, w); `normal` (h, w, 3).

    Those that were not among the outputs are None. `stats` has the method that drew, and counts rays and seconds.
    """

    color: Any = None
    depth: Any = None
    normal: Any = None
    face: Any = None
    object: Any = None
    stats: dict[str, Any]

    def save(self, path: PathLike) -> None:
        """Writes `color` as PNG."""
        pixels = np.ascontiguousarray(self)
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (4,):
            raise Error(f"color is {pixels.shape} {pixels.dtype}, but must be (height, width, 4) uint8")
        image = c.pv_image(whole(pixels.shape[1], "width"), whole(pixels.shape[0], "height"), address(pixels))
        call(lib.pv_image_write_png, image, path_bytes(path, "path"))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if self.color is None:
            raise Error('the image has no color; render it with "color" among the outputs')
        return np.array(self.color, dtype) if copy else np.asarray(self.color, dtype)

    def _repr_png_(self) -> bytes | None:
        return None if self.color is None else written(self.save, "image.png")

    def __repr__(self) -> str:
        shapes = (f"{name} {array.shape}" for name, array in vars(self).items() if isinstance(array, np.ndarray))
        return f"<polyvis.Image: {', '.join(shapes)}>"


class RenderOptions(TypedDict, total=False):
    method: str
    samples: int
    shadows: bool | None
    max_depth: int
    cutoff: float
    background: ArrayLike | None
    region: tuple[int, int, int, int] | None
    cull_back: bool
    accel: str
    threads: int | None
    progress: Progress


def render_options(given: RenderOptions) -> c.pv_render_options:
    """What is not given stays zero, which is the library's default."""
    check_names(given, RenderOptions, "rendering")
    options = c.pv_render_options(
        method=choice(given.get("method", "auto"), "PV_METHOD_", "method"),
        accel=choice(given.get("accel", "bvh"), "PV_ACCEL_", "accel"),
        cull_back=bool(given.get("cull_back")),
        threads=thread_count(given.get("threads")),
    )
    if "samples" in given:
        options.samples = whole(given["samples"], "samples")
    if "max_depth" in given:
        options.max_depth = whole(given["max_depth"], "max_depth")
    if given.get("shadows") is not None:
        options.shadows = choice("on" if given["shadows"] else "off", "PV_SHADOWS_", "shadows")
    if "cutoff" in given:
        cutoff = number(given["cutoff"], "cutoff")
        if not cutoff >= 0:
            raise Error(f"cutoff is {cutoff}, but must be a weight from 0 to 1")
        options.cutoff = cutoff or -1  # to the library a negative traces the whole tree
    region = given.get("region")
    if region is not None:
        shaped(region, "region", (4,))
        corner = (whole(value, "region's corner", 0) for value in region[:2])
        options.region = c.pv_rectangle(*corner, *(whole(value, "region's size") for value in region[2:]))
    background = given.get("background")
    if background is not None:
        color = background_color(background)
        options.background = choice("color" if color else "transparent", "PV_BACKGROUND_", "background")
        options.background_color = color or ()
    return options


def _stats(stats: c.pv_render_stats) -> dict[str, Any]:
    omitted = [name for bit, name in enumerate(c.FLAGS["PV_OMITTED_"]) if stats.omitted >> bit & 1]
    return {**as_dict(stats), "method": c.ENUMS["PV_METHOD_"][stats.method], "omitted": omitted}


def render(scene: Handle, camera: c.pv_camera, outputs: Iterable[str], given: RenderOptions) -> Image:
    options = render_options(given)
    names = words(outputs, (*OUTPUTS, "object"), "outputs")
    options.outputs = flags(["face" if name == "object" else name for name in names], "PV_OUTPUT_", "outputs")
    if not options.outputs:
        raise Error(f"outputs is empty, but needs one or more of {', '.join(OUTPUTS)}")
    image = Image()
    # The library refuses a region that is larger than the picture.
    width = min(options.region.width or camera.width, camera.width)
    height = min(options.region.height or camera.height, camera.height)
    places = c.pv_image(width, height)
    places.owner = image
    for bit, name in enumerate(OUTPUTS):
        if options.outputs >> bit & 1:
            channels, dtype = _LAYOUTS[name]
            setattr(image, name, np.empty((height, width, *channels), dtype))
            setattr(places, name, address(getattr(image, name)))
    stats = c.pv_render_stats()
    wait_for(
        lambda: call(lib.pv_render, scene, camera, options, _RECEIVE, places, stats), options, given.get("progress")
    )
    if "object" in names:
        image.object = np.empty_like(image.face) if "face" in names else vars(image).pop("face")
        label = choice("object", "PV_LABEL_", "kind")
        call(lib.pv_scene_labels, scene, label, places.face, image.object.size, address(image.object))
    image.stats = _stats(stats)
    return image


def render_to_files(
    scene: Handle,
    camera: c.pv_camera,
    paths: dict[str, PathLike | None],
    depth_scale: float | None,
    given: RenderOptions,
) -> dict[str, Any]:
    options = render_options(given)
    places = c.pv_render_paths(**{name: path_bytes(path, name) for name, path in paths.items() if path is not None})
    places.depth_scale = 0 if depth_scale is None else positive(depth_scale, "depth_scale")
    stats = c.pv_render_stats()
    wait_for(
        lambda: call(lib.pv_render_to_files, scene, camera, options, places, stats),
        options,
        given.get("progress"),
        writes=True,
    )
    return _stats(stats)
