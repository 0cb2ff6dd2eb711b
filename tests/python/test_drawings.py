import gc
import io
import os
import pickle
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import polyvis as pv
import pytest
from numpy.testing import assert_allclose, assert_array_equal

FRONT = pv.Camera.orthographic((0.5, 0.5, 5), (0.5, 0.5, 0), height=2, size=(200, 200))


@pytest.fixture(scope="module")
def interlocked():
    """Three rectangles that no order of whole faces paints rightly. The first has a hole."""
    ring = np.array([[-2, -1, 0], [2, -1, 0], [2, 1, 0], [-2, 1, 0]])
    vertices = np.vstack([*(np.roll(ring, axis, 1) for axis in range(3)), ring / 5 + (1.4, 0, 0)])
    faces = [[range(4), range(12, 16)], range(4, 8), range(8, 12)]
    scene = pv.Scene(vertices, faces, face_colors=np.eye(3), material=pv.Material())
    return scene, pv.Camera.fit(scene, (35, 25), size=(240, 180))


def assert_shows_the_faces(pixels, scene, camera):
    face = scene.intersect_camera(camera).face
    even = np.all([face == np.roll(face, (y, x), (0, 1)) for y in range(-2, 3) for x in range(-2, 3)], axis=0)
    seen = np.where(pixels[..., 3] == 0, -1, pixels[..., :3].argmax(axis=-1))
    assert set(face[even]) == {-1, 0, 1, 2}
    assert_array_equal(seen[even], face[even])
    assert (pixels[..., 3][even & (face >= 0)] >= 250).all()  # a plain seam would have about 192


def test_fragments_paint_what_rays_see(interlocked):
    Outline = pytest.importorskip("matplotlib.path").Path
    scene, camera = interlocked
    tree = pickle.loads(pickle.dumps(scene.bsp()))
    fragments = tree.order(camera.eye, attributes=True)
    assert_array_equal(tree.order(camera, front_to_back=True).face, fragments.face[::-1])
    assert len(fragments) == tree.info()["fragments"] > 3
    del tree
    gc.collect()
    pixels = np.stack(np.meshgrid(np.arange(240), np.arange(180)), axis=-1).reshape(-1, 2)
    painted = np.full(len(pixels), -1)
    for face, corners in zip(fragments.face, fragments):
        projected = (corners - camera.eye) @ camera.camera_to_world[:3, :3] @ camera.K.T
        painted[Outline(projected[:, :2] / projected[:, 2:]).contains_points(pixels)] = face
    assert np.mean(painted == scene.intersect_camera(camera).face.ravel()) > 0.9995
    assert_allclose(fragments.colors, np.eye(3)[np.repeat(fragments.face, np.diff(fragments.starts))], atol=1e-6)
    assert_array_equal(fragments[-1], fragments.corners[fragments.starts[-2] :])


def test_parallel_orders(scene):
    for fragments in (scene.bsp().order((0, 0, 0.1), parallel=True), scene.bsp().order(FRONT)):
        assert list(fragments.face).index(4) < list(fragments.face).index(5)


@pytest.mark.parametrize("order", ["visible", "bsp"])
def test_svg_shows_what_rays_see(interlocked, order):
    scene, camera = interlocked
    ElementTree.fromstring(scene.draw(camera)._repr_svg_())
    svg = pv._library.written(pickle.loads(pickle.dumps(scene.draw(camera, "shaded", order=order))).save, "a.svg")
    picture = PIL.Image.open(io.BytesIO(subprocess.check_output(["rsvg-convert"], input=svg)))
    assert_shows_the_faces(np.array(picture.convert("RGBA")), scene, camera)


def plotted(drawing):
    Figure = pytest.importorskip("matplotlib.figure").Figure
    figure, file = Figure(np.divide(drawing.size, 96), 96), io.BytesIO()
    ax = drawing.plot(figure.add_axes((0, 0, 1, 1)))
    figure.savefig(file, transparent=True)
    return np.array(PIL.Image.open(file)), ax


@pytest.mark.parametrize("order", ["visible", "bsp"])
def test_matplotlib_shows_what_rays_see(interlocked, order):
    scene, camera = interlocked
    assert_shows_the_faces(plotted(scene.draw(camera, "shaded", order=order))[0], scene, camera)


def test_matplotlib_has_the_pens_of_the_files(interlocked, tmp_path):
    scene, camera = interlocked
    drawing = scene.draw(camera, "lines", [(-3, 0.2, -0.5), (3, 0.2, -0.5)], [(1.5, 1.5, 1)], hidden="dashed")
    drawing.save(tmp_path / "a.svg", line_width=3)
    expected = np.array(PIL.Image.open(io.BytesIO(subprocess.check_output(["rsvg-convert", tmp_path / "a.svg"]))))
    drawing.plot = lambda ax: pv.Drawing.plot(drawing, ax, line_width=3 * 72 / 96)
    pixels, ax = plotted(drawing)
    assert {"hidden", "lines", "hidden-lines", "points"} <= {each.get_label() for each in ax.collections}
    ours, theirs = (each[..., :3] * (each[..., 3:] / 255) + 255 - each[..., 3:] for each in (pixels, expected))
    assert np.mean(abs(ours - theirs).max(axis=-1) > 100) < 0.003


