"""polyvis inside, and GeoJSON as programs write it."""

import csv
import gzip
import io
import json
import os
import subprocess
import unittest
from pathlib import Path

import numpy as np
from table_command import CUBE, POLYVIS, TableCommandTest

INSIDE = "inside map.geojson -"
POINTS = "x,y\n0.5,0.5\n1.5,1.5\n5,1\n8.5,0.5\n-1,0\n"
REGIONS = [0, -1, 2, 2, -1]


def square(x, y, size):
    return [[x, y], [x + size, y], [x + size, y + size], [x, y + size], [x, y]]


def feature(kind, coordinates, **properties):
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


def collection(*features):
    return json.dumps({"type": "FeatureCollection", "features": features})


FEATURES = [
    feature("Polygon", [square(0, 0, 4), square(1, 1, 1)], name='Côte "d\'Or", Est', area=-1.5),
    feature("Point", [5, 1], name="a well"),
    feature("MultiPolygon", [[square(4, 0, 2)], [square(8, 0, 1)]], name="=1+1", area=None, tags={"a": [1, "\n"]}),
]


class InsideTest(TableCommandTest):
    def setUp(self):
        super().setUp()
        self.write("map.geojson", collection(*FEATURES))

    def column(self, line, given, name="region"):
        return [row[name] for row in csv.DictReader(io.StringIO(self.text(line, given), newline=""))]

    def regions(self, line=INSIDE, given=POINTS):
        return [int(region) for region in self.column(line, given)]

    def test_the_manual_has_every_option(self):
        self.assert_manual_has_options("inside")

    def test_rows_are_kept_as_they_are(self):
        given = 'id,Lat,"Lon",note\r\n007, 0.50 ,5e-1,"a,\r\n""b"""\r\n#2,1,5\r\n'
        expected = 'id,Lat,"Lon",note,region\n007, 0.50 ,5e-1,"a,\r\n""b""",0\n#2,1,5,,2\n'
        self.assertEqual(self.text(INSIDE, given), expected)
        self.assertEqual(self.text(INSIDE, "0.5 0.5\n"), "x y region\n0.5 0.5 0\n")
        self.assertEqual(self.text(INSIDE, "x,y,region\n5,1,a\n"), "x,y,region,region_2\n5,1,a,2\n")
        given = "\ufeffWells;\n\nx;y\n0,5;0,5\n"
        self.assertEqual(self.text(f"{INSIDE} --property area", given), "\ufeffx;y;region;area\n0,5;0,5;0;-1,5\n")
        self.assertIn(";0;-1,5\n", self.text(f"{INSIDE} --property area --decimal comma", "x;y\n3;3\n"))

    def test_properties_stay_text(self):
        for name, first, third in (
            ("name", 'Côte "d\'Or", Est', "'=1+1"),
            ("area", "-1.5", ""),
            ("tags", "", '{"a":[1,"\\u000a"]}'),
        ):
            self.assertEqual(self.column(f"{INSIDE} --property {name}", POINTS, name), [first, "", third, third, ""])
        self.assert_refused(f"{INSIDE} --property Name", POINTS, "the first has name, area")

    def test_columns_are_found_or_chosen(self):
        self.assertEqual(self.regions(given="Latitude (deg),LONGITUDE\n1,5\n"), [2])
        self.assertEqual(self.regions(f"{INSIDE} --columns Länge,Breite", "Breite,Länge\n1,5\n"), [2])
        self.assertEqual(self.regions(f"{INSIDE} --columns 2,1", "Breite,Länge\n1,5\n"), [2])
        self.assertEqual(self.text(f"{INSIDE} --columns 3,2", "a,1,5\n"), "column1,y,x,region\na,1,5,2\n")
        self.assert_refused(INSIDE, "Breite,Länge\n1,5\n", "--columns")
        self.assert_refused(INSIDE, "x,y,lon,lat\n1,2,3,4\n", 'both "x" and "lon"')
        self.assert_refused(INSIDE, "7,1,5\n", "--columns")
        self.assert_refused(f"{INSIDE} --columns x", POINTS, "--columns takes", 2)

    def test_a_row_without_a_point_is_kept_and_reported(self):
        self.assertEqual(self.regions(given="id,x,y\na,5,1\nb,,\nc,NA,1\n"), [2, -1, -1])
        self.assertIn("2, the first on line 3", self.messages)

    def test_no_row_passes_for_a_title_or_a_comment(self):
        self.assertEqual(self.regions(given="NA,NA\n5,1\n"), [-1, 2])
        self.assertEqual(self.regions(given="x,y\n#première\n# a/b!\n5,1\n"), [2])
        for cell in ("#VALUE!", "#¡VALOR!", "#¿NOMBRE?", "#Н/Д"):  # noqa: RUF001
            self.assert_refused(INSIDE, f"x,y\n5,1\n{cell},1\n", f'"{cell}", not a number')

    def test_geojson_in_every_form(self):
        text = collection(*FEATURES)
        lines = [json.dumps(one, sort_keys=True) + "\n" for one in FEATURES]
        nested = {"type": "GeometryCollection", "geometries": [FEATURES[1]["geometry"], FEATURES[2]["geometry"]]}
        with_heights = [[[*corner, 9] for corner in ring[:0:-1]] for ring in FEATURES[0]["geometry"]["coordinates"]]
        for content in (
            gzip.compress(text.encode()),
            "\ufeff" + json.dumps(json.loads(text), indent=1, sort_keys=True).replace("\n", "\r\n"),
            "".join(lines),
            "".join("\x1e" + line for line in lines),
            json.dumps(FEATURES),
            collection(
                feature("Polygon", with_heights),
                {"type": "Feature", "properties": None, "geometry": None},
                {"type": "Feature", "geometry": nested},
            ),
        ):
            with self.subTest(content):
                self.write("map.json", content)
                self.assertEqual(self.regions("inside map.json -"), REGIONS)
        self.write("points.csv", POINTS)
        self.assertEqual(self.regions("inside - points.csv", json.dumps(FEATURES[2]["geometry"])), [-1, -1, 0, 0, -1])

    def test_the_fill_rule(self):
        self.write("map.geojson", collection(feature("Polygon", [square(0, 0, 4) + square(0, 0, 1)])))
        self.assertEqual(self.regions()[:2], [-1, 0])
        self.assertEqual(self.regions(f"{INSIDE} --fill-rule nonzero")[:2], [0, 0])

    def test_bad_geojson_is_named(self):
        for content, cause in (
            (collection(*FEATURES)[:-9], "map.geojson:1"),
            (collection(feature("Polygon", square(0, 0, 1))), "brackets"),
            (collection(feature("Polygon", [[["0", "0"]]])), "numbers"),
            (collection(feature("Polygon", [square(0, 0, 1e99)])), "larger"),
            (collection(feature("Circle", [])), '"Circle"'),
            (collection(FEATURES[1]), "no polygons"),
            ('{"type": "Topology"}', "TopoJSON"),
            ('{"type": "FeatureCollection"}', "features"),
        ):
            with self.subTest(cause):
                self.write("map.geojson", content)
                self.assert_refused(INSIDE, POINTS, cause)

    def test_a_closed_mesh(self):
        given = "z,y,x\n0.5,0.5,0.5\n1.5,0.5,0.5\n"
        self.assertEqual(self.column("inside cube.obj -", given, "inside"), ["1", "0"])
        (self.folder / "maps.geojson.d").mkdir()
        self.assertEqual(self.column("inside maps.geojson.d/../cube.obj -", given, "inside"), ["1", "0"])
        self.assert_refused("inside cube.obj -", POINTS, 'no column is named "z"')
        self.write("open.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        self.assert_refused("inside open.obj -", given, "open.obj: the surface is not closed")

    def test_shapes_of_either_kind_on_standard_input(self):
        self.write("points.csv", "x,y,z\n0.5,0.5,0.5\n2,0,0\n")
        for mesh in (CUBE, gzip.compress(CUBE.encode())):
            self.assertEqual(self.text("inside - points.csv", mesh), "x,y,z,inside\n0.5,0.5,0.5,1\n2,0,0,0\n")
        self.assert_refused("inside - points.csv", CUBE[:-10], "standard input: the surface is not closed")
        self.assert_refused("inside - points.csv", '{"coordinates": [[1,]]}', "standard input:1: bad JSON")

    def test_a_property_goes_on_after_a_nul(self):
        self.write("map.geojson", json.dumps(feature("Polygon", [square(0, 0, 1)], name="a\0b", size=float("inf"))))
        self.assertEqual(self.text(f"{INSIDE} --property name", "0.5,0.5"), "x,y,region,name\n0.5,0.5,0,a\ufffdb\n")

    def test_gzipped_tables(self):
        points = np.random.default_rng(1).uniform(-1, 3, (400_000, 2))  # more than one buffer, even when packed
        np.save(self.folder / "points.npy", points)
        expected = self.run_line("inside map.geojson points.npy --format npy")
        text = "".join(f"{x},{y}\n" for x, y in points.tolist()).encode()
        for plain in (text, (self.folder / "points.npy").read_bytes()):
            packed = gzip.compress(plain[:1001], 1) + gzip.compress(plain[1001:], 1)
            self.write("points.gz", packed + bytes(9))
            self.assertEqual(self.run_line("inside map.geojson points.gz --format npy"), expected)
            self.assert_refused(INSIDE, packed[:-1], "the gzip data is cut short")
            self.assert_refused(INSIDE, packed[:-8] + bytes(8), "the gzip data is damaged")
        self.assert_refused(INSIDE, gzip.compress(b"x,y\n") + gzip.compress(b" " * 2**20 + b"\n") * 130, "100 times")
        self.assertEqual(self.run_line(INSIDE, gzip.compress(b"1,1\n" * 2**18) * 130, status=1), b"")  # before any row
        self.assertIn("100 times", self.messages)

    def test_npy(self):
        np.save(self.folder / "points.npy", np.array([[0.1, 0.5], [5, 1]], np.float32))
        self.assertEqual(self.text("inside map.geojson points.npy"), "x,y,region\n0.1,0.5,0\n5,1,2\n")
        self.run_line(f"{INSIDE} -o regions.npy", POINTS)
        self.assertEqual(np.load(self.folder / "regions.npy").tolist(), REGIONS)

    def peak_kilobytes(self, rows):
        """While the command waits for the end of its input."""
        line = [POLYVIS, *INSIDE.split(), "--threads", "1", "-o", os.devnull]
        with subprocess.Popen(line, cwd=self.folder, stdin=subprocess.PIPE) as process:
            process.stdin.write(b"x,y\n" + b"0.123456789,0.123456789\n" * rows)
            peak = int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        self.assertEqual(process.returncode, 0)
        return peak

    def test_memory_does_not_grow_with_the_rows(self):
        self.assertLess(self.peak_kilobytes(10_000_000), self.peak_kilobytes(2_500_000) + 8000)


if __name__ == "__main__":
    unittest.main()
