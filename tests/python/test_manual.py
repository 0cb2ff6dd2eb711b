import re

import pytest


def test_the_snippets_run_in_order(root, tmp_path, monkeypatch):
    pytest.importorskip("trimesh")
    pytest.importorskip("matplotlib").use("agg")
    (tmp_path / "examples").symlink_to(root / "examples")
    monkeypatch.chdir(tmp_path)
    snippets = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.DOTALL)
    exec("".join(snippets), {})
    assert {"demo.png", "demo.pdf"} <= {path.name for path in tmp_path.iterdir()}
