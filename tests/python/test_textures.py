"""Textures, and the names of objects, groups and materials."""

import pickle

import numpy as np
import PIL.Image
import polyvis as pv
import pytest
from numpy.testing import assert_array_equal

UVS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
SQUARE = np.pad(UVS, ((0, 0), (0, 1))), np.array([[0, 1, 2], [0, 2, 3]])
QUARTERS = np.array([[(1, 0, 0), (0, 1, 0)], [(0, 0, 1), (1, 1, 0)]])
PICTURE = np.uint8(255 * QUARTERS.repeat(8, 0).repeat(8, 1))
CAMERA = pv.Camera.orthographic((0.5, 0.5, 1), (0.5, 0.5, 0), height=1, size=(18, 18))


def quarters(scene):
    return scene.render(CAMERA).color[4::9, 4::9, :3] > 120


@pytest.mark.parametrize(
    "picture",
    [
        PICTURE,
        PICTURE / 255,
        np.asfortranarray(PICTURE),
        PIL.Image.fromarray(PICTURE).convert("P"),
        pv.Texture(QUARTERS, nearest=True),
    ],
)
def test_pictures(picture):
    assert_array_equal(quarters(pv.Scene(*SQUARE, texture=picture, vertex_uvs=UVS)), QUARTERS)
    scene = pv.Scene(*SQUARE, material=pv.Material(texture=picture), corner_uvs=UVS[SQUARE[1]])
    assert_array_equal(quarters(pickle.loads(pickle.dumps(scene))), QUARTERS)


def test_wrapping():
    scene = pv.Scene(*SQUARE, texture=pv.Texture(PICTURE, ("mirror", "repeat")), vertex_uvs=UVS + 1)
    assert_array_equal(quarters(scene), QUARTERS[:, ::-1])


@pytest.fixture
def model(tmp_path):
    PIL.Image.fromarray(PICTURE).save(tmp_path / "a.png")
    (tmp_path / "a.mtl").write_text("newmtl paint\nKd 1 1 1\nmap_Kd a.png\n")
    corners = "".join(f"v {u} {v} 0\nvt {u} {v}\n" for u, v in UVS)
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\nusemtl paint\n{corners}f 1/1 2/2 3/3\nf 1/1 3/3 4/4\n")
    return tmp_path / "a.obj"


def test_trimesh(model):
    trimesh = pytest.importorskip("trimesh")
    trimesh.load(model).export(model.with_suffix(".glb"))
    for path in (model, model.with_suffix(".glb")):
        assert_array_equal(quarters(pv.load(path)), QUARTERS)
        assert_array_equal(quarters(pv.Scene.from_mesh(trimesh.load(path))), QUARTERS)
    assert_array_equal(quarters(pv.Scene.from_mesh(trimesh.load(model), texture=PICTURE[::-1])), QUARTERS[::-1])
    assert quarters(pv.Scene.from_mesh(trimesh.load(model), face_colors="white")).all()


def test_pyvista(model):
    pyvista = pytest.importorskip("pyvista")
    scene = pv.Scene.from_mesh(pyvista.read(model), texture=pyvista.read_texture(model.with_suffix(".png")))
    assert_array_equal(quarters(scene), QUARTERS)


def test_open3d(model):
    open3d = pytest.importorskip("open3d")
    for reader in (open3d.io, open3d.t.io):
        assert_array_equal(quarters(pv.Scene.from_mesh(reader.read_triangle_mesh(str(model)))), QUARTERS)


def test_names():
    builder = pv.Builder()
    builder.add_mesh(SQUARE[0], SQUARE[1][:1], object="Tür", group="ground", material=pv.Material(name="oak"))
    builder.add_mesh(SQUARE[0] + 5, SQUARE[1][:1])
    builder.add_mesh(SQUARE[0] / 2, SQUARE[1][1:], object="wall", group="ground")
    scene = pickle.loads(pickle.dumps(builder.commit()))
    expected = {"object": ["Tür", "", "wall"], "group": ["ground", "", "ground"], "material": ["oak", "", ""]}
    assert {kind: [scene.label_names(kind)[i] for i in scene.labels(kind)] for kind in expected} == expected
    image = scene.render(CAMERA, outputs=("face", "object"))
    assert_array_equal(image.object, np.array([1, 0, 2, -1])[image.face])
    assert_array_equal(scene.labels("object", image.face.T), image.object.T)
    alone = scene.render(CAMERA, outputs="object")
    assert alone.face is None and set(alone.object.ravel()) == {-1, 1, 2}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"texture": PICTURE}, "vertex_uvs"),
        ({"texture": np.zeros((2, 2, 5)), "vertex_uvs": UVS}, "texture"),
        ({"texture": PICTURE[:0], "vertex_uvs": UVS}, "texture"),
        ({"texture": "a.png", "vertex_uvs": UVS}, "texture"),
        ({"texture": pv.Texture(PICTURE, "tile"), "vertex_uvs": UVS}, "wrap"),
        ({"vertex_uvs": UVS[:3]}, "vertex_uvs"),
        ({"corner_uvs": UVS}, "corner_uvs"),
        ({"object": 3}, "object"),
    ],
)
def test_errors(keywords, message):
    with pytest.raises(pv.Error, match=message):
        pv.Builder().add_mesh(*SQUARE, **keywords)
