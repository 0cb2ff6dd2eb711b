"""Races the Python package against Open3D's RaycastingScene and trimesh with embreex, and measures its own overhead.

    python bench/python.py [MODEL ...]

Everyone gets the same float32 arrays and is timed at best of several runs, with its tree built. polyvis and Open3D
each fill t, ids and normals, and one more array. trimesh gives only ids, and embreex takes all cores.
"""

from __future__ import annotations

import math
import os
import resource
import subprocess
import sys
import timeit
from typing import Callable

import numpy as np
import open3d
import polyvis as pv
import trimesh
from polyvis import _rays
from polyvis._arguments import Rows
from polyvis._header import pv_point_options
from polyvis._library import call, lib
from trimesh.ray.ray_pyembree import RayMeshIntersector

SIDE = 1000
MEMORY_CAP = 4 << 30
Rays = tuple[np.ndarray, np.ndarray]


def best(*functions: Callable[[], object], runs: int = 3, calls: int = 1) -> list[float]:
    """Seconds a call. The functions take turns, so that a busy spell is fair to all."""
    times = [[timeit.timeit(function, number=calls) / calls for function in functions] for _ in range(runs)]
    return np.min(times, axis=0).tolist()


def bumpy_ball() -> trimesh.Trimesh:
    ball = trimesh.creation.icosphere(6)
    ball.vertices *= 1 + 0.15 * np.sin(9 * ball.vertices).prod(axis=1, keepdims=True)
    return ball


def ray_sets(scene: pv.Scene, bounds: np.ndarray) -> dict[str, Rays]:
    random = np.random.default_rng(0)
    origins, directions = pv.Camera.fit(scene, size=(SIDE, SIDE)).rays(np.float32)
    scattered = random.uniform(*bounds, (SIDE**2, 3)), random.normal(size=(SIDE**2, 3))
    return {
        "camera": (origins.reshape(-1, 3), directions.reshape(-1, 3)),
        "random": (scattered[0].astype(np.float32), scattered[1].astype(np.float32)),
    }


def overhead(scene: pv.Scene, rays: Rays) -> float:
    """Against the bare C call, which like the Python one fills newly allocated arrays."""
    batch = _rays.Batch(*rays, 0.0, math.inf, None, scene.face_count)
    options, _ = _rays.query_options(threads=1)

    def bare() -> None:
        call(lib.pv_intersect, scene._handle, batch, options, _rays.empty_hits(batch.shape, batch.dtype, 0b11)[1])

    python, plain = best(lambda: scene.intersect(*rays, threads=1), bare, runs=5)
    return python / plain - 1


def against_open3d(scene: pv.Scene, peer: open3d.t.geometry.RaycastingScene, rays: Rays, threads: int) -> list[float]:
    table = np.hstack(rays)
    tensor = open3d.core.Tensor.from_numpy(table)
    hit = np.isfinite(peer.cast_rays(tensor)["t_hit"].numpy())
    if np.mean(hit == scene.occluded(*rays)) < 0.999:
        sys.exit("polyvis and Open3D disagree about which rays hit")
    return best(
        lambda: scene.intersect(table[:, :3], table[:, 3:], threads=threads),
        lambda: peer.cast_rays(tensor, nthreads=threads),
        runs=2,
    )


def against_trimesh(scene: pv.Scene, peer: RayMeshIntersector, rays: Rays) -> list[float]:
    return best(lambda: scene.intersect(*rays, outputs=()), lambda: peer.intersects_first(*rays), runs=2)


def race(name: str, mesh: trimesh.Trimesh) -> None:
    vertices, faces = np.array(mesh.vertices, np.float32), np.array(mesh.faces, np.uint32)
    scene = pv.Scene(vertices, faces)
    open3d_scene = open3d.t.geometry.RaycastingScene()
    open3d_scene.add_triangles(vertices, faces)
    embreex_scene = RayMeshIntersector(mesh)
    embreex_scene.intersects_first([[0, 0, 0]], [[0, 0, 1]])
    print(f"\n{name}: {len(faces)} triangles; million rays a second")
    for kind, rays in ray_sets(scene, mesh.bounds).items():
        rows = {
            f"Open3D, threads: {threads}": against_open3d(scene, open3d_scene, rays, threads)
            for threads in sorted({1, len(os.sched_getaffinity(0))})
        }
        rows["trimesh, all cores"] = against_trimesh(scene, embreex_scene, rays)
        for peer, (ours, theirs) in rows.items():
            speeds = f"{SIDE**2 / theirs / 1e6:6.1f}  polyvis {SIDE**2 / ours / 1e6:6.1f}"
            print(f"  {kind}  {peer:<20} {speeds}  {theirs / ours:5.1f} times")
        print(f"  {kind}  Python over the C call: {overhead(scene, rays):+.1%}")


def polygon_costs() -> None:
    points = np.random.default_rng(0).uniform(-1, 1, (SIDE**2, 2))
    for corners in (8, 25_000):
        turns = np.linspace(0, 2 * np.pi, corners, endpoint=False)
        polygon = pv.Polygon(np.column_stack([np.cos(turns), np.sin(turns)]))
        arguments = polygon._handle, Rows(points, 2), len(points), pv_point_options(threads=1)
        python, plain = best(
            lambda polygon=polygon: polygon.contains(points, threads=1),
            lambda arguments=arguments: call(lib.pv_polygon_contains, *arguments, np.empty(len(points), bool).ctypes),
            runs=30,
        )
        one = best(lambda polygon=polygon: polygon.contains(points[0]), runs=9, calls=1000)[0]
        print(f"{corners} corners: Python over C {python / plain - 1:+.1%}; one point {one * 1e6:.1f} microseconds")


def small_costs() -> None:
    scene = pv.Scene.from_mesh(bumpy_ball())
    scene.prepare()
    ray = np.array([[0.1, 0.2, 3], [0, 0, -1]])
    forms = {"arrays": tuple(ray), "tuples": tuple(map(tuple, ray.tolist())), "float32": tuple(np.float32(ray))}
    for form, given in forms.items():
        seconds = best(lambda given=given: scene.intersect(*given), runs=9, calls=1000)[0]
        print(f"one ray as {form}: {seconds * 1e6:.1f} microseconds")
    code = "import numpy, time; start = time.perf_counter(); import polyvis; print(time.perf_counter() - start)"
    cached = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}  # an installed package has its bytecode
    seconds = min(float(subprocess.check_output([sys.executable, "-c", code], env=cached)) for _ in range(5))
    print(f"import polyvis, after NumPy: {seconds * 1e3:.1f} ms")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP + (len(os.sched_getaffinity(0)) << 25),) * 2)
    small_costs()
    polygon_costs()
    for path in sys.argv[1:]:
        race(path, trimesh.load_mesh(path, process=False))
    if len(sys.argv) == 1:
        race("bumpy ball", bumpy_ball())
