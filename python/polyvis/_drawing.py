"""Vector drawings: the options for making one, and the result."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from . import _header as c
from ._arguments import (
    Array,
    PathLike,
    Rows,
    address,
    check_names,
    choice,
    coordinates,
    number,
    numbers,
    path_bytes,
    positive,
    runs,
    shaped,
    text,
    thread_count,
    whole,
)
from ._library import Error, Owned, call, lib, written
from ._shading import background_color
from ._waiting import Progress, wait_for

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._scene import Scene

_PAGES = {"a4": (210, 297), "a3": (297, 420), "letter": (215.9, 279.4)}

# The arrays of a pv_drawing: the field that counts the rows, the shape of a row, and the type.
_ARRAYS: dict[str, tuple[str, tuple[int, ...], type]] = {
    "polygon_faces": ("polygon_count", (), np.int32),
    "polygon_colors": ("polygon_count", (4,), np.uint8),
    "ring_points": ("ring_point_count", (2,), np.float64),
    "stroke_layers": ("stroke_count", (), np.int32),
    "stroke_points": ("stroke_point_count", (2,), np.float64),
    "segment_faces": ("stroke_point_count", (), np.int32),
    "segment_depths": ("stroke_point_count", (2,), np.float64),
    "dot_rows": ("dot_count", (), np.int64),
    "dot_points": ("dot_count", (2,), np.float64),
}

# Its arrays of starts, which have an entry more: the fields that count their items, and what they point into.
_STARTS = {
    "ring_starts": ("ring_count", "ring_point_count"),
    "polygon_starts": ("polygon_count", "ring_count"),
    "stroke_starts": ("stroke_count", "stroke_point_count"),
}


class Drawing:
    """Polygons, strokes and dots, from Scene.draw. Points are x and y in pixels from the picture's top left corner.

    The flat arrays are those of C's pv_drawing. What you change in them shows in `save` and `plot`.
    """

    LAYERS = tuple(name.replace("_", "-") for name in c.ENUMS["PV_LAYER_"])

    size: tuple[int, int]
    order: str
    polygon_faces: Array
    polygon_colors: Array
    polygon_starts: Array
    ring_starts: Array
    ring_points: Array
    stroke_layers: Array
    stroke_starts: Array
    stroke_points: Array
    segment_faces: Array
    segment_depths: Array
    dot_rows: Array
    dot_points: Array
    _scene: Scene | None = None  # kept only if it has names to write

    @property
    def polygons(self) -> list[list[Array]]:
        """A new list of each polygon's (n, 2) rings, to fill in order by the nonzero rule."""
        rings, starts = runs(self.ring_points, self.ring_starts), self.polygon_starts.tolist()
        return [rings[first:end] for first, end in zip(starts, starts[1:])]

    @property
    def strokes(self) -> list[Array]:
        """A new list of each stroke's (n, 2) points. Stroke i is in `LAYERS[stroke_layers[i]]`."""
        return runs(self.stroke_points, self.stroke_starts)

    def _struct(self) -> c.pv_drawing:
        """The library trusts a drawing, and the arrays may have been changed, so they are checked."""
        struct = c.pv_drawing(
            *(whole(side, "size") for side in self.size[:2]), order=choice(self.order, "PV_ORDER_", "order")
        )
        arrays = {name: np.array(numbers(getattr(self, name), name), np.int64, ndmin=1) for name in _STARTS}
        counts = {"ring_count": max(len(arrays["ring_starts"]) - 1, 0)}
        for name, (count, row, dtype) in _ARRAYS.items():
            array = arrays[name] = np.require(np.atleast_1d(numbers(getattr(self, name), name)), dtype, ["C", "A"])
            if array.shape != (counts.setdefault(count, len(array)), *row):
                raise Error(f"{name} has shape {array.shape}, but must have {(counts[count], *row)}")
        for name, (count, limit) in _STARTS.items():
            starts = arrays[name]
            if (
                starts.shape != (counts[count] + 1,)
                or starts[0] < 0
                or starts[-1] > counts[limit]
                or (starts[1:] < starts[:-1]).any()
            ):
                raise Error(f"{name} must be {counts[count] + 1} rising numbers from 0 to {counts[limit]}")
        for name, value in (counts | {name: address(array) for name, array in arrays.items()}).items():
            setattr(struct, name, value)
        struct.owner = arrays, self._scene
        return struct

    def save(
        self,
        path: PathLike,
        *,
        format: str = "auto",
        page: str | tuple[float, float] | None = None,
        line_width: float | None = None,
        background: ArrayLike | None = None,
        title: str | None = None,
        progress: Progress = None,
    ) -> None:
        """Writes SVG or PDF, by the path's ending.

        The drawing is fitted into `page`: a4, a3, letter, "WxHmm" or (width, height) in millimetres. `line_width` is
        in millimetres on a page (0.25), and otherwise in pixels (1).
        """
        name, struct = path_bytes(path, "path"), self._struct()
        color = None if background is None else background_color(background)
        options = c.pv_figure_options(
            format=choice(format, "PV_FIGURE_", "format"),
            page=() if page is None else _page(page),
            line_width=0 if line_width is None else positive(line_width, "line_width"),
            has_background=color is not None,
            background=color or (),
            title=None if title is None else text(title, "title"),
            scene=None if self._scene is None else self._scene._handle._as_parameter_,
        )
        wait_for(lambda: call(lib.pv_drawing_save, struct, name, options), options, progress, writes=True)

    def plot(self, ax: Any = None, *, line_width: float = 0.75) -> Any:  # noqa: ANN401
        """Draws on matplotlib axes, the current ones by default, and returns them. `line_width` is in points."""
        from ._plot import plot

        return plot(self, ax, positive(line_width, "line_width"))

    def _repr_svg_(self) -> str:
        # Black lines need a background in a dark notebook.
        return written(lambda path: self.save(path, background="white"), "drawing.svg").decode()

    def __repr__(self) -> str:
        counts = f"{len(self.polygon_faces)} polygons, {len(self.stroke_layers)} strokes, {len(self.dot_rows)} dots"
        return f"<polyvis.Drawing: {self.size[0]}x{self.size[1]}, {counts}>"


