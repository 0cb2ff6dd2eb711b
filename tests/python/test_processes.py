"""Pickles, threads, signals and fork()."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import polyvis as pv
import pytest
from numpy.testing import assert_array_equal


def test_pickles(root):
    scene = pv.load(root / "examples/demo.nff")
    camera = pv.Camera.fit(scene, size=(40, 30))
    image = scene.render(camera)
    copied_scene, copied_camera, copied_image = pickle.loads(pickle.dumps((scene, camera, image)))
    assert copied_camera == camera and copied_scene.info() == scene.info()
    assert_array_equal(copied_scene.render(copied_camera).color, copied_image.color)
    assert b"polyvis._" not in pickle.dumps((scene, camera, image))
    with pytest.raises(pv.Error, match="damaged"):
        pv.Scene.from_bytes(scene.to_bytes()[:-1])


def test_a_pickle_of_the_first_release_still_loads(root):
    scene, camera = pickle.loads((root / "tests/fixtures/stored/version_1.pickle").read_bytes())
    assert scene.intersect_camera(camera).t.tolist() == [[2.0]]


def soup(count):
    return pv.Scene(np.random.default_rng(2).random((3 * count, 3)), np.arange(3 * count).reshape(-1, 3))


TALL = pv.Camera((0.5, 0.5, 2), (0.5, 0.5, 0), fov=20, size=(16, 60_000))
SCRIBBLE = np.random.default_rng(4).random((500_000, 2))
SLOW_CALLS = [
    lambda scene, _: scene.count(np.random.default_rng(3).random((500_000, 3)), (0, 0, 1), accel="none"),
    lambda scene, _: scene.render(TALL, method="ray", samples=256),
    lambda scene, folder: scene.render_to_files(TALL, color=folder / "a.png", method="ray", samples=256),
    lambda scene, _: scene.spans(TALL, accel="none"),
    lambda scene, _: scene.draw(max_fragments=2**30),
    lambda scene, _: scene.bsp(max_fragments=2**30),
    lambda *_: pv.Polygon(SCRIBBLE, method="winding").contains(SCRIBBLE),
]


@pytest.mark.parametrize("slow_call", SLOW_CALLS)
def test_ctrl_c_stops_a_long_call(slow_call, tmp_path):
    scene = soup(10_000)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()  # it needs the GIL to fire
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        slow_call(scene, tmp_path)
    signal.signal(signal.SIGINT, previous)
    for thread in threading.enumerate():
        if thread.name == "polyvis":
            thread.join(10)
    assert time.monotonic() - start < 8
    assert not list(tmp_path.iterdir())


def test_progress_can_cancel(scene):
    shares = []
    scene.render(progress=shares.append, samples=1)
    assert shares == sorted(shares) and shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        soup(10_000).render(TALL, method="ray", samples=256, progress=lambda _: 1 / 0)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_fork_while_another_thread_builds(rays):
    scene = soup(200_000)
    builder = threading.Thread(target=scene.prepare)
    builder.start()
    time.sleep(0.005)
    child = os.fork()
    if child == 0:
        signal.alarm(30)
        try:
            os._exit(int(not scene.occluded(*rays).any()))
        finally:
            os._exit(2)
    builder.join()
    assert os.waitpid(child, 0)[1] == 0


def test_numpy_is_the_only_import(root):
    code = "import sys, numpy; old = set(sys.modules); import polyvis; print(*set(sys.modules) - old)"
    added = subprocess.check_output([sys.executable, "-c", code], cwd=root / "python", text=True).split()
    assert {name.split(".")[0] for name in added} - getattr(sys, "stdlib_module_names", set(added)) <= {"polyvis"}
