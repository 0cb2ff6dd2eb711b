import numpy as np
import polyvis as pv
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polyvis._rays import Batch


def assert_same(hits, expected, where=...):
    for name in ("t", "face", "point", "normal"):
        assert_array_equal(getattr(hits, name), getattr(expected, name)[where], strict=True)


def test_queries_agree_with_the_slab_test(scene, rays):
    origins, directions = rays
    walls = np.sort([-origins / directions, (1 - origins) / directions], axis=0)
    ends = np.stack([walls[0].max(1), walls[1].min(1)], 1)
    crossed = (ends[:, :1] < ends[:, 1:]) & (ends > 0)
    first = np.where(crossed, ends, np.inf).min(1)
    hit = crossed.any(1)

    hits = scene.intersect(origins, directions)
    assert_allclose(hits.t, first)
    assert_allclose(hits.point[hit], origins[hit] + first[hit, None] * directions[hit], atol=1e-12)
    assert_allclose(np.sum(hits.normal * (hits.point - 0.5), 1)[hit], 0.5)
    assert np.isnan(hits.point[~hit]).all() and (hits.face[~hit] == -1).all()
    assert_array_equal(scene.occluded(origins, directions), hit)
    assert_array_equal(scene.count(origins, directions), crossed.sum(1))
    assert_array_equal(scene.contains(origins), ((origins > 0) & (origins < 1)).all(1))
    found = scene.intersect_all(origins, directions, outputs=["point"])
    assert_array_equal(found.ray, np.nonzero(crossed)[0])
    assert_allclose(found.t, ends[crossed])
    assert_allclose(found.point, origins[found.ray] + found.t[:, None] * directions[found.ray], atol=1e-12)
    assert_array_equal(scene.count(origins, directions, ignore=hits.face), crossed.sum(1) - hit)
    assert_array_equal(scene.count(origins, directions, tmax=first * 0.99), 0)
    assert_array_equal(scene.count(origins, directions, cull_back=True), crossed[:, 0])
    assert_same(scene.intersect(origins, directions, accel="none", threads=1), hits)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "list": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "columns": lambda array: np.hstack([array, array])[:, : array.shape[1]],
    "every other": lambda array: np.repeat(array, 2, 1)[:, ::2],
    "backwards": lambda array: array[::-1].copy()[::-1],
    "unaligned": unaligned,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(scene, cube, rays, layout):
    assert_same(pv.Scene(*map(layout, cube)).intersect(*map(layout, rays)), scene.intersect(*rays))


def test_well_laid_out_arrays_are_not_copied():
    table = np.ones((4, 5, 6), np.float32)
    batch = Batch(table[..., :3], table[::-1, ::-1, 3:], table[..., 0], np.inf, None, 0)
    assert all(np.shares_memory(rows.array, table) for rows in batch.arrays)


def test_broadcasting(scene, rays):
    origins, directions, tmax = rays[0][:7, None], rays[1][:9], np.linspace(0.1, 3, 4)[:, None, None]
    whole = [np.broadcast_to(array, (4, 7, 9, 3)).copy() for array in (origins, directions)]
    expected = scene.intersect(*whole, tmax=np.broadcast_to(tmax, (4, 7, 9)).copy(), ignore=np.full((4, 7, 9), 2))
    assert_same(scene.intersect(origins, directions, tmax=tmax, ignore=2), expected)
    windows = np.lib.stride_tricks.sliding_window_view(rays[0].ravel(), 3)
    assert_same(scene.intersect(windows, (1, 1, 1)), scene.intersect(windows.copy(), np.ones(windows.shape)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_one_ray_is_a_row_of_a_batch(scene, rays, dtype):
    origins, directions = (array[:100].astype(dtype) for array in rays)
    expected = scene.intersect(origins, directions, 0.1, 2, 3)
    assert expected.t.dtype == expected.point.dtype == dtype
    for row in (*range(100), slice(5, 6), *(slice(first, first + 5) for first in range(0, 100, 5))):
        assert_same(scene.intersect(origins[row], directions[row], 0.1, 2, 3), expected, row)
        assert_array_equal(scene.occluded(origins[row], directions[row], 0.1, 2, 3), expected.face[row] >= 0)


def test_one_float32_ray_trips_no_floating_point_error(scene):
    origin = np.float32([0.5, 0.5, -1])
    with np.errstate(all="raise"):
        assert scene.intersect(origin, np.float32([0, 0, 1])).face == 4
        assert scene.intersect(origin, np.float32([0, 0, 2**-140])).t == np.inf


def test_nothing(scene):
    assert scene.intersect([], []).point.shape == (0, 3)
    assert scene.count(np.zeros((2, 0, 3)), (0, 0, 1)).shape == (2, 0)
    assert scene.contains([]).shape == scene.intersect_all((9, 9, 9), (1, 0, 0)).t.shape == (0,)
    assert pv.Scene([], []).intersect((0, 0, 0), (0, 0, 1)).face == -1


def test_holes_and_fill_rules():
    vertices = [[0, 0, 0], [4, 0, 0], [4, 4, 0], [0, 4, 0], [1, 1, 0], [3, 1, 0], [2, 3, 0]]
    down = [[2, 2, 1], [0.5, 2, 1]], (0, 0, -1)
    assert pv.Scene(vertices, [[0, 1], [[0, 1, 2, 3], [4, 5, 6]]]).intersect(*down).face.tolist() == [-1, 1]
    star = [[np.cos(turn), np.sin(turn), 0] for turn in np.arange(5) * 0.8 * np.pi]
    for rule, covered in (("evenodd", False), ("nonzero", True)):
        assert pv.Scene(star, [range(5)], fill_rule=rule).occluded((0, 0, 1), (0, 0, -1)) == covered
    hits = pv.Scene(vertices, [[0, 1, 3]]).intersect((1, 2, 1), (0, 0, -1), outputs=["barycentric"])
    assert_allclose(hits.barycentric, [0.25, 0.25, 0.5])
    assert hits.point is None


def test_spheres_and_cones():
    builder = pv.Builder()
    builder.add_sphere((0, 0, 0), 1)
    builder.add_cone((5, -1, 0), 2, (5, 1, 0), 2)
    found = builder.commit().intersect_all((-3, 0, 0), (1, 0, 0))
    assert_allclose(found.t, [2, 4, 6, 10])
    assert found.face.tolist() == [0, 0, 1, 1]
    with pytest.raises(pv.Error, match="start another"):
        builder.commit()
