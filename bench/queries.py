"""Scenes and ray queries: what each interface adds, how they grow, and Python beside Open3D and trimesh.

bench/rays races the same queries against Embree in C. Here everyone gets the same float32 arrays, with its tree built.
polyvis and Open3D each fill t, ids and normals, and one more array. trimesh gives only ids, and takes all cores.
"""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import open3d
import polyvis as pv
import trimesh
from inputs import Model, city, knot, named, saws, sized, soup
from timing import Case, Charged, Job
from trimesh.ray.ray_pyembree import RayMeshIntersector

RAYS = 200_000
Rays = tuple[np.ndarray, np.ndarray]


def ray_set(scene: pv.Scene, kind: str, count: int, dtype: type = np.float32) -> Rays:
    if kind == "camera":
        side = round(count**0.5)
        return tuple(array.reshape(-1, 3) for array in pv.Camera.fit(scene, size=(side, side)).rays(dtype))
    random = np.random.default_rng(0)
    low, high = np.array(scene.info()["bounds"])
    origins, directions = random.uniform(low, high, (count, 3)), random.normal(size=(count, 3))
    if kind == "missing":
        origins, directions = origins + 2 * (high - low), abs(directions)
    return origins.astype(dtype), directions.astype(dtype)


def prepared(model: Model) -> pv.Scene:
    scene = pv.load(model())
    scene.prepare()
    return scene


def query(model: Model, method: str, kind: str, count: int, dtype: type, accel: str = "bvh") -> Job:
    scene = pv.load(model())
    scene.prepare(accel=accel)
    rays = ray_set(scene, kind, count, dtype)[: 1 if method == "contains" else 2]
    return Job(lambda threads: getattr(scene, method)(*rays, accel=accel, threads=threads))


def camera_query(side: int) -> Job:
    scene = prepared(partial(knot, 100_000))
    camera = pv.Camera.fit(scene, size=(side, side))
    return Job(lambda threads: scene.intersect_camera(camera, threads=threads))


def one_ray() -> Job:
    scene = prepared(partial(knot, 100_000))
    return Job(lambda _: scene.intersect((0.6, 0.1, 3.0), (0.0, 0.0, -1.0)))


def arrays(model: Model) -> tuple[np.ndarray, np.ndarray]:
    mesh = trimesh.load_mesh(model(), process=False)
    return np.array(mesh.vertices, np.float32), np.array(mesh.faces, np.uint32)


def open3d_scene(vertices: np.ndarray, faces: np.ndarray) -> open3d.t.geometry.RaycastingScene:
    scene = open3d.t.geometry.RaycastingScene(nthreads=1)
    scene.add_triangles(vertices, faces)
    scene.cast_rays(open3d.core.Tensor.from_numpy(np.ones((1, 6), np.float32)), nthreads=1)  # builds its tree
    return scene


def race_build(model: Model) -> Job:
    mesh = arrays(model)
    peers = {"Open3D": partial(open3d_scene, *mesh)}
    return Job(lambda threads: pv.Scene(*mesh, threads=threads).prepare(threads=threads), [], peers, "Python")


def race_rays(model: Model, kind: str, count: int) -> Job:
    mesh = arrays(model)
    scene, theirs, embreex = pv.Scene(*mesh), open3d_scene(*mesh), RayMeshIntersector(trimesh.Trimesh(*mesh))
    rays = ray_set(scene, kind, count)
    tensor = open3d.core.Tensor.from_numpy(np.hstack(rays))
    peers = {
        "Open3D": lambda: theirs.cast_rays(tensor, nthreads=1)["primitive_ids"].numpy().view(np.int32),
        "trimesh": lambda: embreex.intersects_first(*rays),
    }
    return Job(
        lambda threads: scene.intersect(*rays, threads=threads).face,
        peers=peers,
        racer="Python",
        least_turns=2,
        agree=lambda ours, peer: np.mean((ours < 0) == (peer < 0)) > 0.998,
    )


def table(verb: str, ending: str, count: int) -> Job:
    model = knot(10_000)
    rows = np.hstack(ray_set(pv.load(model), "random", min(count, 10_000), np.float64)[: 2 if verb == "cast" else 1])
    source, output = Path(f"table.{ending}"), Path(f"output.{ending}")
    if ending == "npy":
        np.save(source, np.tile(rows, (count // len(rows), 1)))
    else:
        np.savetxt(source, rows, "%.9g", ",")
        source.write_bytes(source.read_bytes() * (count // len(rows)))
    stream = pv.Scene.cast_table if verb == "cast" else pv.Scene.contains_table
    return Job(
        lambda threads: stream(pv.load(model, threads=threads), source, output, threads=threads),
        [verb, model, source, "-o", output],
    )


def scene_job(model: Model, use: Callable[[pv.Scene, int], object]) -> Job:
    path = model()
    return Job(lambda threads: use(pv.load(path, threads=threads), threads))


def import_job() -> Job:
    code = "import numpy, time; start = time.perf_counter(); import polyvis; print(time.perf_counter() - start)"
    cached = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}  # an installed package has its bytecode
    return Job(lambda _: Charged(subprocess.check_output([sys.executable, "-c", code], env=cached)))


def cases() -> Iterator[Case]:
    models = [*sized(knot), *sized(soup), *sized(city, (100, 20_000, 200_000)), *sized(saws, (10, 2000, 20_000))]
    uses = {
        "load and build": lambda scene, threads: scene.prepare(threads=threads),
        "load and info": lambda scene, _: scene.info(),
        "load and store": lambda scene, threads: pv.Scene.from_bytes(scene.to_bytes(), threads=threads),
    }
    for name, size, model in models:
        for use_name, use in uses.items():
            yield Case("scene", f"{use_name}, {name}", size, partial(scene_job, model, use))
        yield Case("queries", f"intersect, {name}", size, partial(query, model, "intersect", "random", RAYS, float))
    usual = partial(knot, 100_000)
    for count in inputs.SIZES:
        for method in ("intersect", "occluded", "count", "intersect_all", "contains"):
            yield Case("queries", f"{method}, rays", count, partial(query, usual, method, "random", count, np.float32))
        for kind, dtype in (("camera", np.float32), ("missing", np.float32), ("random", np.float64)):
            job = partial(query, usual, "intersect", kind, count, dtype)
            yield Case("queries", f"intersect, {kind} {dtype.__name__} rays", count, job)
        yield Case("queries", "intersect_camera, rays", count, partial(camera_query, round(count**0.5)))
        for verb in ("cast", "inside"):
            for ending in ("csv", "npy"):
                yield Case("tables", f"{verb}, {ending} rows", count, partial(table, verb, ending, count))
    for accel in ("bsp", "presort", "none"):
        for name, size, model in sized(knot, (1000, 10_000)):
            job = partial(query, model, "intersect", "camera", 10_000, np.float32, accel)
            yield Case("queries", f"accel {accel}, {name}", size, job)
    yield Case("python", "import, after NumPy", 0, import_job)
    yield Case("python", "one ray", 0, one_ray)
    for name, size, model in [*sized(knot, (100, 100_000)), *named(inputs.real("meshes/bunny.*", "meshes/sponza.*"))]:
        yield Case("python", f"build, {name}", size, partial(race_build, model))
        for kind, count in (("camera", 1_000_000), ("random", 1_000_000), ("random", 100)):
            yield Case("python", f"{count} {kind} rays, {name}", size, partial(race_rays, model, kind, count))
