"""What a published scene is made of, before its targets are chosen."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scout_gym.scenes.folder import DataFolder, Reading
from scout_gym.scenes.pieces import Piece
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh


def piece(
    id: str, category: str, mesh: Callable[[bool], Mesh], to_scene: Array, is_labelled: bool = True
) -> Piece:
    """With the group that the published loader gives it."""
    return Piece(id, category, re.sub(r"_\d+$", "", category), mesh, to_scene, is_labelled)


class Pieces(NamedTuple):
    stage: Piece
    objects: list[Piece]


def scene_data(root: Path, name: str, reading: Reading) -> DataFolder:
    """One scene data set in the download. It may be a link to a copy that the user already has."""
    return DataFolder(root / "assets" / "scene_datasets" / name, reading)
