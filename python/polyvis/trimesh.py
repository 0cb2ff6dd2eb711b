"""trimesh's ray interface, served by polyvis: `mesh.ray = polyvis.trimesh.RayMeshIntersector(mesh)`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._arguments import Array, coordinates, whole
from ._meshes import Foreign
from ._scene import Scene

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def _rays(origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Array]:
    """In rows of float64, which is what trimesh returns."""
    starts, alongs = coordinates(origins, "ray_origins"), coordinates(directions, "ray_directions")
    return np.asarray(starts, np.float64).reshape(-1, 3), np.asarray(alongs, np.float64).reshape(-1, 3)


class RayMeshIntersector:
    """Follows the mesh: when that changes, the next query builds a new scene."""

    def __init__(self, geometry: Foreign, *, threads: int | None = None) -> None:
        self.mesh = geometry
        self.threads = threads
        self._built: tuple[int, Scene] | None = None

    @property
    def scene(self) -> Scene:
        state = hash(self.mesh)  # trimesh hashes its vertices and faces, and only after a change
        if self._built is None or self._built[0] != state:
            self._built = state, Scene(self.mesh.vertices, self.mesh.faces, threads=self.threads)
        return self._built[1]

    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = True,
        max_hits: int | None = None,
        return_locations: bool = False,
        **_: object,
    ) -> tuple[Array, ...]:
        """The triangle and the ray of each hit, and its location if that is asked for."""
        rays = _rays(ray_origins, ray_directions)
        outputs = ("point",) if return_locations else ()
        hits: Any
        kept: Array | slice = slice(None)
        if multiple_hits:
            hits = self.scene.intersect_all(*rays, outputs=outputs, threads=self.threads)
            ray = hits.ray
            if max_hits is not None:
                kept = np.arange(len(ray)) - np.searchsorted(ray, ray) < whole(max_hits, "max_hits")
                ray = ray[kept]
        else:
            hits = self.scene.intersect(*rays, outputs=outputs, threads=self.threads)
            kept = ray = np.flatnonzero(hits.face >= 0)
        found = hits.face[kept].astype(np.int64), ray
        return (*found, hits.point[kept]) if return_locations else found

    def intersects_location(
        self, ray_origins: ArrayLike, ray_directions: ArrayLike, multiple_hits: bool = True, **_: object
    ) -> tuple[Array, ...]:
        """The location, the ray and the triangle of each hit."""
        return self.intersects_id(ray_origins, ray_directions, multiple_hits, return_locations=True)[::-1]

    def intersects_first(self, ray_origins: ArrayLike, ray_directions: ArrayLike, **_: object) -> Array:
        """The first triangle on each ray, or -1."""
        hits = self.scene.intersect(*_rays(ray_origins, ray_directions), outputs=(), threads=self.threads)
        return hits.face.astype(np.int64)

    def intersects_any(self, ray_origins: ArrayLike, ray_directions: ArrayLike, **_: object) -> Array:
        return self.scene.occluded(*_rays(ray_origins, ray_directions), threads=self.threads)

    def contains_points(self, points: ArrayLike) -> Array:
        return self.scene.contains(points, threads=self.threads)
