"""The polyvis command, run as a user runs it. POLYVIS_COMMAND names the program."""

import ast
import contextlib
import json
import math
import os
import pty
import re
import signal
import struct
import subprocess
import tempfile
import time
import unittest
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
POLYVIS = str(Path(os.environ.get("POLYVIS_COMMAND", ROOT / "build/polyvis")).resolve())
SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n"
SMALL = "render square.obj --size 16x12"
ENDLESS = "render square.obj --size 20000x500000 --samples 16 --threads 2"


def first_pixel(png):
    """No PNG filter changes the top left pixel."""
    data, at = b"", 8
    while at < len(png):
        size, kind = struct.unpack_from(">I4s", png, at)
        data += png[at + 8 : at + 8 + size] if kind == b"IDAT" else b""
        at += size + 12
    return tuple(zlib.decompress(data)[1 : 5 if png[25] == 6 else 4])


def read_npy(data):
    start = 10 + struct.unpack_from("<H", data, 8)[0]
    header = ast.literal_eval(data[10:start].decode())
    return memoryview(data[start:]).cast(header["descr"][1], header["shape"])


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "square.obj").write_text(SQUARE)

    def start(self, line, *words, **streams):
        def hear_ctrl_c():  # a shell's background jobs ignore it
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        process = subprocess.Popen([POLYVIS, *line.split(), *words], cwd=self.folder, preexec_fn=hear_ctrl_c, **streams)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def run_line(self, line, *words, status=0, given=b"", **streams):
        process = self.start(line, *words, **streams)
        output, messages = process.communicate(given, timeout=60)
        self.assertEqual(process.returncode, status, (line, messages))
        return output, messages.decode(errors="replace")

    def assert_fails(self, line, status, cause):
        before = self.names()
        output, message = self.run_line(line, status=status)
        self.assertRegex(message, r"\Apolyvis: [^\n]+\n\Z")
        self.assertIn(cause, message)
        self.assertEqual((output, self.names()), (b"", before))

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())

    def await_temporary(self):
        deadline = time.monotonic() + 30
        while not any(name.endswith(".tmp") for name in self.names()):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def test_help_and_version(self):
        self.assertRegex(self.run_line("--version")[0], rb"^polyvis \d+\.\d+\.\d+\n$")
        self.assertIn(b"render", self.run_line("--help")[0])
        self.assertIn("Usage", self.run_line("", status=2)[1])
        self.assertEqual(self.run_line("help render"), self.run_line("render -h"))

    def test_the_manual_has_every_option(self):
        manual = (ROOT / "docs/command-line.md").read_text()
        for command in ("render", "info"):
            for option in re.findall(r"--[a-z-]+", self.run_line(f"{command} --help")[0].decode()):
                self.assertIn(option, manual)

    def test_bad_usage(self):
        self.assert_fails("rendr square.obj", 2, "did you mean render?")
        self.assert_fails("render -o a.png", 2, "SCENE is missing")
        self.assert_fails("render square.obj", 2, "-o IMAGE.png")
        for options, cause in {
            "b.png": "one argument too many",
            "--sampels 4": "did you mean --samples?",
            "--normal n.npy": "did you mean --normals?",
            "-size 4x4": "did you mean --size?",
            "--zebra": "see polyvis render --help",
            "--size": "--size needs a value",
            "--depth --quiet": "--depth needs a value",
            "--quiet=1": "takes no value",
            "--size 0x4": "WIDTHxHEIGHT",
            "--size 4x99999999999": "WIDTHxHEIGHT",
            "--samples 5": "square",
            "--samples 0": "1 or more",
            "--threads -1": "--threads takes",
            "--eye 1,2": "X,Y,Z",
            "--eye 1,2,nan": "X,Y,Z",
            "--up 0,0,0": "--up takes",
            "--fov 180": "below 180",
            "--ortho -1": "above 0",
            "--ortho --fov 30": "has no fov",
            "--view side": "iso, front",
            "--cutoff 2": "from 0 to 1",
            "--background 0.5,2,0": "--background takes",
            "--fill-rule odd": "evenodd or nonzero",
            "--faces f.png": "must end in .npy",
            "--depth ./a.png": "two outputs",
            "--stats ./square.obj": "is the input",
        }.items():
            self.assert_fails(f"{SMALL} -o a.png {options}", 2, cause)
        self.assertEqual((self.folder / "square.obj").read_text(), SQUARE)

    def test_bad_input_and_failed_writes(self):
        (self.folder / "bad.obj").write_text(SQUARE + "f 1 2 9\n")
        self.assert_fails("render bad.obj -o a.png", 1, "bad.obj:6")
        self.assert_fails("info absent.obj", 1, "absent.obj")
        self.assert_fails(f"{ENDLESS} -o absent/a.png", 1, "no folder absent/")
        self.assert_fails(f"{ENDLESS} -o a.png --depth /dev/full", 1, "No space left")
        with Path("/dev/full").open("wb") as full:
            self.assertIn("No space left", self.run_line("info square.obj", status=1, stdout=full)[1])

    def test_info(self):
        info = json.loads(self.run_line("info - --json", given=SQUARE.encode())[0])
        expected = {"faces": 1, "vertices": 4, "area": 4, "bounds": [[-1, -1, 0], [1, 1, 0]], "closed": False}
        self.assertEqual({key: info[key] for key in expected}, expected)
        self.assertRegex(self.run_line("info -- square.obj")[0], rb"(?m)^area +4$")

    def test_warnings_stay_text(self):
        name = 'é"\\\t'.encode() + b"\xff.obj"
        (self.folder / os.fsdecode(name)).write_text("mtllib absent.mtl\nusemtl red\n" + SQUARE)
        output, messages = self.run_line("info --json", name)
        self.assertIn('é"\\\t\ufffd.obj', json.loads(output)["warnings"][0])
        self.assertIn("polyvis: warning: ", messages)
        self.assertEqual(self.run_line("info --quiet", name)[1], "")

    def test_backgrounds(self):
        for color, pixel in {
            "#1a2B3c": (26, 43, 60),
            "#f80": (255, 136, 0),
            "0,0.2,1": (0, 51, 255),
            "10,128,0": (10, 128, 0),
            "Grey": (128, 128, 128),
        }.items():
            self.assertEqual(first_pixel(self.run_line(f"{SMALL} --ortho 10 -o - --background={color}")[0]), pixel)
        self.assertEqual(first_pixel(self.run_line(f"{SMALL} --ortho 10 -o - --background transparent")[0])[3], 0)

    def test_camera_and_maps(self):
        camera = "--eye -0.5,0,3 --target=-0.5,0,0 --up y --ortho 6"
        self.run_line(f"{SMALL} {camera} --depth d.npy --faces f.npy --normals n.npy --stats s.json --method ray")
        depth, face, normal = (read_npy((self.folder / f"{name}.npy").read_bytes()) for name in "dfn")
        self.assertEqual(face.tolist()[6], [-1] * 7 + [0] * 4 + [-1] * 5)
        self.assertEqual((depth[6, 8], depth[0, 0], normal.tolist()[6][8]), (3, math.inf, [0, 0, 1]))
        stats = json.loads((self.folder / "s.json").read_text())
        self.assertEqual((stats["eye_rays"], stats["eye_hits"]), (192, 16))
        self.assertEqual(list(stats["seconds"]), ["load", "build", "render", "write"])

    def test_an_optional_value_leaves_the_scene_alone(self):
        self.run_line("render --ortho square.obj --view -30,20 --size=8x8 -o a.png")
        self.assertEqual(self.names(), ["a.png", "square.obj"])

    def test_pipes_and_descriptors_are_written_in_place(self):
        picture = self.run_line(f"{SMALL} -o -")[0]
        os.mkfifo(self.folder / "pipe")
        writer = self.start(f"{SMALL} -o pipe")
        self.assertEqual((self.folder / "pipe").read_bytes(), picture)
        self.assertEqual(writer.wait(), 0)
        log = self.folder / "log"
        log.write_bytes(b"before")
        with log.open("ab") as stream:
            self.run_line(f"{SMALL} -o /dev/stdout", stdout=stream)
        self.assertEqual(log.read_bytes(), b"before" + picture)

    def test_a_pipe_that_does_not_block_gets_everything(self):
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        process = self.start("render square.obj --size 500x500 --depth -", stdout=writer)
        os.close(writer)
        time.sleep(0.1)
        with os.fdopen(reader, "rb") as stream:
            self.assertEqual(read_npy(stream.read()).shape, (500, 500))
        self.assertEqual(process.wait(), 0)

    def test_signals_leave_no_trace(self):
        (self.folder / "a.png").write_text("old")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            process = self.start(f"{ENDLESS} -o a.png --stats s.json")
            self.await_temporary()
            process.send_signal(number)
            self.assertEqual(process.wait(30), -number)
            self.assertEqual(self.names(), ["a.png", "square.obj"])
        self.assertEqual((self.folder / "a.png").read_text(), "old")

    def test_a_stalled_or_closed_pipe_leaves_no_trace(self):
        for status in (-signal.SIGTERM, 1):
            process = self.start("render square.obj --size 2000x2000 --samples 1 -o a.png --depth -")
            process.stdout.read(1000)
            time.sleep(0.1)
            process.stdout.close() if status == 1 else process.terminate()
            self.assertEqual(process.wait(30), status)
            self.assertEqual(self.names(), ["square.obj"])

    def test_a_terminal_gets_a_bar_and_no_picture(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        for option in ("-o", "--objects"):
            self.assertIn("terminal", self.run_line(f"{SMALL} {option} -", status=2, stdout=terminal)[1])
        process = self.start(f"{ENDLESS} -o /dev/null", stderr=terminal)
        os.close(terminal)
        shown = os.read(screen, 1000)
        process.terminate()
        with contextlib.suppress(OSError):
            while more := os.read(screen, 1000):
                shown += more
        self.assertRegex(shown, rb"\A\r\[[#.]+\] +\d+%.*\r\x1b\[K\Z")


if __name__ == "__main__":
    unittest.main()
