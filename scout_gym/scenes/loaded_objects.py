"""What a data set's scene is made of, before its targets are chosen."""

from collections.abc import Callable
from typing import NamedTuple

from scout_gym.scenes.transforms import Y_UP_TO_WORLD
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh
from scout_gym.world.scene import Instance, Role


class LoadedObject(NamedTuple):
    """An object or a stage. `mesh(textured)` reads its files, and `to_scene` leads to the Y-up frame."""

    id: str
    category: str
    group: str
    mesh: Callable[[bool], Mesh]
    to_scene: Array
    is_labelled: bool = True

    def instance(self, role: Role = "target", textured: bool = True) -> Instance:
        to_world = Y_UP_TO_WORLD @ self.to_scene
        return Instance(self.id, self.mesh(textured), to_world, role, self.category, self.group)


def base_of(template_name: str) -> str:
    return template_name.rpartition("/")[2]
