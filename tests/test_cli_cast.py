"""polyvis cast, and tables as people save them. NumPy writes and reads the NPY files."""

import io
import signal
import subprocess
import time
import unittest

import numpy as np
from table_command import POLYVIS, TableCommandTest

CAST = "cast cube.obj -"
HEADER = "ox,oy,oz,dx,dy,dz\n"
ROWS = "0.25,0.5,3,0,0,-1\n-1500.5,0.125,0.5,2,0,0\n5,5,5,0,0,1\n"
HITS = "face,t,x,y,z,nx,ny,nz\n1,2,0.25,0.5,1,0,0,1\n4,750.25,0,0.125,0.5,-1,0,0\n-1,inf,nan,nan,nan,nan,nan,nan\n"


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def continental(text, delimiter=";"):
    return text.replace(",", delimiter).replace(".", ",")


def quoted(text):
    return "".join('"' + line.replace(";", '","') + '"\n' for line in text.splitlines())


def rays_from_above(count):
    rays = np.zeros((count, 6))
    rays[:, :3] = np.random.default_rng(1).uniform((-0.2, -0.2, 2), (1.2, 1.2, 3), (count, 3))
    rays[:, 5] = -1
    return rays


class CastTest(TableCommandTest):
    def array(self, line, given=b""):
        return np.load(io.BytesIO(self.run_line(line + " --format npy", given)))

    def test_the_manual_has_every_option(self):
        self.assert_manual_has_options("cast")

    def test_each_query(self):
        self.assertEqual(self.text(CAST, ROWS).replace("-0,", "0,").replace("-0\n", "0\n"), HITS)
        self.assertEqual(self.text(f"{CAST} --query any", ROWS), "hit\n1\n1\n0\n")
        self.assertEqual(self.text(f"{CAST} --query count", ROWS), "count\n2\n2\n0\n")
        self.assertEqual(self.text(f"{CAST} --query count --cull-back --accel none", ROWS), "count\n1\n1\n0\n")
        listed = self.array(f"{CAST} --query all", ROWS)
        self.assertEqual(listed[:, :3].tolist(), [[0, 1, 2], [0, 0, 3], [1, 4, 750.25], [1, 5, 750.75]])
        self.assertEqual(self.text(CAST, HEADER), "face,t,x,y,z,nx,ny,nz\n")

    def test_limits_and_ignored_faces(self):
        self.assertEqual(self.array(CAST, "0.5 0.5 3 0 0 -1 2.5 inf\n0.5 0.5 3 0 0 -1 0 1\n")[:, 0].tolist(), [0, -1])
        given = "ignore,id,tmax," + HEADER + "1,a,,0.5,0.5,3,0,0,-1\n,b,9,0.5,0.5,3,0,0,-1\n"
        self.assertEqual(self.array(CAST, given)[:, 0].tolist(), [0, 1])
        self.assert_refused(CAST, given.replace("1,a", "1.5,a"), ":2: ignore is 1.5")

    def test_barycentric(self):
        self.write("one.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        header, row = self.text("cast one.obj - --barycentric", "0.125,0.25,1,0,0,-1").split()
        self.assertEqual((header[-9:], row.split(",")[8:]), (",b0,b1,b2", ["0.625", "0.125", "0.25"]))

    def test_tables_as_people_save_them(self):
        table = HEADER + ROWS
        expected = self.text(CAST, table)
        for given in (
            ROWS,
            ROWS.rstrip(),
            "\ufeff" + table.replace("\n", "\r\n"),
            table.replace("\n", "\r"),
            table.replace(",", "\t"),
            ROWS.replace(",", " \t "),
            table.replace(",", " , "),
            "# " + table.replace(",", " ") + "# the end\n",
            continental(table),
            continental(ROWS),
            continental(ROWS, " "),
            "sep=;\n" + continental(table).replace("1500", "1.500"),
            continental(table, "\t").replace("-1500", "\u22121\u00a0500"),
            quoted(continental(table)),
            table.replace("-1500.5", '"-1,500.5"'),
            "Rays of 12 May 2024,,,,,\n,,,,,\n" + table.replace("\n", "\n\n,,,,,\n"),
            "Scan 7\n" + ROWS,
            "Scan 7, 2024\n" + ROWS,
            "0,1,2,3,4,5\n" + "".join(str([*map(float, row.split(","))])[1:-1] + "\n" for row in ROWS.splitlines()),
            ",0,1,2,3,4,5\n" + "".join(f"{i},{line}\n" for i, line in enumerate(ROWS.splitlines())),
            '"",V1,V2,V3,V4,V5,V6\n' + "".join(f'"{i}",{line}\n' for i, line in enumerate(ROWS.splitlines())),
            "x,y,z,u,v,w,near,far\n" + ROWS.replace("\n", ",0,1.#INF00\n"),
            table.replace("\n", ",\n"),
            "".join(f",{line}\n" for line in ROWS.splitlines()),
            "Origin X (m),Origin Y (m),Origin Z (m),DX,DY,DZ\n" + ROWS,
            "x,y,z,u,v,w\n" + ROWS,
            "id,x,y,z,dx,dy,dz\n" + "".join(f"7,{line}\n" for line in ROWS.splitlines()),
            "x,y,z," + HEADER + "".join(f"7,8,9,{line}\n" for line in ROWS.splitlines()),
            "note," + HEADER + "".join(f'"two\nlines, ""quoted""",{line}\n' for line in ROWS.splitlines()),
            "".join(",".join(line.split(",")[::-1]) + "\n" for line in table.splitlines()),
        ):
            with self.subTest(given):
                self.assertEqual(self.text(CAST, given), expected)

    def test_a_ray_of_small_whole_numbers_is_no_header(self):
        self.assertEqual(len(self.array(CAST, "0,1,2,3,4,5\n" + ROWS)), 4)

    def test_faults_are_named(self):
        for given, cause in (
            ("", "empty"),
            ("1,2,x,4,5,6\n" + ROWS, ':1: oz, in column 3, is "x"'),
            (HEADER + ROWS + "1,2,,4,5,6\n", ":5: oz, in column 3, has no value"),
            ("#DIV/0!,2,3,4,5,6\n" + ROWS, ':1: ox, in column 1, is "#DIV/0!"'),
            (HEADER + "1,2,3\n", ":2: the row has 3 cells"),
            (HEADER + "0,5,0,5,3,0,0,-1\n", "decimal comma"),
            ("1,2,3,4,5,6,7\n", "--columns"),
            ("u,v,w,x,y,z\n" + ROWS, 'no column is named "dx"'),
            ("d0,d1,d2,s0,s1,s2\n" + ROWS, 'no column is named "ox"'),
            ("from_x,from_y,from_z,to_x,to_y,to_z\n" + ROWS, 'no column is named "ox"'),
            ("#REF!,#REF!,#REF!,#REF!,#REF!,#REF!\n" + ROWS, ':1: ox, in column 1, is "#REF!"'),
            ("01.Mai;02.Mai;03.Mai;04.Mai;0;1\n" + continental(ROWS), ':1: ox, in column 1, is "01.Mai"'),
            ("x0,y0,z0,x1,y1,z1\n" + ROWS, 'no column is named "ox"'),
            ("start x,start y,start z,end x,end y,end z\n" + ROWS, 'no column is named "ox"'),
            ("id,x,y,z,u,v\n" + ROWS, 'no column is named "dx"'),
            ("x,y,z,u,v,w,weight,id\n" + ROWS.replace("\n", ",1,2\n"), 'no column is named "dx"'),
            (npy(np.zeros((3, 6))) * 2, "several arrays"),
            (npy(np.zeros((3, 6), order="F")) * 2, "several arrays"),
            ("ox," + HEADER + "1," + ROWS, "both"),
            (HEADER + '1,2,"3,4,5,6\n', ":2: a quote"),
            ("1,500\t0\t0\t1\t0\t0\n", "decimals or thousands"),
            ("1.500;0,5;0;1;0;0\n", "decimals or thousands"),
            (ROWS.encode("utf-16"), "UTF-16"),
            (HEADER + "1" * (5 << 20), "limit of 4 MiB"),
            (npy(np.zeros((3, 5))), "5 columns"),
            (npy(np.zeros((3, 6), complex)), "floats or integers"),
            (npy(np.zeros((3, 6)))[:-1], "cut short"),
            (npy(np.zeros((3, 6), order="F"))[:-1], "cut short"),
        ):
            with self.subTest(cause):
                self.assert_refused(CAST, given, cause)
        self.write("two.npy", npy(np.zeros((3, 6), order="F")) * 2)
        self.assert_refused("cast cube.obj two.npy", "", "several arrays")
        self.assert_refused("cast cube.obj", "", "RAYS is missing", 2)
        self.assert_refused(f"{CAST} --view top", ROWS, "not both", 2)

    def test_options_settle_what_is_ambiguous(self):
        given = "7\t-1,500\t0\t0\t1\t0\t0\n".replace("\t0\t0\t1", "\t5e-1\t5e-1\t1")
        for mark, t in (("point", 1500), ("comma", 1.5)):
            self.assertEqual(self.array(f"{CAST} --columns 2,3,4,5,6,7 --decimal {mark}", given)[0, 1], t)

    def test_every_kind_of_npy(self):
        rays = np.array([[0, 0, 3, 1, 1, -4], [-3, 0, 0, 8, 1, 1], [9, 9, 9, 0, 0, 1]] * 4)
        expected = self.array(CAST, "\n".join(" ".join(map(str, ray)) for ray in rays))
        for kind in ("<f8", ">f8", "<f4", ">f4", "<f2", "i1", ">i2", "<i4", ">i8"):
            for array in (rays, np.asfortranarray(rays), np.asfortranarray(rays.reshape(3, 4, 6)), rays[0]):
                for version in ((1, 0), (2, 0), (3, 0)) if kind == "<f8" else (None,):
                    self.write("rays.npy", npy(array.astype(kind), version))
                    hits = self.array("cast cube.obj rays.npy")
                    self.assertEqual(hits.dtype, np.float32 if kind[1:] in ("f4", "f2") else np.float64)
                    self.assertEqual(hits.shape, (*array.shape[:-1], 8))
                    np.testing.assert_allclose(hits.reshape(-1, 8), expected[: array.size // 6], atol=1e-6)

    def test_many_batches_in_every_format(self):
        rays = rays_from_above(100_000)
        self.write("rays.csv", "".join(",".join(map(repr, ray)) + "\r\n" for ray in rays.tolist()))
        self.write("rays.npy", npy(np.asfortranarray(rays)))
        self.run_line("cast cube.obj rays.csv -o hits.npy --threads 3")
        hits = np.load(self.folder / "hits.npy")
        inside = ((rays[:, :2] > 0) & (rays[:, :2] < 1)).all(axis=1)
        np.testing.assert_array_equal(hits[:, 0], np.where(inside, 1, -1))
        np.testing.assert_allclose(hits[inside, 1], rays[inside, 2] - 1, rtol=1e-14)
        as_text = np.loadtxt(io.BytesIO(self.run_line(CAST, npy(rays))), delimiter=",", skiprows=1)
        np.testing.assert_array_equal(as_text, hits)
        np.testing.assert_array_equal(self.array("cast cube.obj rays.npy --threads 1"), hits)
        listed = self.array("cast cube.obj rays.npy --query all")
        np.testing.assert_array_equal(listed[:, 0], np.repeat(np.flatnonzero(inside), 2))
        np.testing.assert_array_equal(self.array("cast cube.obj rays.csv --query any"), inside)

    def test_a_camera_sees_the_faces_of_its_picture(self):
        camera = "cube.obj --size 300x250 --view 30,20"
        self.run_line(f"render {camera} --faces faces.npy")
        faces = np.load(self.folder / "faces.npy")
        np.testing.assert_array_equal(self.array(f"cast {camera}")[..., 0], faces)
        np.testing.assert_array_equal(self.array(f"cast {camera} --query count"), 2 * (faces >= 0))

    def test_a_signal_ends_a_wait_for_input_and_leaves_nothing(self):
        line = [POLYVIS, *CAST.split(), "-o", "hits.csv"]
        with subprocess.Popen(line, cwd=self.folder, stdin=subprocess.PIPE) as process:
            deadline = time.monotonic() + 30
            while not list(self.folder.glob("*.tmp")):
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.005)
            process.terminate()
            self.assertEqual(process.wait(30), -signal.SIGTERM)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["cube.obj"])


if __name__ == "__main__":
    unittest.main()