def test_arrays(scene):
    lines = [[(-0.25, 0.5, -1), (1.25, 0.5, -1)], np.float32([(0, 0.25, 2), (0.5, 0.25, 2), (0.5, 0, 2)])]
    drawing = scene.draw(FRONT, lines=lines, points=[(0.5, 0.5, -1), (0.25, 0.75, 2)])
    assert drawing.polygon_faces.tolist() == [5]
    assert_allclose(sorted(drawing.polygons[0][0].tolist()), [(50, 50), (50, 150), (150, 50), (150, 150)], atol=1e-3)
    assert drawing.dot_rows.tolist() == [1]
    assert_allclose(drawing.dot_points, [(75, 75)], atol=1e-3)
    own = np.flatnonzero(drawing.stroke_layers == drawing.LAYERS.index("lines"))
    lengths = [np.linalg.norm(np.diff(drawing.strokes[i], axis=0), axis=1).sum() for i in own]
    assert_allclose(
        sorted(zip(drawing.segment_faces[drawing.stroke_starts[own]], lengths)), [(0, 25), (0, 25), (1, 75)], atol=0.01
    )
    joined = scene.draw(FRONT, lines=np.vstack([lines[0], [np.nan] * 3, lines[1]]))
    assert_array_equal(joined.stroke_points, drawing.stroke_points)


def test_an_empty_drawing(tmp_path):
    drawing = pv.Scene([], []).draw(FRONT, lines=[], points=[])
    drawing.save(tmp_path / "a.pdf")
    assert drawing.polygons == drawing.strokes == list(pv.Scene([], []).bsp().order((0, 0, 0))) == []
    assert not plotted(drawing)[0][..., 3].any()


@pytest.mark.parametrize("name", ["a.svg", "a.pdf"])
@pytest.mark.parametrize(
    "page, size", [("a4", (1050, 1485)), ("a3", (1485, 2100)), ("letter", (1080, 1397)), ("90x50mm", (450, 250))]
)
def test_python_writes_what_the_command_does(tmp_path, name, page, size):
    model = tmp_path / "a.obj"
    model.write_text("o roof\nv 0 0 0\nv 1 0 0\nv 1 1 1\nv 0 1 0\nf 1 2 3\nf 1 3 4\n")
    options = ["--page", page, "--hidden", "dashed", "--crease", "0", "--background", "silver", "--line-width", "2"]
    command = Path(os.environ["POLYVIS_LIBRARY"]).with_name("polyvis")
    subprocess.run([command, "draw", model, "-o", tmp_path / name, *options], check=True)
    expected = (tmp_path / name).read_bytes()
    scene = pv.load(model)
    drawing = pickle.loads(pickle.dumps(scene.draw(pv.Camera.fit(scene, size=size), hidden="dashed", crease=0)))
    drawing.save(tmp_path / name, page=page, background="silver", line_width=2)
    assert (tmp_path / name).read_bytes() == expected


def test_changes_are_saved_or_refused(scene):
    drawing = scene.draw(FRONT)
    drawing.polygon_colors[:] = (0x12, 0x34, 0x56, 255)
    assert "#123456" in drawing._repr_svg_()
    for name, value in (
        ("ring_starts", [0, 99]),
        ("polygon_starts", [-1, 1]),
        ("segment_faces", []),
        ("dot_points", 5),
    ):
        damaged = pickle.loads(pickle.dumps(drawing))
        setattr(damaged, name, value)
        with pytest.raises(pv.Error, match=name):
            damaged._repr_svg_()


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (lambda scene: scene.draw(style="ink"), "style"),
        (lambda scene: scene.draw(crease=-1), "crease"),
        (lambda scene: scene.draw(lines=[[(0, 0), (1, 1)]]), r"lines\[0\]"),
        (lambda scene: scene.draw(points=np.eye(2)), "points"),
        (lambda scene: scene.draw(max_fragments=1), "fragments|pieces"),
        (lambda scene: scene.draw().save("a.png"), "svg or .pdf"),
        (lambda scene: scene.draw().save("a.svg", page="a9"), "page"),
        (lambda scene: scene.draw().save("a.svg", background="plaid"), "background"),
        (lambda scene: scene.bsp(max_fragments=2), "fragments"),
        (lambda scene: scene.bsp().order((0, np.nan, 0)), "eye"),
    ],
)
def test_errors(scene, bad, message):
    with pytest.raises(pv.Error, match=message):
        bad(scene)


def test_the_painter_and_the_tree_as_accel(interlocked):
    scene, camera = interlocked
    face = scene.intersect_camera(camera).face
    assert_array_equal(scene.intersect_camera(camera, accel="bsp").face, face)
    image = scene.render(camera, method="bsp")
    assert image.stats["method"] == "bsp" and np.mean(image.face == face) > 0.9995
