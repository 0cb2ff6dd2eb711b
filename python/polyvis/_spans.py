"""What each row of a picture shows, without the picture."""

from __future__ import annotations

import ctypes

import numpy as np

from . import _header as c
from ._arguments import Array
from ._image import RenderOptions, render_options
from ._library import Handle, call, lib
from ._waiting import wait_for

_Receiver = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


class Spans:
    """Pixels `x0` up to `x1` of row `y` show `face`. They count from the region's corner; the background has none."""

    y: Array
    x0: Array
    x1: Array
    face: Array

    def __len__(self) -> int:
        return len(self.face)

    def __repr__(self) -> str:
        return f"<polyvis.Spans: {len(self)}>"


def spans(scene: Handle, camera: c.pv_camera, given: RenderOptions) -> Spans:
    options = render_options(given)
    gathered = bytearray()
    failures: list[BaseException] = []

    def receive(_: int, band: int, count: int) -> bool:
        try:
            gathered.extend(ctypes.string_at(band, count * ctypes.sizeof(c.pv_pixel_span)))
        except BaseException as error:  # ctypes would swallow it
            failures.append(error)
        return not failures

    try:
        wait_for(
            lambda: call(lib.pv_spans, scene, camera, options, _Receiver(receive), None), options, given.get("progress")
        )
    finally:
        if failures:
            raise failures.pop() from None
    found = Spans()
    found.y, found.x0, found.x1, found.face = np.frombuffer(gathered, np.int32).reshape(-1, 4).T
    return found


def visible_faces(scene: Handle, camera: c.pv_camera, face_count: int, given: RenderOptions) -> Array:
    options = render_options(given)
    pixels = np.empty(face_count, np.int64)
    wait_for(lambda: call(lib.pv_visible_faces, scene, camera, options, pixels.ctypes), options, given.get("progress"))
    return pixels
