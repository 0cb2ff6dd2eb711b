"""A drawing on matplotlib axes, as it looks in a file. Only Drawing.plot imports this, and with it matplotlib."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.path import Path

from ._arguments import Array, runs
from ._library import Error

if TYPE_CHECKING:
    from ._drawing import Drawing

# Each layer's colour, its share of the line width, and whether it is dashed.
PENS = {
    "boundary": ("#000000", 1, False),
    "silhouette": ("#000000", 1.4, False),
    "crease": ("#000000", 1, False),
    "intersection": ("#000000", 1, False),
    "hidden": ("#606060", 0.6, True),
    "lines": ("#c8281e", 1.4, False),
    "hidden-lines": ("#c8281e", 0.6, True),
    "points": ("#1e50be", 5, False),
}
_SEAM_WIDTH = 0.75  # points
_MOST_POLYGONS_A_PATH = 4096  # Agg refuses a path that is very long


def _ranges(starts: Array, chosen: Array) -> tuple[Array, Array]:
    """The rows of the chosen items, one item after another, and the items' starts among them."""
    sizes = starts[chosen + 1] - starts[chosen]
    packed = np.concatenate([[0], np.cumsum(sizes)])
    return np.arange(packed[-1]) + np.repeat(starts[chosen] - packed[:-1], sizes), packed


def _paths(drawing: Drawing, polygons: Array, firsts: Array) -> list[Path]:
    """One path for the `polygons` from each of `firsts` up to the next."""
    rings, polygon_starts = _ranges(drawing.polygon_starts, polygons)
    rows, ring_starts = _ranges(drawing.ring_starts, rings)
    corners = drawing.ring_points[rows]
    corners = np.insert(corners, ring_starts[1:], corners[ring_starts[:-1]], axis=0)
    ring_starts += np.arange(len(ring_starts))
    codes = np.full(len(corners), Path.LINETO)
    codes[ring_starts[:-1]] = Path.MOVETO
    codes[ring_starts[1:] - 1] = Path.CLOSEPOLY
    starts = ring_starts[polygon_starts[np.append(firsts, len(polygons))]]
    return list(map(Path, runs(corners, starts), runs(codes, starts)))


def _fills(drawing: Drawing) -> list[PathCollection]:
    """Opaque polygons that do not overlap merge by colour. A stroked copy lies beneath them, to close the seams."""
    colors = np.asarray(drawing.polygon_colors, np.uint8)
    opaque = colors[:, 3] == 255
    apart = int(np.logical_and.accumulate(opaque).sum()) if drawing.order == "visible" else 0
    keys = colors[:apart, :3] @ np.array([1 << 16, 1 << 8, 1])
    merged = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero((np.diff(keys[merged], prepend=-1) != 0) | (np.arange(apart) % _MOST_POLYGONS_A_PATH == 0))
    paths, shades = _paths(drawing, merged, firsts), colors[merged[firsts]] / 255
    rest = np.arange(apart, len(colors))
    coats = [
        (paths, shades, _SEAM_WIDTH),
        (paths, shades, 0),
        (_paths(drawing, rest, rest - apart), colors[rest] / 255, opaque[rest] * _SEAM_WIDTH),
    ]
    return [
        PathCollection(paths, facecolors=shades, edgecolors=shades, linewidths=widths, joinstyle="round", snap=False)
        for paths, shades, widths in coats
        if paths
    ]


def _strokes(drawing: Drawing, line_width: float) -> list[LineCollection]:
    strokes, collections = drawing.strokes, []
    for layer in np.unique(drawing.stroke_layers):
        name = drawing.LAYERS[layer]
        color, share, dashed = PENS[name]
        own = [strokes[i] for i in np.flatnonzero(drawing.stroke_layers == layer)]
        style: Any = (0, (6 / share, 4 / share)) if dashed else "solid"
        pen: dict[str, Any] = {"colors": color, "linewidths": share * line_width, "linestyles": [style]}
        collections.append(LineCollection(own, **pen, capstyle="round", joinstyle="round", snap=False, label=name))
    return collections


def plot(drawing: Drawing, ax: Axes | None, line_width: float) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    if not isinstance(ax, Axes) or ax.name != "rectilinear":
        raise Error(f"ax must be plain two-dimensional matplotlib axes, not {ax!r}")
    for collection in (*_fills(drawing), *_strokes(drawing, line_width)):
        ax.add_collection(collection, autolim=False)
    if len(drawing.dot_points):
        color, share, _ = PENS["points"]
        x, y = drawing.dot_points.T
        ax.scatter(x, y, (share * line_width) ** 2, color, linewidths=0, zorder=3, label="points")
    ax.set(xlim=(0, drawing.size[0]), ylim=(drawing.size[1], 0), aspect="equal")
    ax.set_axis_off()
    return ax
