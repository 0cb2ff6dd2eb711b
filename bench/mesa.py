"""llvmpipe and gl2ps, through the module that bench/mesa builds."""

from __future__ import annotations

import ctypes
import os
import sys

import numpy as np
import polyvis as pv
from timing import BUILD

os.environ.update(GALLIUM_DRIVER="llvmpipe", LP_NUM_THREADS="0")  # it draws on the calling thread


class Stage:
    """A scene and a camera in OpenGL. A process has one."""

    def __init__(self, scene: pv.Scene, camera: pv.Camera, flat: bool = False) -> None:
        self.gl = ctypes.CDLL(str(BUILD / "bench/mesa/libbench_mesa.so"))
        self.gl.llvmpipe_start.restype = self.gl.llvmpipe_light_pixels.restype = self.gl.gl2ps_draw.restype = (
            ctypes.c_bool
        )
        self.size = camera.size
        self.triangles = self.gl.mesa_stage(scene._handle, ctypes.byref(camera._struct), flat)
        if self.triangles < 0:
            sys.exit("Mesa could not start")
        self.samples, self.by_pixel = 0, False

    def texture(self, pixels: np.ndarray) -> None:
        self.gl.llvmpipe_texture(pixels.ctypes, len(pixels))

    def llvmpipe(self, samples: int, by_pixel: bool = False) -> None:
        if samples != self.samples and not self.gl.llvmpipe_start(*self.size, samples):
            sys.exit("llvmpipe could not make its buffers")
        if by_pixel != self.by_pixel and not self.gl.llvmpipe_light_pixels(by_pixel):
            sys.exit("llvmpipe could not compile its shaders")
        self.samples, self.by_pixel = samples, by_pixel
        self.gl.llvmpipe_draw(self.triangles, *self.size, samples)

    def coverage(self) -> float:
        """The share of llvmpipe's last frame that shows the scene."""
        color = np.empty((*self.size[::-1], 4), np.uint8)
        self.gl.llvmpipe_read(*self.size, color.ctypes)
        return color[..., 3].mean() / 255

    def gl2ps(self, path: str) -> None:
        if not self.gl.gl2ps_draw(self.triangles, *self.size, path.encode()):
            sys.exit("gl2ps failed")