def _page(page: str | tuple[float, float]) -> tuple[float, ...]:
    if isinstance(page, str):
        sides = re.fullmatch(r"(\d+\.?\d*)x(\d+\.?\d*)mm", page.lower())
        if not sides and page.lower() not in _PAGES:
            raise Error(f"page is {page!r}, but must be {', '.join(_PAGES)} or a size such as 297x210mm")
        page = (float(sides[1]), float(sides[2])) if sides else _PAGES[page.lower()]
    return tuple(positive(side, "page") for side in shaped(page, "page", (2,)))


class DrawOptions(TypedDict, total=False):
    order: str
    hidden: str
    crease: float
    cull_back: bool
    max_fragments: int | None
    threads: int | None
    progress: Progress


def _polylines(lines: Any) -> Array:  # noqa: ANN401
    """Rows in which NaN ends a polyline."""
    if not (isinstance(lines, Sequence) and lines and numbers(lines[0], "lines").shape != (3,)):
        lines = coordinates(lines, "lines")
        if lines.ndim < 3:
            return np.asarray(lines)
    gap = np.full((1, 3), np.nan)
    parts = [coordinates(line, f"lines[{i}]") for i, line in enumerate(lines)]
    if any(part.ndim != 2 for part in parts):
        raise Error("lines must be one (n, 3) polyline, or a list of them")
    return np.concatenate([gap[:0], *(rows for part in parts for rows in (part, gap))])


def _options(style: str, lines: object, points: ArrayLike | None, given: DrawOptions) -> c.pv_draw_options:
    """What is not given stays zero, which is the library's default."""
    check_names(given, DrawOptions, "drawing")
    budget = given.get("max_fragments")
    options = c.pv_draw_options(
        style=choice(style, "PV_STYLE_", "style"),
        order=choice(given.get("order", "visible"), "PV_ORDER_", "order"),
        hidden=choice(given.get("hidden", "none"), "PV_HIDDEN_", "hidden"),
        cull_back=bool(given.get("cull_back")),
        max_fragments=0 if budget is None else whole(budget, "max_fragments"),
        threads=thread_count(given.get("threads")),
    )
    if "crease" in given:
        crease = number(given["crease"], "crease")
        if not 0 <= crease <= 180:
            raise Error(f"crease is {crease}, but must be from 0 to 180 degrees")
        options.crease = crease or -1  # to the library a negative draws every edge
    own_lines = Rows(_polylines(() if lines is None else lines), 3)
    own_points = Rows(coordinates(() if points is None else points, "points"), 3)
    options.lines, options.points = options.owner = own_lines, own_points
    options.line_rows, options.point_rows = len(own_lines.array), len(own_points.array)
    return options


def draw(
    scene: Scene, camera: c.pv_camera, style: str, lines: object, points: ArrayLike | None, given: DrawOptions
) -> Drawing:
    options = _options(style, lines, points, given)
    owned = Owned(c.pv_drawing(), lib.pv_drawing_free)
    wait_for(lambda: call(lib.pv_draw, scene._handle, camera, options, owned), options, given.get("progress"))
    made, drawing = owned.struct, Drawing()
    drawing.size, drawing.order = (made.width, made.height), c.ENUMS["PV_ORDER_"][made.order]
    for name, (count, row, dtype) in _ARRAYS.items():
        setattr(drawing, name, owned.view(getattr(made, name), (getattr(made, count), *row), dtype))
    for name, (count, _) in _STARTS.items():
        setattr(drawing, name, owned.view(getattr(made, name), (getattr(made, count) + 1,), np.int64))
    if any(
        lib.pv_scene_label_count(scene._handle, choice(kind, "PV_LABEL_", "kind")) > 1 for kind in ("object", "group")
    ):
        drawing._scene = scene
    return drawing
