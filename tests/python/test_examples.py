"""The examples run, and C programs build against the installed library."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import polyvis as pv
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture
def run_example(root, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{root / 'python'}:{root / 'examples'}")
    return lambda name: run(sys.executable, root / "examples" / name, cwd=tmp_path)


def test_lidar_scan(run_example, tmp_path):
    run_example("lidar_scan.py")
    points = np.loadtxt(tmp_path / "scan.xyz")
    assert len(points) > 10_000 and points[:, 2].min() == 0 and points[:, 2].max() > 2


def test_opencv_depth(run_example, tmp_path):
    run_example("opencv_depth.py")
    assert_allclose(np.load(tmp_path / "depth.npy")[240, 320], 2.5, rtol=1e-6)


def test_dask_gives_the_one_process_result(run_example, root, rays, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.syspath_prepend(root / "examples")
    example = importlib.import_module("dask_cluster")
    scene = pv.load(root / "examples/demo.nff")
    cameras = [pv.Camera.fit(scene, (turn, 20), size=(32, 24)) for turn in (0, 50, 100)]
    with distributed.Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        assert len({os.getpid(), *client.run(os.getpid).values()}) == 3
        t, face = example.cast(client, scene, *rays, rays_per_task=100)
        frames = example.film(client, scene, cameras)
    assert_array_equal(t, scene.intersect(*rays).t)
    assert_array_equal(face, scene.intersect(*rays).face)
    assert_array_equal(frames, [scene.render(camera).color for camera in cameras])


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", Path(os.environ["POLYVIS_LIBRARY"]).parent, "--prefix", folder)
    return folder


def assert_c_example_works(program, folder):
    assert "face 0 at t = 2" in run(program, cwd=folder)
    assert np.std(PIL.Image.open(folder / "frame.png")) > 10


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(root, prefix, tmp_path, static):
    package = next(prefix.rglob("polyvis.pc"))
    flags = run("pkg-config", "--cflags", "--libs", *["--static"] * static, package).split()
    flags = ["-l:libpolyvis.a" if static and flag == "-lpolyvis" else flag for flag in flags]
    run("cc", root / "examples/c/frame.c", *flags, f"-Wl,-rpath,{package.parents[1]}", "-o", tmp_path / "frame")
    assert_c_example_works(tmp_path / "frame", tmp_path)


def test_cmake_package(root, prefix, tmp_path):
    run("cmake", "-S", root / "examples/c", "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    for program in ("frame", "frame_static"):
        assert_c_example_works(tmp_path / program, tmp_path)


def test_the_man_page_has_every_option(prefix):
    page = next(prefix.rglob("polyvis.1")).read_text().replace("\\-", "-")
    options = re.findall(r"^  (--[\w-]+)", run(prefix / "bin/polyvis", "render", "--help"), re.MULTILINE)
    assert len(options) > 10 and all(f".TP\n\\fB{option}" in page for option in options)
