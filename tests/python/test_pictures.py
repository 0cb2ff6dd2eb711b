import io
import os
import subprocess
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageColor
import polyvis as pv
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def test_python_draws_what_the_command_does(root, tmp_path):
    command = Path(os.environ["POLYVIS_LIBRARY"]).with_name("polyvis")
    model = root / "examples/demo.nff"
    outputs = ["-o", tmp_path / "a.png", "--depth", tmp_path / "a.npy", "--background", "#336699"]
    subprocess.run([command, "render", model, "--size", "90x70", "--max-depth", "3", *outputs], check=True)
    scene = pv.load(model)
    camera = pv.Camera.fit(scene, size=(90, 70))
    image = scene.render(camera, max_depth=3, background="#336699")
    assert_array_equal(image.color, PIL.Image.open(tmp_path / "a.png").convert("RGBA"))
    assert_array_equal(image.depth, np.load(tmp_path / "a.npy"))
    assert_array_equal(scene.render(camera, region=(5, 20, 30, 40)).face, image.face[20:60, 5:35])
    scene.render_to_files(camera, face=tmp_path / "b.npy")
    assert_array_equal(image.face, np.load(tmp_path / "b.npy"))


@pytest.mark.parametrize("background", ["transparent", (0, 0, 1)])
def test_saving_and_showing(scene, tmp_path, background):
    image = scene.render(pv.Camera.fit(scene, "iso", size=(50, 150)), background=background, outputs=["color"])
    image.save(tmp_path / "a.png")
    for file in (tmp_path / "a.png", io.BytesIO(image._repr_png_())):
        assert_array_equal(PIL.Image.open(file).convert("RGBA"), image.color)
    assert image.depth is None
    with pytest.raises(pv.Error, match="png"):
        image.save(tmp_path / "a.jpg")
    assert list(tmp_path.iterdir()) == [tmp_path / "a.png"]


def test_opencv_cameras_project_hits_onto_their_pixels(scene):
    K = np.array([[50, 0, 14], [0, 60, 9.5], [0, 0, 1]])
    pose = np.linalg.inv(pv.Camera((3, 2, 4), (0.5, 0.5, 0.5)).camera_to_world)
    camera = pv.Camera.from_opencv(np.asfortranarray(K), pose, size=(32, 24))
    hits = scene.intersect_camera(camera)
    assert_array_equal(hits.t, scene.intersect(*camera.rays()).t)
    y, x = np.nonzero(hits.face >= 0)
    projected = (hits.point[y, x] @ pose[:3, :3].T + pose[:3, 3]) @ K.T
    assert len(x) > 100
    assert_allclose(projected[:, :2] / projected[:, 2:], np.transpose([x, y]), atol=1e-9)
    assert_allclose(scene.render(camera).depth[y, x], projected[:, 2], rtol=1e-6)


def test_colours_materials_and_lights(cube):
    camera = pv.Camera.orthographic((0.5, 0.5, 3), (0.5, 0.5, 0), height=0.5, size=(2, 2))

    def seen(**shading):
        return pv.Scene(*cube, **shading).render(camera).color[0, 0, :3].tolist()

    matte = {"material": pv.Material()}
    orange = seen(face_colors=[(0, 0, 0)] * 5 + [(255, 51, 0)], **matte)
    assert orange[0] > orange[1] > orange[2] == 0
    assert seen(vertex_colors=np.tile([1, 0.2, 0, 1], (8, 1)), **matte) == orange
    glowing = [pv.Material(), pv.Material(diffuse=0, emission=(0, 1, 0))]
    assert seen(materials=glowing, face_materials=[0, 0, 0, 0, 0, 1]) == [0, 255, 0]
    red, green, blue = seen(lights=[pv.Light(direction=(0, 0, 1), color=(0, 0, 1)), pv.Light((0, 0, -9))], **matte)
    assert red == green < blue - 100


def test_colour_names(scene):
    for name in ("Silver", "green", "#f80"):
        assert tuple(scene.render(background=name, samples=1).color[0, 0, :3]) == PIL.ImageColor.getrgb(name)


@pytest.mark.parametrize("region", [None, (110, 30, 50, 200)])
def test_spans_and_visible_faces(scene, region, tmp_path):
    camera = pv.Camera.fit(scene, "iso", size=(300, 250))
    face = scene.render(camera, method="ray", region=region).face
    spans, painted = scene.spans(camera, region=region), np.full_like(face, -1)
    for y, x0, x1, shown in zip(spans.y, spans.x0, spans.x1, spans.face):
        painted[y, x0:x1] = shown
    assert_array_equal(painted, face)
    assert_array_equal(scene.visible_faces(camera, region=region), np.bincount(face[face >= 0], minlength=6))
    scene.render_to_files(camera, spans=tmp_path / "a.csv", region=region)
    assert_array_equal(np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1).T, list(vars(spans).values()))
    assert len(pv.Scene([], []).spans(camera)) == 0


def test_a_turntable_is_the_commands(root, tmp_path):
    command = Path(os.environ["POLYVIS_LIBRARY"]).with_name("polyvis")
    model = root / "examples/demo.nff"
    options = ["--size", "40x30", "--view", "iso", "--turntable", "3", "--depth", tmp_path / "a.png"]
    subprocess.run([command, "render", model, *options], check=True)
    scene = pv.load(model)
    cameras = pv.Camera.turntable(scene, 3, "iso", size=(40, 30))
    for path, camera in zip(sorted(tmp_path.iterdir()), cameras):
        scene.render_to_files(camera, depth=tmp_path / "b.png", depth_scale=scene.depth_scale(cameras))
        assert_array_equal(PIL.Image.open(path), PIL.Image.open(tmp_path / "b.png"))
    assert len(set(cameras)) == 3
