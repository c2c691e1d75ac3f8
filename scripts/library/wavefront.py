"""The parts of OBJ and MTL that the package's models use."""

from typing import NamedTuple

import mapbox_earcut
import numpy as np

from scout_gym.world.arrays import Array


class Obj(NamedTuple):
    """(T, 3, 3) corners, their (T, 3, 2) UVs, and each triangle's number in `parts`."""

    corners: Array
    uvs: Array
    part_of: Array
    parts: list[tuple[str, str]]  # Group and material.
    material_file: str


def parse_obj(text: str) -> Obj:
    """Triangulated faces. Normals are ignored, since most models have none, and so are lines."""
    positions: list[list[str]] = []
    uvs: list[list[str]] = [["0", "0"]]
    faces: list[tuple[int, list[tuple[int, int]]]] = []
    parts: dict[tuple[str, str], int] = {}
    names = {"g": "", "usemtl": "", "mtllib": ""}
    for line in text.replace("\\\n", " ").splitlines():
        keyword, *words = line.split() or [""]
        if keyword == "v":
            positions.append(words[:3])
        elif keyword == "vt":
            uvs.append(words[:2])
        elif keyword == "f" and len(words) >= 3:
            part = parts.setdefault((names["g"], names["usemtl"]), len(parts))
            faces.append((part, [_corner(word, len(positions), len(uvs)) for word in words]))
        elif keyword in ("g", "o", "usemtl", "mtllib"):
            names["g" if keyword == "o" else keyword] = " ".join(words)
    points = np.array(positions, float)
    triangles, part_of = _triangulate(faces, points)
    top_down_uvs = np.array(uvs, float) * (1, -1) + (0, 1)
    return Obj(
        points[triangles[..., 0]], top_down_uvs[triangles[..., 1]], part_of, list(parts), names["mtllib"]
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


def _corner(word: str, position_count: int, uv_count: int) -> tuple[int, int]:
    fields = word.split("/")
    position, uv = int(fields[0]), int(fields[1]) if len(fields) > 1 and fields[1] else 0
    return position - 1 if position > 0 else position + position_count, uv if uv >= 0 else uv + uv_count


def _triangulate(faces: list[tuple[int, list[tuple[int, int]]]], points: Array) -> tuple[Array, Array]:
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
        triangles.append(polygons[fans][:, blades].reshape(-1, 3, 2))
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
