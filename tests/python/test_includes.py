"""Includes point downwards in the table of docs/architecture.md."""

import re

import pytest


@pytest.fixture
def includes(root):
    """Pairs of a folder and a header that one of its files includes."""
    return {
        (path.relative_to(root / "src").parts[0], header)
        for path in root.glob("src/**/*.[ch]")
        for header in re.findall(r'^#include ["<](.*?)[">]', path.read_text(), re.MULTILINE)
    }


def test_folders_include_only_those_below(root, includes):
    rows = re.findall(r"^\| (`src/.*?) \|", (root / "docs/architecture.md").read_text(), re.MULTILINE)
    depths = {folder: depth for depth, row in enumerate(rows) for folder in re.findall(r"src/(\w+)/", row)}
    assert set(depths) == {path.name for path in (root / "src").iterdir()}
    used = {(folder, header.split("/")[0]) for folder, header in includes}
    assert [(a, b) for a, b in used if b == ".." or (b in depths and b != a and depths[b] <= depths[a])] == []


def test_only_readers_and_writers_use_other_libraries(includes):
    users = {folder for folder, header in includes if re.match(r"isa-l/|yajl/|png\.h|jpeglib\.h", header)}
    assert users == {"formats", "output"}
