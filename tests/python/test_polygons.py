import io
import json
import pickle

import numpy as np
import polyvis as pv
import pytest
from numpy.testing import assert_array_equal

SQUARE = np.array([[0, 0], [4, 0], [4, 4], [0, 4]])
HOLE = np.array([[1, 1], [2, 1], [2, 2], [1, 2]])
LATTICE = np.stack(np.mgrid[-1:12:0.5, -1:6:0.5], axis=-1)


def star(random, count, centre=0):
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return random.uniform(1, 2, (count, 1)) * np.column_stack([np.cos(turns), np.sin(turns)]) + centre


@pytest.mark.parametrize("method", ["auto", "crossings", "winding", "grid"])
def test_against_geos(method):
    shapely = pytest.importorskip("shapely")
    random = np.random.default_rng(1)
    rings = [star(random, 200), star(random, 9) / 3]
    points = np.vstack([random.uniform(-2, 2, (5000, 2)), *rings])
    oracle = shapely.Polygon(rings[0], rings[1:])
    expected = shapely.contains_xy(oracle, points).astype(int) + shapely.intersects_xy(oracle, points) - 1
    for given in (rings, oracle, shapely.force_3d(oracle, 7), [ring.tolist() for ring in rings]):
        assert_array_equal(pv.Polygon(given, method=method).classify(points), expected)


def test_fill_rules_and_winding():
    turns = np.arange(5) * 4 * np.pi / 5
    pentagram = np.column_stack([np.cos(turns), np.sin(turns)])
    assert not pv.Polygon(pentagram).contains((0, 0))
    assert pickle.loads(pickle.dumps(pv.Polygon([pentagram], "nonzero"))).contains((0, 0))
    assert pv.Polygon(pentagram[::-1]).winding_number([(0, 0), (0.7, 0), (2, 0)]).tolist() == [-2, -1, 0]


def test_a_polygon_in_space():
    polygon = pv.Polygon([np.column_stack([ring, ring[:, 0]]) for ring in (SQUARE, HOLE)])
    assert polygon.classify([(3, 3, 3), (4, 1, 4), (1.5, 1.5, 1.5), (3, 3, 0)]).tolist() == [1, 0, -1, -1]


