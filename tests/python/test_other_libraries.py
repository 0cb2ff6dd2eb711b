import numpy as np
import polyvis as pv
import pytest
from numpy.testing import assert_allclose, assert_array_equal

DOWN = (0.3, 0.4, 3), (0, 0, -1)


def is_red(scene):
    red, green, blue, _ = scene.render(pv.Camera.fit(scene, "front", size=(9, 9))).color[4, 4].astype(int)
    return red > 60 + max(green, blue)


def test_trimesh_meshes():
    trimesh = pytest.importorskip("trimesh")
    mesh = trimesh.creation.icosphere(2)
    mesh.visual.face_colors = (255, 0, 0, 255)
    for given in (mesh, mesh.scene()):
        assert_allclose(pv.Scene.from_mesh(given).info()["area"], mesh.area)
    assert is_red(pv.Scene.from_mesh(mesh))


def test_trimesh_rays(rays):
    trimesh = pytest.importorskip("trimesh")
    pytest.importorskip("rtree")
    mesh = trimesh.creation.torus(1, 0.4, major_sections=12, minor_sections=8)
    oracle = trimesh.ray.ray_triangle.RayMeshIntersector(mesh)
    mesh.ray = pv.trimesh.RayMeshIntersector(mesh)
    for _ in range(2):
        assert_array_equal(mesh.ray.intersects_first(*rays), oracle.intersects_first(*rays))
        assert_array_equal(mesh.ray.intersects_any(*rays), oracle.intersects_any(*rays))
        assert_array_equal(mesh.contains(rays[0]), oracle.contains_points(rays[0]))
        for multiple in (True, False):
            tables = [
                np.column_stack(each.intersects_location(*rays, multiple_hits=multiple)) for each in (mesh.ray, oracle)
            ]
            assert_allclose(*(table[np.lexsort(table.T[3:])] for table in tables), atol=1e-9)
        assert np.bincount(mesh.ray.intersects_id(*rays, max_hits=2)[1]).max() == 2
        mesh.apply_translation((0.3, 0.2, 0.1))


def test_pyvista(cube):
    pyvista = pytest.importorskip("pyvista")
    mesh = pyvista.PolyData(cube[0], faces=np.insert(cube[1], 0, 4, axis=1), lines=[2, 0, 1])
    mesh["rgb"] = np.full((8, 3), (255, 0, 0), np.uint8)
    scene = pv.Scene.from_mesh(mesh)
    assert (mesh.get_cell(int(scene.intersect(*DOWN).face)).points[:, 2] == 1).all()
    assert is_red(scene)
    with pytest.raises(pv.Error, match="extract_surface"):
        pv.Scene.from_mesh(mesh.cast_to_unstructured_grid())


def test_open3d():
    open3d = pytest.importorskip("open3d")
    mesh = open3d.geometry.TriangleMesh.create_box().paint_uniform_color((1, 0, 0))
    for given in (mesh, open3d.t.geometry.TriangleMesh.from_legacy(mesh)):
        scene = pv.Scene.from_mesh(given)
        assert scene.intersect(*DOWN).t == 2 and is_red(scene)


def test_meshio(cube):
    meshio = pytest.importorskip("meshio")
    cells = [("line", [[0, 1]]), ("triangle", [[0, 2, 4]]), ("quad", cube[1])]
    assert pv.Scene.from_mesh(meshio.Mesh(cube[0], cells)).intersect(*DOWN).face == 7
    with pytest.raises(pv.Error, match="tetra"):
        pv.Scene.from_mesh(meshio.Mesh(cube[0], [("tetra", [[0, 1, 2, 4]])]))
