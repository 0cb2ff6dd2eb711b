"""Methods, regions, turntables, depth scales and lists of `polyvis render`. POLYVIS_COMMAND names the program."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from test_cli import POLYVIS, ROOT, SQUARE, first_pixel, read_npy

# The square fills columns 6 to 9 of rows 4 to 7, at a depth of 3.
FRONT = "square.obj --size 16x12 --eye 0,0,3 --target 0,0,0 --ortho 6"


class RenderTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "square.obj").write_text(SQUARE)

    def render(self, line, *words, status=0):
        before = set(self.folder.iterdir())
        command = [POLYVIS, "render", *line.split(), *words]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        if status:
            self.assertEqual(set(self.folder.iterdir()), before)
        return done.stderr

    def read(self, name):
        return (self.folder / name).read_bytes()

    def test_spans_and_visible_faces(self):
        self.render(f"{FRONT} --spans s.csv --visible-faces v.csv")
        self.assertEqual(self.read("s.csv"), b"y,x0,x1,face\n4,6,10,0\n5,6,10,0\n6,6,10,0\n7,6,10,0\n")
        self.assertEqual(self.read("v.csv"), b"face,pixels\n0,16\n")
        self.assertIn("must end in .csv", self.render(f"{FRONT} --spans s.png", status=2))

    def test_region(self):
        for method in ("scanline", "ray"):
            self.render(f"{FRONT} --method {method} --region 8,7,3,2 --faces f.npy -o a.png")
            self.assertEqual(read_npy(self.read("f.npy")).tolist(), [[0, 0, -1], [-1, -1, -1]])
            self.assertEqual(self.read("a.png")[16:24], bytes([0, 0, 0, 3, 0, 0, 0, 2]))
        self.assertIn("within the 16x12 picture", self.render(f"{FRONT} --region 8,7,9,2 -o b.png", status=2))
        for region in ("0,0,0,0", "1,2,3", "-1,0,2,2", "0.5,0,2,2", "0,0,1e12,1"):
            self.assertIn("X,Y,WIDTH,HEIGHT", self.render(f"{FRONT} --region={region} -o b.png", status=2))

    def test_depth_scale(self):
        self.render(f"{FRONT} --region 6,4,2,2 --depth d.png --depth-scale 1000")
        self.assertEqual(first_pixel(self.read("d.png"))[:2], divmod(3000, 256))
        self.assertIn(b"depth_scale\x001000", self.read("d.png"))
        self.assertIn("does not fit", self.render(f"{FRONT} --depth e.png --depth-scale 30000 -o e2.png", status=1))
        self.assertIn(".png", self.render(f"{FRONT} --depth e.npy --depth-scale 1000", status=2))
        self.assertIn("above 0", self.render(f"{FRONT} --depth e.png --depth-scale 0", status=2))

    def test_turntable(self):
        # Off the axis, the square's far edge is 4 to 8 away, and the frames alone would take different scales.
        view = "square.obj --size 16x12 --eye 1,0,5 --target 1,0,0"
        self.render(f"{view} --turntable 4 -o a.png --depth d.png --stats s.json")
        self.assertEqual({json.loads(self.read(f"s_00{i}.json"))["depth_scale"] for i in range(4)}, {5000})
        self.render(f"{view} -o first.png --stats s.json --depth d.png")
        self.assertEqual(json.loads(self.read("s.json"))["depth_scale"], 10000)
        self.assertEqual(self.read("a_000.png"), self.read("first.png"))
        self.assertNotEqual(self.read("a_000.png"), self.read("a_002.png"))
        self.assertIn("a name with an ending", self.render(f"{view} --turntable 4 -o -", status=2))

    def test_the_scan_line_says_what_it_leaves_out(self):
        demo = str(ROOT / "examples/demo.nff")
        self.assertRegex(self.render("--size 16x12 -o a.png --method scanline", demo), "(?s)shadows.*mirrors.*glass")
        self.assertEqual(self.render("--size 16x12 -o a.png --method scanline --no-shadows --max-depth 1", demo), "")
        self.assertIn("only rays cast shadows", self.render(f"{FRONT} -o b.png --method scanline --shadows", status=2))

    def test_memory_does_not_grow_with_the_height(self):
        def peak_kilobytes(size):
            words = f"render square.obj --size {size} --samples 1 --threads 2 -o {os.devnull}".split()
            with subprocess.Popen([POLYVIS, *words], cwd=self.folder) as process:
                _, status, usage = os.wait4(process.pid, 0)
            self.assertEqual(status, 0)
            return usage.ru_maxrss

        self.assertLess(peak_kilobytes("1000x50000"), peak_kilobytes("1000x1000") + 20000)


if __name__ == "__main__":
    unittest.main()
