"""A URDF file's links and joints."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from scout_gym.errors import SceneError
from scout_gym.scenes.folder import DataFolder
from scout_gym.scenes.transforms import IDENTITY, compose
from scout_gym.scenes.urdf.document import UrdfDocument
from scout_gym.scenes.urdf.visuals import visuals_of
from scout_gym.world.arrays import Array
from scout_gym.world.limits import MAX_TRIANGLES
from scout_gym.world.mesh import Mesh, join, unit

# How many numbers pose each type of joint. A spherical joint's are a quaternion: x, y, z, w.
_POSITION_COUNTS = {"fixed": 0, "revolute": 1, "continuous": 1, "prismatic": 1, "spherical": 4}


class Joint(NamedTuple):
    name: str
    parent: str
    child: str
    child_to_parent: Array
    element: Element

    @property
    def type(self) -> str:
        return self.element.get("type", "")


class Urdf:
    """One file's tree of links. Collision shapes, masses and joint limits are not read.

    Attributes:
        joints: depth first, with siblings in the order of their names.
    """

    def __init__(self, path: Path, folder: DataFolder) -> None:
        self._document = document = UrdfDocument(path, folder)
        self.links = {link.get("name", ""): link for link in document.robot.findall("link")}
        by_child: dict[str, Joint] = {}
        for element in document.robot.findall("joint"):
            name = element.get("name", "")
            parent, child = (self._link_of(element, end, f"joint {name!r}") for end in ("parent", "child"))
            if child in by_child:
                raise document.error(f"link {child!r} is the child of two joints")
            by_child[child] = Joint(name, parent, child, document.origin(element, f"joint {name!r}"), element)
        roots = [name for name in self.links if name not in by_child]
        if len(roots) > 1:
            raise document.error(f"links {roots[0]!r} and {roots[1]!r} are not joined")
        self.joints = _depth_first(list(by_child.values()), roots)
        if strays := by_child.keys() - {joint.child for joint in self.joints}:
            raise document.error(f"its joints form a cycle, at or above link {min(strays)!r}")
        if not roots:
            raise document.error("it has no <link>")
        self._root = roots[0]

    def root_inertial_frame(self) -> Array:
        """Its transform to the root link's frame."""
        inertial = self.links[self._root].find("inertial")
        return self._document.origin(inertial, f"the inertial of link {self._root!r}")

    def position_count(self, joint: Joint) -> int:
        if joint.type not in _POSITION_COUNTS:
            raise self._document.error(
                f"joint {joint.name!r} cannot be posed: its type is {joint.type!r:.60}, "
                f"not one of {', '.join(_POSITION_COUNTS)}"
            )
        return _POSITION_COUNTS[joint.type]

    def link_poses(self, positions: Mapping[str, Sequence[float]] | None = None) -> dict[str, Array]:
        """Each link's transform to the root link's frame. `positions` are by child link; zero by default."""
        poses = {self._root: IDENTITY}
        for joint in self.joints:
            poses[joint.child] = poses[joint.parent] @ joint.child_to_parent
            if positions and positions.get(joint.child):
                poses[joint.child] = poses[joint.child] @ self._motion(joint, positions[joint.child])
        return poses

    def mesh(self, link_poses: dict[str, Array], textured: bool = True) -> Mesh:
        """Every visual, in the root link's frame."""
        error = self._document.error
        parts = [
            (mesh, link_poses[name] @ to_link)
            for name, link in self.links.items()
            for mesh, to_link in visuals_of(link, self._document, textured)
        ]
        if not parts:
            raise error("no link has a <visual>")
        if sum(len(mesh.triangles) for mesh, _ in parts) > MAX_TRIANGLES:
            raise error(f"it has more than the limit of {MAX_TRIANGLES:,} triangles")
        try:
            with np.errstate(all="ignore"):
                return join(parts)
        except SceneError:
            raise error("a visual's origin or scale is enormous") from None

    def _motion(self, joint: Joint, position: Sequence[float]) -> Array:
        if joint.type == "spherical":
            return compose(xyzw=[*position, *(0, 0, 0, 1)[len(position) :]])
        stated, axis = joint.element.find("axis"), np.array([1.0, 0, 0])
        if stated is not None:
            axis = unit(
                np.array(self._document.numbers(stated, "xyz", 3, f"the axis of joint {joint.name!r}"))
            )
        if joint.type == "prismatic":
            return compose(axis * position[0])
        return compose(xyzw=[*axis * np.sin(position[0] / 2), np.cos(position[0] / 2)])

    def _link_of(self, joint: Element, end: str, where: str) -> str:
        element = joint.find(end)
        name = None if element is None else element.get("link")
        if name not in self.links:
            raise self._document.error(f"the {end} of {where} is {name!r}, which is not one of its links")
        return name


def _depth_first(joints: list[Joint], roots: list[str]) -> list[Joint]:
    below: dict[str, list[Joint]] = {}
    for joint in sorted(joints, key=lambda joint: joint.name, reverse=True):
        below.setdefault(joint.parent, []).append(joint)
    ordered, stack = [], [joint for root in roots for joint in below.get(root, ())]
    while stack:
        ordered.append(stack.pop())
        stack += below.get(ordered[-1].child, ())
    return ordered
