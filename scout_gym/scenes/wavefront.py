"""The parts of OBJ and MTL that decide shape and colour. The library's build reads its sources with it too.

trimesh reads OBJ, but fills in concave faces, such as a wall with a doorway, and loses materials' names.
"""

from itertools import takewhile
from typing import NamedTuple

import mapbox_earcut
import numpy as np

from scout_gym.world.arrays import Array

_Face = tuple[int, list[tuple[int, int, int]]]  # Its part, and its corners.


class Obj(NamedTuple):
    """(T, 3, 3) corners, their (T, 3, 2) UVs, and each triangle's number in `parts`."""

    corners: Array
    uvs: Array
    part_of: Array
    parts: list[tuple[str, str]]  # Group and material.
    material_file: str
    normals: Array  # (T, 3, 3), and zero where the file gives none.
    colours: Array | None  # (T, 3, 3), if every vertex has one.
    objects: list[int]  # For each part, the number of its `o`; all 0 unless read `by_object`.


def parse_obj(text: str, by_object: bool = False) -> Obj:
    """Triangulated faces. Lines are ignored, and with `by_object` so are the groups within an object.

    Raises ValueError or IndexError if the text is damaged or has no faces.
    """
    positions: list[list[str]] = []
    uvs, normals = [["0", "0"]], [["0", "0", "0"]]
    faces: list[_Face] = []
    parts: dict[tuple[str, str, int], int] = {}
    names, number = {"g": "", "usemtl": "", "mtllib": ""}, 0
    for line in text.replace("\\\n", " ").splitlines():
        keyword, *words = line.split() or [""]
        if keyword == "v":
            positions.append(words)
        elif keyword == "vt":
            uvs.append([*words, "0"][:2])
        elif keyword == "vn":
            normals.append(words[:3])
        elif keyword == "f" and len(words) >= 3:
            part = parts.setdefault((names["g"], names["usemtl"], number), len(parts))
            counts = len(positions) + 1, len(uvs), len(normals)
            faces.append((part, [_corner(word, counts) for word in takewhile(lambda w: w[0] != "#", words)]))
        elif keyword in ("o", "usemtl", "mtllib") or (keyword == "g" and not by_object):
            names["g" if keyword == "o" else keyword] = " ".join(words)
            number += by_object and keyword == "o"
    points = np.array([words[:3] for words in positions], float)
    if not np.isfinite(points).all():
        raise ValueError("A position is not finite.")
    triangles, part_of = _triangulate(faces, points)
    vertices, uv_rows, normal_rows = triangles.transpose(2, 0, 1)
    has_colours = all(len(words) >= 6 for words in positions)
    return Obj(
        points[vertices],
        (np.array(uvs, float) * (1, -1) + (0, 1))[uv_rows],
        part_of,
        [part[:2] for part in parts],
        names["mtllib"],
        np.array(normals, float)[normal_rows] if len(normals) > 1 else np.zeros((*vertices.shape, 3)),
        np.array([words[3:6] for words in positions], float)[vertices] if has_colours else None,
        [part[2] for part in parts],
    )


def parse_mtl(text: str) -> dict[str, dict[str, str]]:
    """Each material's statements, by keyword."""
    materials: dict[str, dict[str, str]] = {}
    current: dict[str, str] = {}
    for line in text.splitlines():
        keyword, *words = line.split() or [""]
        if keyword == "newmtl":
            current = materials.setdefault(" ".join(words), {})
        else:
            current[keyword] = " ".join(words)
    return materials


def _corner(word: str, counts: tuple[int, int, int]) -> tuple[int, int, int]:
    """The rows of its position, UV and normal. Negative numbers count back from the latest."""
    position, uv, normal, *_ = f"{word}//".split("/")
    a, b, c = int(position), int(uv or 0), int(normal or 0)
    a, b, c = a + counts[0] * (a < 0), b + counts[1] * (b < 0), c + counts[2] * (c < 0)
    if a < 1 or b < 0 or c < 0:
        raise IndexError(word)
    return a - 1, b, c


def _triangulate(faces: list[_Face], points: Array) -> tuple[Array, Array]:
    triangles, part_of = [], []
    for sides in sorted({len(corners) for _, corners in faces}):
        parts = np.array([part for part, corners in faces if len(corners) == sides])
        polygons = np.array([corners for _, corners in faces if len(corners) == sides])
        outlines = points[polygons[..., 0]]
        spokes = outlines[:, 1:] - outlines[:, :1]
        fan_normals = np.cross(spokes[:, :-1], spokes[:, 1:])
        normals = fan_normals.sum(axis=1)
        # A fan serves unless one of its blades folds back.
        fans = (np.einsum("pbx,px->pb", fan_normals, normals) >= 0).all(axis=1)
        blades = [(0, i, i + 1) for i in range(1, sides - 1)]
        triangles.append(polygons[fans][:, blades].reshape(-1, 3, 3))
        part_of.append(np.repeat(parts[fans], len(blades)))
        for index in np.flatnonzero(~fans):
            ears = _ears(outlines[index], normals[index])
            triangles.append(polygons[index][ears])
            part_of.append(np.full(len(ears), parts[index]))
    return np.concatenate(triangles), np.concatenate(part_of)


def _ears(outline: Array, normal: Array) -> Array:
    flat = np.ascontiguousarray(np.delete(outline, np.abs(normal).argmax(), axis=1))
    ears = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    a, b, c = outline[ears.T]
    return np.where((np.cross(b - a, c - a) @ normal < 0)[:, None], ears[:, ::-1], ears)
