"""The shapes that a link shows. URDF's primitive ones are convex, so each is the hull of some points."""

import itertools
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from scout_gym.scenes.gltf.colour import to_display
from scout_gym.scenes.gltf.model import find_model, read_model
from scout_gym.scenes.transforms import IDENTITY, compose
from scout_gym.scenes.urdf.document import UrdfDocument
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Material, Mesh, unit

_SECTIONS, _SUBDIVISIONS = 24, 2
_GOLDEN = (1 + 5**0.5) / 2


def visuals_of(link: Element, document: UrdfDocument, textured: bool) -> Iterator[tuple[Mesh, Array]]:
    """Each mesh, and its transform to the link's frame."""
    where = f"the visual of link {link.get('name', '')!r}"
    for visual in link.findall("visual"):
        shape = visual.find("geometry/*")
        if shape is None:
            raise document.error(f"{where} has no <geometry>")
        if shape.tag == "mesh":
            name = shape.get("filename", "").strip().removeprefix("package://")
            named_by = f"{document.path}: the filename in {where}"
            path = find_model(name, named_by, document.path.parent, document.folder)
            mesh = read_model(path, document.folder, textured)
            scale = compose(scale=document.numbers(shape, "scale", 3, where, "1 1 1"))
        else:
            mesh, scale = _primitive(shape, _material(visual, document, where), document, where), IDENTITY
        yield mesh, document.origin(visual, where) @ scale


def _primitive(shape: Element, material: Material, document: UrdfDocument, where: str) -> Mesh:
    def size(key: str) -> float:
        return max(abs(document.numbers(shape, key, 1, where)[0]), 1e-6)

    match shape.tag:
        case "box":
            corners = _cube() * np.abs(document.numbers(shape, "size", 3, where))
        case "cylinder":
            corners = _cylinder() * (size("radius"), size("radius"), size("length"))
        case "sphere" | "capsule":
            corners = _sphere() * size("radius")
            if shape.tag == "capsule":
                corners[..., 2] += np.sign(corners[..., 2]) * size("length") / 2
        case _:
            raise document.error(f"{where} is a <{shape.tag}>, not a mesh, box, cylinder, sphere or capsule")
    corners = corners.reshape(-1, 3)  # Unshared, so that edges stay sharp.
    return Mesh(corners, np.arange(len(corners)).reshape(-1, 3), [material])


def _material(visual: Element, document: UrdfDocument, where: str) -> Material:
    """The visual's own colour, or else that of the file's material of the same name."""
    own = visual.find("material")
    if own is None:
        return Material()
    named = (m for m in document.robot.findall("material") if m.get("name") == own.get("name"))
    for material in (own, *named):
        if (colour := material.find("color")) is not None:
            return Material(tuple(to_display(document.numbers(colour, "rgba", 4, where)[:3]).tolist()))
    return Material()


def _cube() -> Array:
    """(T, 3, 3) corners of triangles, as for every shape here. Its sides are 1 m."""
    return _hull(np.array(list(itertools.product((-0.5, 0.5), repeat=3))))


def _cylinder() -> Array:
    """Along z, 1 m in radius and in length."""
    angles = np.linspace(0, 2 * np.pi, _SECTIONS, endpoint=False)
    return _hull(np.array([(np.cos(angle), np.sin(angle), z) for angle in angles for z in (-0.5, 0.5)]))


def _sphere() -> Array:
    """A subdivided icosahedron, 1 m in radius."""
    rectangle = np.array([(x, y, 0) for x in (-1, 1) for y in (-_GOLDEN, _GOLDEN)])
    corners = _hull(unit(np.vstack([np.roll(rectangle, axis, axis=1) for axis in range(3)])))
    for _ in range(_SUBDIVISIONS):
        middles = unit(corners + np.roll(corners, 1, axis=1))
        corners = _hull(np.unique(np.vstack([corners, middles]).reshape(-1, 3), axis=0))
    return corners


def _hull(points: Array) -> Array:
    """With the origin inside, a triangle faces outwards if its corners' determinant is positive."""
    from scipy.spatial import ConvexHull  # Slow to import, and most files have only meshes.

    corners = points[ConvexHull(points).simplices]
    return np.where(np.linalg.det(corners)[:, None, None] > 0, corners, corners[:, ::-1])
