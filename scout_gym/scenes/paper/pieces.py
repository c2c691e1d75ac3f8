"""What a published scene is made of, before its targets are chosen."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scout_gym.scenes.folder import DataFolder, Reading
from scout_gym.scenes.transforms import Y_UP_TO_WORLD
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh
from scout_gym.world.scene import Instance, Role


class Piece(NamedTuple):
    """An object or a stage. `mesh(textured)` reads its files, and `to_scene` leads to the Y-up frame."""

    id: str
    category: str
    mesh: Callable[[bool], Mesh]
    to_scene: Array
    is_labelled: bool = True

    def instance(self, role: Role = "target", textured: bool = True) -> Instance:
        group = re.sub(r"_\d+$", "", self.category)
        return Instance(
            self.id, self.mesh(textured), Y_UP_TO_WORLD @ self.to_scene, role, self.category, group
        )


class Pieces(NamedTuple):
    stage: Piece
    objects: list[Piece]


def scene_data(root: Path, name: str, reading: Reading) -> DataFolder:
    """One scene data set in the download. It may be a link to a copy that the user already has."""
    return DataFolder(root / "assets" / "scene_datasets" / name, reading)


def base_of(template_name: str) -> str:
    return template_name.rpartition("/")[2]
