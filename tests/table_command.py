"""What the tests of the commands that read tables share. POLYVIS_COMMAND names the program."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
POLYVIS = str(Path(os.environ.get("POLYVIS_COMMAND", ROOT / "build/polyvis")).resolve())
CORNERS = "".join(f"v {x} {y} {z}\n" for z in (0, 1) for y in (0, 1) for x in (0, 1))
CUBE = CORNERS + "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n"


class TableCommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.write("cube.obj", CUBE)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def run_line(self, line, given=b"", status=0):
        given = given.encode() if isinstance(given, str) else given
        done = subprocess.run(
            [POLYVIS, *line.split()], cwd=self.folder, input=given, capture_output=True, timeout=120, check=False
        )
        self.messages = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, status, (line, given[:200], self.messages))
        return done.stdout

    def text(self, line, given=b""):
        return self.run_line(line, given).decode()

    def assert_refused(self, line, given, cause, status=1):
        """One message, and an earlier output is left as it was."""
        self.write("out.csv", "earlier")
        before = sorted(self.folder.iterdir())
        self.run_line(line + " -o out.csv", given, status)
        self.assertRegex(self.messages, r"\Apolyvis: [^\n]+\n\Z")
        self.assertIn(cause, self.messages)
        self.assertEqual((sorted(self.folder.iterdir()), (self.folder / "out.csv").read_text()), (before, "earlier"))

    def assert_manual_has_options(self, command):
        manuals = "".join((ROOT / "docs" / page).read_text() for page in ("tables.md", "command-line.md"))
        for word in self.text(f"{command} --help").split():
            if word.startswith("--"):
                self.assertTrue(word in manuals, word)
