"""BSP trees, and their fragments in order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _header as c
from ._arguments import Array, runs, thread_count, vector, whole
from ._camera import Camera, handle_of
from ._library import Handle, Owned, as_dict, call, lib
from ._waiting import Progress, wait_for

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._scene import Scene

_BRIEF_FRAGMENTS = 500_000


class Fragments:
    """Convex polygons in order. Fragment i lies on `face[i]`, and `fragments[i]` is its (n, 3) corners.

    They are the rows of `corners` from `starts[i]` up to `starts[i + 1]`. `normals` and the linear `colors` have the
    same rows, or are None.
    """

    face: Array
    starts: Array
    corners: Array
    normals: Any = None
    colors: Any = None

    def __len__(self) -> int:
        return len(self.face)

    def __getitem__(self, index: int) -> Array:
        return self.corners[self.starts[:-1][index] : self.starts[1:][index]]

    def __iter__(self) -> Iterator[Array]:
        return iter(runs(self.corners, self.starts))

    def __repr__(self) -> str:
        return f"<polyvis.Fragments: {len(self)}>"


class Bsp:
    """An immutable BSP tree, from Scene.bsp. Its pickle holds the scene, and builds the tree again."""

    def __init__(self, scene: Scene, max_fragments: int | None = None, progress: Progress = None) -> None:
        faces = handle_of(scene)
        options = c.pv_bsp_options(0 if max_fragments is None else whole(max_fragments, "max_fragments"))
        self._arguments = scene, max_fragments  # the tree needs its scene
        self._handle = wait_for(
            lambda: Handle(call(lib.pv_bsp_create, faces, options), lib.pv_bsp_destroy), options, progress
        )

    def info(self) -> dict[str, int]:
        """The number of fragments and nodes, the depth and the bytes."""
        return as_dict(lib.pv_bsp_describe(self._handle))

    def order(
        self,
        eye: ArrayLike | Camera,
        *,
        parallel: bool = False,
        front_to_back: bool = False,
        attributes: bool = False,
        threads: int | None = None,
    ) -> Fragments:
        """Every fragment, back to front as seen from a point or by a camera. `attributes` adds normals and colours.

        With `parallel`, `eye` is the direction towards a viewer who is infinitely far away.
        """
        thread_count(threads)
        if isinstance(eye, Camera):
            parallel = eye.projection == "orthographic"
            eye = -eye.camera_to_world[:3, 2] if parallel else eye.eye
        viewer = c.pv_bsp_viewer(vector(eye, "eye"), bool(parallel), bool(front_to_back), bool(attributes))
        owned = Owned(c.pv_fragments(), lib.pv_fragments_free)
        brief = lib.pv_bsp_describe(self._handle).fragments < _BRIEF_FRAGMENTS
        wait_for(lambda: call(lib.pv_bsp_order, self._handle, viewer, owned), brief=brief)
        found, fragments = owned.struct, Fragments()
        fragments.face = owned.view(found.face, (found.count,), np.int32)
        fragments.starts = owned.view(found.starts, (found.count + 1,), np.int64)
        fragments.corners = owned.view(found.corners, (found.corner_count, 3), np.float64)
        if attributes:
            fragments.normals = owned.view(found.normals, (found.corner_count, 3), np.float32)
            fragments.colors = owned.view(found.colors, (found.corner_count, 3), np.float32)
        return fragments

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        return f"<polyvis.Bsp: {self.info()['fragments']} fragments>"
