"""CSV and NPY files streamed through a query, as the cast and inside commands do."""

from __future__ import annotations

import ctypes
from typing import Any, Callable

from . import _header as c
from ._arguments import PathLike, check_names, choice, path_bytes, text
from ._camera import Camera
from ._library import Handle, as_dict, call, lib
from ._rays import QueryOptions, query_options
from ._waiting import wait_for


class TableOptions(QueryOptions, total=False):
    columns: str | None
    decimal: str
    format: str


def _describe(
    source: bytes | None, output: PathLike, given: TableOptions
) -> tuple[c.pv_table_files, c.pv_query_options]:
    check_names(given, TableOptions, "a table")
    rest: dict[str, Any] = dict(given)
    columns = rest.pop("columns", None)
    files = c.pv_table_files(
        source,
        path_bytes(output, "output"),
        None if columns is None else text(columns, "columns"),
        choice(rest.pop("decimal", "auto"), "PV_DECIMAL_", "decimal"),
        choice(rest.pop("format", "auto"), "PV_TABLE_", "format"),
    )
    return files, query_options(**rest)[0]


def cast(
    scene: Handle, rays: PathLike | Camera, output: PathLike, kind: str, barycentric: bool, given: TableOptions
) -> None:
    files, query = _describe(None if isinstance(rays, Camera) else path_bytes(rays, "rays"), output, given)
    options = c.pv_cast_options(choice(kind, "PV_CAST_", "query"), bool(barycentric), None, query)
    if isinstance(rays, Camera):
        options.owner = rays
        options.camera = ctypes.addressof(rays._struct)
    wait_for(lambda: call(lib.pv_cast_table, scene, files, options), options.query, given.get("progress"), writes=True)


def inside(
    function: Callable[..., Any],
    shapes: Handle,
    points: PathLike,
    output: PathLike,
    name: str | None,
    given: TableOptions,
) -> dict[str, int]:
    files, query = _describe(path_bytes(points, "points"), output, given)
    options = c.pv_inside_options(None if name is None else text(name, "property"), query)
    stats = c.pv_inside_stats()
    wait_for(lambda: call(function, shapes, files, options, stats), options.query, given.get("progress"), writes=True)
    return as_dict(stats)
