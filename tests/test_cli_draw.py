"""polyvis draw, and its files as an XML parser, rsvg-convert, poppler and qpdf see them."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
POLYVIS = str(Path(os.environ.get("POLYVIS_COMMAND", ROOT / "build/polyvis")).resolve())
SVG = "{http://www.w3.org/2000/svg}"
SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n"
FRONT = "--eye 0,0,9 --target 0,0,0 --ortho 4"
VIEWERS = ("rsvg-convert", "pdftoppm", "qpdf")
needs_viewers = unittest.skipUnless(all(map(shutil.which, VIEWERS)), f"needs {', '.join(VIEWERS)}")


class DrawTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "m.obj").write_text(SQUARE)

    def tool(self, *words, status=0):
        done = subprocess.run(words, cwd=self.folder, capture_output=True, check=False, timeout=60)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr.decode() if status else done.stdout

    def draw(self, line, status=0):
        return self.tool(POLYVIS, "draw", "m.obj", *line.split(), status=status)

    def layers(self, line):
        return {
            group.get("id"): group for group in ElementTree.fromstring(self.draw(f"-o - {line}")).findall(f"{SVG}g")
        }

    def pixels(self, name):
        """Red, green and blue of a figure 96 pixels square, as a viewer shows it."""
        if name.endswith(".svg"):
            self.tool("rsvg-convert", "-f", "pdf", "-o", "shown.pdf", name)
            name = "shown.pdf"
        data = self.tool("pdftoppm", "-scale-to", "96", name)[-96 * 96 * 3 :]
        return lambda x, y: tuple(data[3 * (96 * y + x) :][:3])

    def test_styles_pick_layers(self):
        self.assertEqual(list(self.layers("")), ["faces", "boundary"])
        self.assertEqual(list(self.layers("--style lines")), ["boundary"])
        self.assertEqual(list(self.layers("--style shaded --order bsp")), ["faces"])
        self.assertEqual(list(self.layers("--eye 0,0,9 --target 0,0,10")), [])

    def test_own_lines_and_points(self):
        (self.folder / "l.csv").write_text("x,y,z\n-1.5,0,-1\n1.5,0,-1\nnan,nan,nan\n0,0.5,1\n0.5,0.5,1\n")
        (self.folder / "p.csv").write_text("0,0,1\n0,0.5,-1\n1.5,0,-1\n")
        layers = self.layers(f"{FRONT} --size 96x96 --lines l.csv --points p.csv --hidden dashed")
        self.assertEqual(layers["lines"][0].get("d").count("m"), 3)
        self.assertEqual(layers["hidden-lines"][0].get("d").count("m"), 1)
        self.assertIn("stroke-dasharray", layers["hidden-lines"].attrib)
        self.assertEqual(len(layers["points"]), 2)
        self.assertIn("input file", self.draw("-o p.csv --format svg --points p.csv", status=2))

    def test_pages(self):
        for page, size in (("a4", "210mm 297mm"), ("letter", "215.9mm 279.4mm"), ("100x50.5mm", "100mm 50.5mm")):
            root = ElementTree.fromstring(self.draw(f"-o - --page {page}"))
            self.assertEqual(f"{root.get('width')} {root.get('height')}", size)
        self.assertRegex(self.draw("-o - --format pdf --page a4"), rb"MediaBox \[0 0 595\.27\d* 841\.88")

    def test_bad_usage_writes_nothing(self):
        for line, cause in (
            ("", "nothing to write"),
            ("-o a.png", r"\.svg or \.pdf"),
            ("-o a.svg --page a4 --size 9x9", "keep one"),
            ("-o a.svg --page 10x10", "297x210mm"),
            ("-o a.svg --crease -1", "0 to 180"),
        ):
            self.assertRegex(self.draw(line, status=2), cause)
        self.assertIn("more than 1 fragments", self.draw("-o a.svg --max-fragments 1", status=1))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["m.obj"])

    def test_the_manual_has_every_option(self):
        manual = (ROOT / "docs/drawings.md").read_text()
        own = self.tool(POLYVIS, "draw", "--help").decode().split("\nCamera")[0]
        for option in re.findall(r"--[a-z-]+", own):
            self.assertIn(option, manual)

    @needs_viewers
    def test_names_stay_text(self):
        name = '</title><script>&amp;"]]>)>>EMC\\é\U0001f600'
        (self.folder / "m.obj").write_bytes(b"o " + name.encode() + b"\x01\xff\n" + SQUARE.encode())
        shown = name + "\ufffd\ufffd"
        titles = [title.text for title in self.layers("")["faces"].iter(f"{SVG}title")]
        self.assertEqual(titles, [shown])
        self.draw("-o a.pdf")
        self.tool("qpdf", "--check", "a.pdf")
        plain = self.tool("qpdf", "--stream-data=uncompress", "a.pdf", "-")
        self.assertIn(shown.encode("utf-16-be").hex().upper().encode(), plain)

    @needs_viewers
    def test_neighbours_show_no_seam(self):
        (self.folder / "m.obj").write_text(SQUARE.replace("f 1 2 3 4", "o a\nf 1 2 3\no b\nf 1 3 4"))
        for name in ("a.svg", "a.pdf"):
            self.draw(f"-o {name} {FRONT} --size 96x96 --style shaded --background black")
            at = self.pixels(name)
            reds = [at(x, 48)[0] for x in range(30, 66)]
            self.assertLessEqual(max(reds) - min(reds), 3)
            self.assertGreater(min(reds), 100)

    @needs_viewers
    def test_panes_of_glass_show_no_seam(self):
        (self.folder / "m.mtl").write_text("newmtl glass\nKd 1 0 0\nd 0.8\n")
        panes = SQUARE.replace("f 1 2 3 4", "usemtl glass\nf 1 2 3\nf 1 3 4")
        (self.folder / "m.obj").write_text(f"mtllib m.mtl\n{panes}")
        self.draw(f"-o a.svg {FRONT} --size 96x96 --style shaded")
        self.tool("rsvg-convert", "-o", "a.png", "a.svg")
        with Image.open(self.folder / "a.png") as shown:
            least, most = shown.getchannel("A").crop((30, 30, 66, 66)).getextrema()
        self.assertLessEqual(most - least, 3)
        self.assertTrue(100 < least < 255)

    @needs_viewers
    def test_crossing_glass_is_in_order_on_both_sides(self):
        (self.folder / "m.mtl").write_text("newmtl r\nKd 1 0 0\nd 0.8\nnewmtl b\nKd 0 0 1\nd 0.8\n")
        corners = "".join(
            f"v {x} {y} {x * tilt}\n" for tilt in (0.2, -0.2) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))
        )
        (self.folder / "m.obj").write_text(f"mtllib m.mtl\n{corners}usemtl r\nf 1 2 3 4\nusemtl b\nf 5 6 7 8\n")
        for name in ("a.svg", "a.pdf"):
            self.draw(f"-o {name} {FRONT} --size 96x96 --style shaded")
            at = self.pixels(name)
            self.assertGreater(at(60, 45)[0], at(60, 45)[2] + 50)
            self.assertGreater(at(36, 45)[2], at(36, 45)[0] + 50)


if __name__ == "__main__":
    unittest.main()
