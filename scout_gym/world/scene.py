"""A scene: shared meshes, posed as instances, and the camera's start."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from scout_gym.errors import SceneError
from scout_gym.world.arrays import Array, frozen
from scout_gym.world.camera import Pose
from scout_gym.world.hashing import spelled
from scout_gym.world.lighting import MAX_SUNS, Lighting
from scout_gym.world.limits import MAX_TARGETS, MAX_TRIANGLES
from scout_gym.world.mesh import Material, Mesh

Role = Literal["target", "structure", "distractor"]

WORLD_BOUND_M = 15.0
_BOUND_MARGIN_M = 2.0


@dataclass(frozen=True, eq=False)
class Instance:
    """A mesh at a place. `dataclasses.replace` moves or repaints it without copying the mesh.

    `model_to_world` is any 4x4 affine map. `materials`, if given, replace the mesh's one for one.
    """

    id: str
    mesh: Mesh = field(repr=False)
    model_to_world: Array = field(default_factory=lambda: np.eye(4), repr=False)
    role: Role = "target"
    category: str = ""
    group: str = ""
    materials: tuple[Material, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        matrix = frozen(self.model_to_world, np.float64)
        if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
            raise SceneError(f"The transform of {self.id!r} must be a 4x4 matrix of finite numbers.")
        materials = tuple(self.materials) or self.mesh.materials
        if len(materials) != len(self.mesh.materials):
            raise SceneError(f"{self.id!r} needs {len(self.mesh.materials)} materials, as its mesh has.")
        object.__setattr__(self, "model_to_world", matrix)
        object.__setattr__(self, "materials", materials)

    def world_positions(self) -> Array:
        """(V, 3) vertices in the world frame."""
        return (self.model_to_world[:3, :3] @ self.mesh.positions.T + self.model_to_world[:3, 3:]).T

    @cached_property
    def box(self) -> Array:
        """(2, 3) lowest and highest corner of the tight box along the world's axes."""
        positions = self.world_positions()
        return frozen([positions.min(axis=0), positions.max(axis=0)], np.float64)

    @property
    def box_min(self) -> Array:
        return self.box[0]

    @property
    def box_max(self) -> Array:
        return self.box[1]

    @property
    def centre(self) -> Array:
        return (self.box[0] + self.box[1]) / 2


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything that is drawn. Immutable: `dataclasses.replace` makes a changed scene cheaply.

    Attributes:
        name: the reference that loads it, such as `val/3`, or a file's name.
        instances: the renderer's instance ids are positions in this tuple.
        camera_start, lighting: where the camera begins, in the world frame, and how the scene is lit.
        kind: the type of home, where that is known, such as `kitchen`.
        layout: for a generated home, the JSON-ready data that builds it again.
        warnings: where the scene differs from its files. Runs record them.
        reach_m: if given, the camera stays within this distance of its start, in place of the world's bound.
    """

    name: str
    instances: tuple[Instance, ...] = field(repr=False)
    camera_start: Pose
    lighting: Lighting = field(default_factory=Lighting, repr=False)
    kind: str = ""
    layout: Mapping[str, Any] | None = field(default=None, repr=False)
    warnings: tuple[str, ...] = ()
    reach_m: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "instances", tuple(self.instances))
        object.__setattr__(self, "camera_start", Pose.parse(self.camera_start))
        if len(self.targets) > MAX_TARGETS:
            raise SceneError(
                f"{self.name} has {len(self.targets)} targets, and the limit is {MAX_TARGETS}. "
                "Keep the nearest with target_count (--target-count)."
            )
        if self.triangle_count > MAX_TRIANGLES:
            raise SceneError(
                f"{self.name} has {self.triangle_count:,} triangles, and the limit is {MAX_TRIANGLES:,}. "
                "Decimate its meshes."
            )
        if len(self.lighting.suns) > MAX_SUNS:
            raise SceneError(f"{self.name} has more than {MAX_SUNS} suns.")
        repeated = [name for name, count in Counter(t.id for t in self.targets).items() if count > 1]
        if repeated:
            raise SceneError(f"{self.name} has several targets with the id {repeated[0]!r}.")

    def __deepcopy__(self, memo: dict[int, Any]) -> "Scene":
        return self

    @cached_property
    def targets(self) -> tuple[Instance, ...]:
        """The objects to map, in listed order, each with `id`, `category`, `group`, `box_min`, `box_max`."""
        return tuple(instance for instance in self.instances if instance.role == "target")

    @property
    def triangle_count(self) -> int:
        return sum(len(instance.mesh.triangles) for instance in self.instances)

    @property
    def twin_count(self) -> int:
        """How many targets share their group with another."""
        return sum(count for count in Counter(t.group for t in self.targets).values() if count > 1)

    @cached_property
    def target_radius_m(self) -> float:
        """The distance from the start to the farthest target's centre."""
        offsets = np.array([target.centre for target in self.targets]) - self.camera_start.position
        return float(np.linalg.norm(offsets, axis=1).max())

    @cached_property
    def box(self) -> Array:
        """(2, 3) corners of the box around everything."""
        boxes = np.array([instance.box for instance in self.instances])
        return frozen([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)], np.float64)

    @cached_property
    def world_bound_m(self) -> float:
        """The camera's limit on each world coordinate: 15 m, or more if the start or a target is past it."""
        reach = max(np.abs([t.box for t in self.targets]).max(), *map(abs, self.camera_start[:3]))
        return WORLD_BOUND_M if reach <= WORLD_BOUND_M else float(np.ceil(reach + _BOUND_MARGIN_M))

    @cached_property
    def digest(self) -> str:
        """A hash of all that decides frames and scores: meshes, looks, poses, labels, light and start."""
        content = hashlib.sha256(f"({spelled(self.camera_start)}, {self.lighting.digest_text()})".encode())
        if self.reach_m is not None:
            content.update(spelled(self.reach_m).encode())
        for instance in self.instances:
            looks = [material.digest for material in instance.materials]
            labels = (instance.id, instance.role, instance.category, instance.group)
            content.update(spelled((labels, instance.mesh.digest, looks)).encode())
            # Micrometres, so that the last bit of a platform's sine does not matter.
            content.update(np.rint(instance.model_to_world * 1e6).astype("<i8").tobytes())
        return content.hexdigest()
