"""Runs every command and snippet of README.md and docs/, as a user would, in a copy of the checkout.

A fenced block is `sh`, `c` or `python`, or `text` if it is not code; any other is an error. An indented block is `sh`.
Inline code is run when it starts with a program, and otherwise the options, functions and paths in it must exist.
The Python that runs this must have the libraries that the snippets import.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

from pages import broken_links_of, snippets_of

ROOT = Path(__file__).resolve().parents[2]

# What stands behind the names that the manual gives its files.
SAMPLES = {
    "tests/fixtures/samples/house.obj": "SCENE model.obj chair.obj house.obj",
    "tests/fixtures/samples/house.mtl": "house.mtl",
    "tests/fixtures/samples/house.ply": "engine.ply surface.ply",
    "tests/fixtures/samples/plots.geojson": "borders.geojson departments.geojson",
    "tests/fixtures/samples/points.csv": "points.csv wells.csv",
    "tests/fixtures/samples/rays.csv": "rays.csv",
    "tests/fixtures/samples/rays.npy": "rays.npy",
    "tests/manual/part.stl": "part.stl",
    "tests/manual/axes.csv": "axes.csv",
}
SET_UP = [
    "make",
    "cmake --install build",
    "pip install .",
    """python -c 'from numpy import *; save("points", eye(3) / 4); save("samples", eye(3))'""",
    "polyvis render model.obj --depth depth.png",
]

# Nothing outside the scratch folder is installed or changed.
SHELL = """
sudo() { "$@"; }
cmake() { DESTDIR=$PWD/installed command cmake "$@"; }
ldconfig() { /sbin/ldconfig -n installed/usr/local/lib; }
apt() { apt-get --simulate "$@"; }
"""

# The only commands that do not run as they are written, and what runs in their place.
SHORTENED = {
    r"make test": "grep -q '^ *make test ' .ci/run",  # the check `tests` runs it
    r"\.ci/run": "test -x .ci/run",  # it is what runs this
    r"(.* -m pytest)": r"\1 tests/python/test_header.py",  # the check `python` runs them all
    r"fuzz/run": "fuzz/run 1 obj csv",  # one fuzzer of each program
    # The smallest cases, without the race against Open3D, whose package alone would take minutes.
    r"make bench( .*)?": "sed -i /open3d/d scripts/packages/bench-pypi.txt; touch bench/open3d.py; "
    "make bench VENV=build/venv ONLY='^(gl2ps|pictures: ray|queries: intersect|polygon: oct).*(knot|spread) 100$'",
    r"(polyvis \w+)": r"\1 --help",
}


class Manual:
    def __init__(self, folder):
        self.folder = folder
        self.done = set()
        self.python_so_far = ""
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("POLYVIS_")}
        self.environment.update(
            PATH=f"{folder}/build/venv/bin:{os.environ['PATH']}",
            PKG_CONFIG_PATH=f"{folder}/installed/usr/local/lib/pkgconfig",
            LD_LIBRARY_PATH=f"{folder}/installed/usr/local/lib",
            MPLBACKEND="agg",
            PIP_DISABLE_PIP_VERSION_CHECK="1",
        )

    def set_up(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        listed = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listed, cwd=ROOT, text=True).split("\0")[:-1]:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, self.folder / name)
        for source, names in SAMPLES.items():
            for name in names.split():
                shutil.copy(ROOT / source, self.folder / name)
        # A venv of its own for what the manual installs, which also sees this Python's libraries.
        venv.create(self.folder / "build/venv", with_pip=True)
        (next(self.folder.glob("build/venv/lib/*/site-packages")) / "outer.pth").write_text(
            sysconfig.get_path("purelib")
        )
        for command in SET_UP:
            self.run_command(command)
        self.commands = re.findall(r"^  ([a-z]+) ", self.shell("polyvis --help"), re.MULTILINE)
        self.help = "".join(self.shell(f"polyvis {command} --help") for command in self.commands)
        self.help += self.shell("pkg-config --help; find bench -type f -exec cat {} +")  # whose options are named too

    def shell(self, script):
        started = time.monotonic()
        output = subprocess.check_output(
            ["bash", "-eo", "pipefail", "-c", SHELL + script],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if time.monotonic() > started + 2:
            print(f"{time.monotonic() - started:4.0f} s  {script}", flush=True)
        return output

    def run_command(self, line):
        command = re.sub(r" +#.*| \[.*\]", "", line).strip()  # without a comment, or a synopsis's optional parts
        for pattern, shorter in SHORTENED.items():
            if match := re.fullmatch(pattern, command):
                command = match.expand(shorter)
                break
        if command not in self.done:
            self.done.add(command)
            self.shell(command)

    def run_sh(self, code):
        for line in code.replace("\\\n", "").splitlines():
            self.run_command(line)

    def run_c(self, code):
        (self.folder / "snippet.inc").write_text(code)
        flags = "-std=c11 -Wall -Werror -Wno-unused-variable -I. $(pkg-config --cflags --libs polyvis)"
        # A snippet with an error of its own prints it.
        self.shell(f"cc tests/manual/snippet.c {flags} -o snippet; ./snippet 2>errors; ! grep . errors")

    def run_python(self, code):
        """A snippet may use the variables of those before it on its page."""
        (self.folder / "snippet.py").write_text(self.python_so_far + code)
        self.shell("python snippet.py")
        self.python_so_far += code

    def run_text(self, code):
        pass

    def run_inline(self, code):
        words = re.sub(r"^(\w+=\S+ )+", "", code).split()
        first = self.folder / words[0]
        if words[0] in self.commands:
            self.run_part_of_command(code)
        elif (first.is_file() and first.read_bytes().startswith(b"#!")) or (
            len(words) > 1 and shutil.which(words[0], path=self.environment["PATH"]) and words[0] != "import"
        ):
            self.run_command(code)
        else:
            self.check_names(code)

    def run_part_of_command(self, code):
        """Such as `draw --order bsp`, which leaves out the files."""
        files = {"render": "-o part.png model.obj", "draw": "-o part.svg model.obj", "info": "model.obj"}
        command, _, options = code.partition(" ")
        if command in files:
            self.run_command(f"polyvis {command} {files[command]} {options}")
        else:
            self.check_names(code)

    def check_names(self, code):
        header = (ROOT / "include/polyvis.h").read_text()
        for pattern, text in (r"(?<![\w-])--[a-z][\w-]+", self.help), (r"\b(?:pv|PV)_\w+", header):
            for name in re.findall(pattern, code):
                if name not in re.findall(pattern, text):
                    raise LookupError(f"there is no {name}")
        if re.fullmatch(r"[\w.]+/[\w./-]*", code) and (ROOT / code.split("/")[0]).exists():
            (self.folder / code).stat()

    def faults_of(self, page):
        self.python_so_far = ""
        yield from (f"{page.name}: the link to {link} is broken" for link in broken_links_of(page))
        for snippet in snippets_of(page):
            try:
                if not hasattr(self, f"run_{snippet.language}"):
                    raise LookupError(f"a block cannot be in the language '{snippet.language}'")
                getattr(self, f"run_{snippet.language}")(snippet.code)
            except (subprocess.CalledProcessError, LookupError, OSError) as error:
                yield f"{snippet.place}: {snippet.code}\n{getattr(error, 'output', error)}"


def main():
    manual = Manual(ROOT / "build/manual")
    try:
        manual.set_up()
    except subprocess.CalledProcessError as error:
        sys.exit(error.output)
    faults = [
        fault for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] for fault in manual.faults_of(page)
    ]
    print(f"Ran {len(manual.done)} commands.")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
