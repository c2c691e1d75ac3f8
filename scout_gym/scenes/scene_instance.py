"""Habitat's `.scene_instance.json`: what stands where, in a Y-up frame. Each loader applies its own rules."""

from pathlib import Path

from scout_gym.scenes.folder import DataFolder
from scout_gym.scenes.transforms import compose
from scout_gym.scenes.validation import Number, Quadruple, Record, Triple, validated
from scout_gym.world.arrays import Array


class Placement(Record):
    template_name: str
    translation: Triple = (0, 0, 0)
    rotation: Quadruple = (1, 0, 0, 0)  # w, x, y, z
    uniform_scale: Number = 1

    def pose(self) -> Array:
        """Its rotation and translation, without any scale."""
        w, x, y, z = self.rotation
        return compose(self.translation, (x, y, z, w))


class SceneInstance(Record):
    stage_instance: Placement
    object_instances: tuple[Placement, ...] = ()
    articulated_object_instances: tuple[Placement, ...] = ()


def read_scene_instance(path: Path, folder: DataFolder) -> SceneInstance:
    return validated(SceneInstance, folder.read_json(path), path)
