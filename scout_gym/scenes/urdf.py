"""URDF furniture: its links' visuals, joined into one mesh with every joint at zero."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from scout_gym._files import decode_text
from scout_gym.errors import SceneError
from scout_gym.scenes.folder import DataFolder
from scout_gym.scenes.gltf.model import read_model
from scout_gym.scenes.transforms import IDENTITY, compose, turn
from scout_gym.world.arrays import Array
from scout_gym.world.joining import join
from scout_gym.world.limits import MAX_TRIANGLES
from scout_gym.world.mesh import Mesh

MAX_URDF_BYTES = 2**24


class Joint(NamedTuple):
    parent: str
    child_to_parent: Array


class Urdf:
    """One file's tree of links. Collision shapes, inertias and joint limits are not read."""

    def __init__(self, path: Path, folder: DataFolder) -> None:
        self._path, self._folder = path, folder
        robot = self._parse(folder.read_bytes(path, MAX_URDF_BYTES))
        self.links = {link.get("name", ""): link for link in robot.findall("link")}
        self.joints: dict[str, Joint] = {}  # By child link.
        for joint in robot.findall("joint"):
            where = f"joint {joint.get('name')!r}"
            parent, child = (self._link_of(joint, end, where) for end in ("parent", "child"))
            if child in self.joints:
                raise self._error(f"link {child!r} is the child of two joints")
            self.joints[child] = Joint(parent, self._origin(joint, where))

    def link_poses(self) -> dict[str, Array]:
        """Each link's transform to the root link's frame."""
        roots = [name for name in self.links if name not in self.joints]
        if len(roots) > 1:
            raise self._error(f"links {roots[0]!r} and {roots[1]!r} are not joined")
        children: dict[str, list[str]] = {}
        for child, joint in self.joints.items():
            children.setdefault(joint.parent, []).append(child)
        poses = dict.fromkeys(roots, IDENTITY)
        while roots:
            parent = roots.pop()
            for child in children.get(parent, ()):
                poses[child] = poses[parent] @ self.joints[child].child_to_parent
                roots.append(child)
        if len(poses) < len(self.links):
            raise self._error(f"its joints form a cycle, at or above link {min(self.links.keys() - poses)!r}")
        return poses

    def mesh(self, link_poses: dict[str, Array], textured: bool = True) -> Mesh:
        """Every visual, in the root link's frame."""
        parts = [
            (mesh, link_poses[name] @ to_link)
            for name in self.links
            for mesh, to_link in self._visuals(name, textured)
        ]
        if not parts:
            raise self._error("no link has a <visual> mesh")
        if sum(len(mesh.triangles) for mesh, _ in parts) > MAX_TRIANGLES:
            raise self._error(f"it has more than the limit of {MAX_TRIANGLES:,} triangles")
        try:
            with np.errstate(all="ignore"):
                return join(parts)
        except SceneError:
            raise self._error("a visual's origin or scale is enormous") from None

    def _visuals(self, name: str, textured: bool) -> Iterator[tuple[Mesh, Array]]:
        where = f"the visual of link {name!r}"
        for visual in self.links[name].findall("visual"):
            shape = visual.find("geometry/mesh")
            file = "" if shape is None else shape.get("filename", "").strip().removeprefix("package://")
            if shape is None or not file.lower().endswith((".glb", ".gltf")):
                raise self._error(f"{where} is not a <mesh> whose filename is a .glb or .gltf file")
            path = self._folder.find(file, f"{self._path}: {where}", self._path.parent)
            scale = compose(scale=self._triple(shape, "scale", "1 1 1", where))
            yield read_model(path, self._folder, textured), self._origin(visual, where) @ scale

    def _link_of(self, joint: Element, end: str, where: str) -> str:
        element = joint.find(end)
        name = None if element is None else element.get("link")
        if name not in self.links:
            raise self._error(f"the {end} of {where} is {name!r}, which is not one of its links")
        return name

    def _origin(self, owner: Element, where: str) -> Array:
        origin = owner.find("origin")
        if origin is None:
            return IDENTITY
        roll, pitch, yaw = self._triple(origin, "rpy", "0 0 0", where)
        return (
            compose(self._triple(origin, "xyz", "0 0 0", where))
            @ turn(2, yaw)
            @ turn(1, pitch)
            @ turn(0, roll)
        )

    def _triple(self, element: Element, key: str, default: str, where: str) -> list[float]:
        text = element.get(key, default)
        try:
            values = [float(word) for word in text.replace(",", " ").split()]
        except ValueError:
            values = []
        if len(values) != 3 or not all(math.isfinite(value) and abs(value) < 1e12 for value in values):
            raise self._error(f"{key} in {where} must be three numbers, not {text!r:.60}")
        return values

    def _parse(self, content: bytes) -> Element:
        try:
            try:
                source: str | bytes = decode_text(content).lstrip()
            except UnicodeDecodeError:
                source = content  # Its declaration may name another encoding.
            if "<!ENTITY" in str(source):
                raise self._error("it defines XML entities, which are not read")
            robot = ElementTree.fromstring(source)
        except SceneError:
            raise
        except (ElementTree.ParseError, ValueError, LookupError) as cause:
            raise self._error(f"it is not valid XML: {cause}") from None
        if robot.tag != "robot":
            raise self._error(f"its top element is <{robot.tag}>, not <robot>")
        return robot

    def _error(self, cause: str) -> SceneError:
        return SceneError(f"{self._path}: {cause}. Correct it, or download it again.")
