"""Faces as people hold them, flattened into the index arrays of a pv_mesh."""

from __future__ import annotations

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ._arguments import Array, indices, numbers
from ._library import Error


class FlatFaces(NamedTuple):
    corners: Array  # (faces, corners), or flat beside `ring_sizes`
    ring_sizes: Array | None = None
    ring_counts: Array | None = None


def _flatten_list(faces: Any) -> FlatFaces:  # noqa: ANN401
    rings: list[Any] = []
    counts = []
    try:
        for face in faces:
            own = face if len(face) and hasattr(face[0], "__len__") else (face,)
            rings.extend(own)
            counts.append(len(own))
        sizes = [len(ring) for ring in rings]
    except (TypeError, LookupError):
        raise Error("faces must be an (m, k) array, or a list of rings of indices or of lists of rings") from None
    corners = numbers(list(chain.from_iterable(rings)), "faces")
    if corners.ndim != 1:
        raise Error("faces is nested too deeply: a face is a ring of indices, or a list of rings")
    return FlatFaces(corners, np.array(sizes, np.int32), np.array(counts, np.int32))


def flatten(faces: object, vertex_count: int) -> FlatFaces:
    """Checked, packed int32 arrays."""
    if isinstance(faces, FlatFaces):
        flat = faces
    elif hasattr(faces, "__array__") and np.asarray(faces).dtype != object:
        array = numbers(faces, "faces")
        if array.ndim not in (2, 3) or array.shape[-1] < 3:
            if array.shape != (0,):
                raise Error(f"faces has shape {array.shape}, but must have (m, k), with k corners of 3 or more")
            array = array.reshape(0, 3)
        flat = FlatFaces(array) if array.ndim == 2 else _flatten_list(array)
    else:
        flat = _flatten_list(faces)
    if flat.ring_sizes is not None:
        _check_range_by_face(flat.corners, flat.ring_sizes, flat.ring_counts, vertex_count)
    return FlatFaces(indices(flat.corners, "faces", 0, vertex_count, "vertices"), *flat[1:])


def _check_range_by_face(corners: Array, ring_sizes: Array, ring_counts: Array | None, vertex_count: int) -> None:
    outside = np.flatnonzero((corners < 0) | (corners >= vertex_count))
    if len(outside):
        ring = np.searchsorted(np.cumsum(ring_sizes), outside[0], "right")
        face = ring if ring_counts is None else np.searchsorted(np.cumsum(ring_counts), ring, "right")
        raise Error(
            f"faces[{face}] uses vertex {corners[outside[0]]}, but there are {vertex_count} vertices, counted from 0"
        )


def face_count(faces: FlatFaces) -> int:
    return len(next(array for array in (faces.ring_counts, faces.ring_sizes, faces.corners) if array is not None))
