"""Spreads a batch of rays, and the frames of a camera path, over a Dask cluster.

    python dask_cluster.py MODEL [SCHEDULER_ADDRESS]

With no address it starts two local workers. Each worker gets the scene once, and builds its own tree.
"""

import sys

import numpy as np
import polyvis as pv
from distributed import Client

# Dask runs a task on each core, so a task takes one thread.


def cast_part(scene: pv.Scene, origins: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hits = scene.intersect(origins, directions, outputs=(), threads=1)
    return hits.t, hits.face


def draw_frame(scene: pv.Scene, camera: pv.Camera) -> np.ndarray:
    return scene.render(camera, outputs=("color",), threads=1).color


def cast(
    client: Client, scene: pv.Scene, origins: np.ndarray, directions: np.ndarray, rays_per_task: int = 250_000
) -> tuple[np.ndarray, np.ndarray]:
    shared = client.scatter(scene, broadcast=True, hash=False)
    cuts = range(rays_per_task, len(origins), rays_per_task)
    parts = [client.scatter(np.split(array, cuts), hash=False) for array in (origins, directions)]
    t, face = zip(*client.gather([client.submit(cast_part, shared, *part) for part in zip(*parts)]))
    return np.concatenate(t), np.concatenate(face)


def film(client: Client, scene: pv.Scene, cameras: list[pv.Camera]) -> np.ndarray:
    shared = client.scatter(scene, broadcast=True, hash=False)
    return np.stack(client.gather([client.submit(draw_frame, shared, camera) for camera in cameras]))


def main(model: str, scheduler: str = "") -> None:
    scene = pv.load(model)
    origins, directions = (array.reshape(-1, 3) for array in pv.Camera.fit(scene, size=(1000, 1000)).rays())
    path = [pv.Camera.fit(scene, (azimuth, 20), size=(320, 240)) for azimuth in range(0, 360, 30)]
    with Client(scheduler) if scheduler else Client(n_workers=2, dashboard_address=None) as client:
        _, face = cast(client, scene, origins, directions)
        np.save("frames.npy", film(client, scene, path))
    print(f"{np.sum(face >= 0)} of {len(face)} rays hit; wrote {len(path)} frames to frames.npy")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