LAYOUTS = [
    np.asarray,
    np.float32,
    np.asfortranarray,
    np.ndarray.tolist,
    lambda points: points.astype(">f8"),
    lambda points: np.repeat(points, 2, axis=-1)[..., ::2],
    lambda points: np.concatenate([points, points], axis=-1)[..., 2:],
    lambda points: points[::-1].copy()[::-1],
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    expected = ((LATTICE >= 0) & (LATTICE < 4)).all(axis=-1)
    ring = layout(SQUARE.astype(float))
    assert_array_equal(pv.Polygon([ring], method="edge_planes").contains(layout(LATTICE)), expected)
    assert_array_equal(pv.Regions([ring]).locate(layout(LATTICE), threads=2), expected - 1)


def test_nothing():
    assert pv.Polygon(SQUARE).contains([]).shape == (0,)
    assert not pv.Polygon([]).contains(LATTICE).any()
    assert not pv.Polygon(SQUARE).contains((np.nan, 1))
    assert pv.Regions([]).locate((0, 0)) == -1


def test_a_polygon_keeps_its_own_corners():
    ring = SQUARE.astype(float)
    polygon = pv.Polygon(ring)
    ring += 100
    assert_array_equal(pickle.loads(pickle.dumps(polygon)).rings, [SQUARE])


def feature(kind, coordinates, **rest):
    return {"type": "Feature", "geometry": {"type": kind, "coordinates": np.array(coordinates).tolist()}, **rest}


COLLECTION = {
    "type": "FeatureCollection",
    "features": [
        feature("Polygon", [SQUARE, HOLE], id=7, properties={"name": "Rhône", "share": 0.5, "tags": [True, None]}),
        feature("Point", (1.5, 1.5), properties=None),
        {"type": "Feature", "geometry": None, "properties": {"id": "own"}, "id": 1},
        feature("MultiPolygon", [[HOLE], [np.add(SQUARE, (4, 0))]], properties={"name": "b"}),
    ],
}


def test_every_source_of_regions(tmp_path):
    path = tmp_path / "a.geojson"
    path.write_text(json.dumps(COLLECTION))
    loaded = pv.Regions.load(path)
    path.unlink()
    geo = pv.Regions(type("Frame", (), {"__geo_interface__": COLLECTION})())
    arrays = pv.Regions([pv.Polygon([SQUARE, HOLE]), [], None, [[HOLE], [np.add(SQUARE, (4, 0))]]])
    x, y = LATTICE.transpose(2, 0, 1)
    expected = np.select([(y < 0) | (y >= 4) | (x < 0) | (x >= 8), (x >= 4) | ((x // 1 == 1) & (y // 1 == 1))], [-1, 3])
    properties = [{**COLLECTION["features"][0]["properties"], "id": 7}, {}, {"id": "own"}, {"name": "b"}]
    for regions in (loaded, geo, arrays):
        for each in (pickle.loads(pickle.dumps(regions)), regions):
            assert len(each) == 4
            assert_array_equal(each.locate(LATTICE), expected)
            assert each.properties == ([{}] * 4 if regions is arrays else properties)


def test_regions_against_geos():
    shapely = pytest.importorskip("shapely")
    random = np.random.default_rng(2)
    shapes = np.array([shapely.Polygon(star(random, 30, random.uniform(0, 10, 2))) for _ in range(20)])
    shapes[3] = shapely.GeometryCollection([shapely.Point(0, 0), shapes[3]])
    points = random.uniform(0, 10, (3000, 2))
    inside = np.array([shapely.contains_xy(shape, points) for shape in shapes])
    assert_array_equal(pv.Regions(shapes).locate(points), np.where(inside.any(axis=0), inside.argmax(axis=0), -1))


@pytest.mark.parametrize("fill_rule", ["evenodd", "nonzero"])
def test_few_points_among_many_regions(fill_rule):
    """Tangled, holed and overlapping shapes on a lattice, so that many points lie on borders."""
    random = np.random.default_rng(3)

    def ring(corner):
        return corner + random.integers(0, 6, (random.integers(3, 40), 2))

    corners = random.integers(0, 40, (300, 2, 2))
    shapes = [[[ring(corner) for _ in range(random.integers(1, 4))] for corner in pair] for pair in corners]
    shapes.append([[[(0, 0), (46, 0), (0, 46)]]])
    for count in (40, 700, 5000):
        points = random.integers(-4, 100, (count, 2)).astype(np.float32) / 2
        points[::17] = np.nan
        expected = pv.Regions(shapes, fill_rule, "winding").locate(points)
        regions = pv.Regions(shapes, fill_rule)
        for _ in range(8):
            assert_array_equal(regions.locate(points), expected)


def test_tables(scene, tmp_path):
    shapes, points, out = (tmp_path / name for name in ("a.geojson", "points.csv", "out.csv"))
    shapes.write_text(json.dumps(COLLECTION))
    points.write_text("x,y,z\n0.5,0.5,0.5\n5,1,0\n")
    assert pv.Regions.load(shapes).locate_table(points, out, property="name")["rows"] == 2
    assert [line.split(",")[3:] for line in out.read_text("utf-8").split()[1:]] == [["0", "Rhône"], ["3", "b"]]
    assert scene.contains_table(points, out, columns="z,y,x", threads=1)["rows"] == 2
    assert out.read_text().startswith("x,y,z,inside")
    camera = pv.Camera.fit(scene, size=(8, 6))
    np.save(tmp_path / "rays.npy", np.concatenate(camera.rays(), axis=-1).reshape(-1, 6))
    for rays in (camera, tmp_path / "rays.npy"):
        scene.cast_table(rays, out, "count")
        assert_array_equal(np.loadtxt(out, skiprows=1), scene.count(*camera.rays()).ravel())


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (lambda: pv.Polygon(5), "rings"),
        (lambda: pv.Polygon("POLYGON EMPTY"), "rings"),
        (lambda: pv.Polygon([1, 2, 3]), "rings"),
        (lambda: pv.Polygon(SQUARE.T), r"rings.*\(2, 4\)"),
        (lambda: pv.Polygon([SQUARE, np.eye(3)]), "rings mixes"),
        (lambda: pv.Polygon(SQUARE * np.nan), "rings.*not finite"),
        (lambda: pv.Polygon([[SQUARE], [HOLE]]), "rings holds 2"),
        (lambda: pv.Polygon(np.eye(4)[:, :3]), "plan"),
        (lambda: pv.Polygon([SQUARE, HOLE], method="edge_planes"), "convex"),
        (lambda: pv.Polygon(SQUARE, method="fast"), "method"),
        (lambda: pv.Polygon(SQUARE).contains(np.eye(3)), "points.*x and y"),
        (lambda: pv.Regions(SQUARE), r"polygons\[0\]"),
        (lambda: pv.Regions([SQUARE, np.eye(3)]), r"polygons\[1\].*three"),
        (lambda: pv.Regions([SQUARE, HOLE * np.inf]), r"polygons\[1\].*not finite"),
        (lambda: pv.Regions("a.geojson"), "polygons"),
        (lambda: pv.Regions({"type": "Topology"}), "Topology"),
        (lambda: pv.Regions({"type": "Polygon", "coordinates": SQUARE.tolist()}), r"polygons\[0\]"),
        (lambda: pv.Regions([pv.Polygon(SQUARE, "nonzero")]), "fill rule"),
        (lambda: pv.Regions.load("missing.geojson"), "missing.geojson"),
        (lambda: pv.Regions.load(io.StringIO()), "path"),
    ],
)
def test_errors(bad, message):
    with pytest.raises(pv.Error, match=message):
        bad()
