"""The fields of Habitat's JSON files that change what is drawn."""

from pathlib import Path
from typing import Any

from pydantic import field_validator

from scout_gym.scenes.folder import DataFolder
from scout_gym.scenes.transforms import compose
from scout_gym.scenes.validation import Number, Quadruple, Record, Triple, validated
from scout_gym.world.arrays import Array


class InstanceEntry(Record):
    """What stands where, in a Y-up frame: as much of an entry as the published loader reads."""

    template_name: str
    translation: Triple = (0, 0, 0)
    rotation: Quadruple = (1, 0, 0, 0)  # w, x, y, z
    uniform_scale: Number = 1

    def pose(self) -> Array:
        """Its rotation and translation, without any scale."""
        w, x, y, z = self.rotation
        return compose(self.translation, (x, y, z, w))


class SceneInstance(Record):
    stage_instance: InstanceEntry
    object_instances: tuple[InstanceEntry, ...] = ()
    articulated_object_instances: tuple[InstanceEntry, ...] = ()


def read_scene_instance(path: Path, folder: DataFolder) -> SceneInstance:
    return validated(SceneInstance, folder.read_json(path), path)


class HabitatEntry(InstanceEntry):
    """An entry of a `.scene_instance.json`, as Habitat reads it."""

    non_uniform_scale: Triple = (1, 1, 1)
    translation_origin: str = ""
    is_instance_visible: bool = True
    link_order: str = ""
    initial_joint_pose: dict[str, Number] = {}  # noqa: RUF012 (pydantic copies defaults)

    @field_validator("initial_joint_pose", mode="before")
    @classmethod
    def _numbered(cls, pose: Any) -> Any:
        """Habitat takes a list, or an object whose keys sort into the same order."""
        return {f"{place:06}": value for place, value in enumerate(pose)} if isinstance(pose, list) else pose


class SceneFile(Record):
    stage_instance: HabitatEntry | None = None
    object_instances: tuple[HabitatEntry, ...] = ()
    articulated_object_instances: tuple[HabitatEntry, ...] = ()
    translation_origin: str = ""
    semantic_scene_instance: str = ""


class Attributes(Record):
    """A stage's, an object's or an articulated object's config."""

    render_asset: str = ""
    urdf_filepath: str = ""
    scale: Triple = (1, 1, 1)
    uniform_scale: Number = 1
    up: Triple = (0, 1, 0)
    front: Triple = (0, 0, -1)
    COM: Triple | None = None
    semantic_id: int | None = None
    link_order: str = ""


class Variant(Record):
    """A template that the data set's own file defines, perhaps on top of another."""

    template_handle: str = ""
    original_file: str = ""
    attributes: Attributes


class Searched(Record):
    paths: dict[str, tuple[str, ...]] = {}  # noqa: RUF012


class TemplateSection(Searched):
    default_attributes: Attributes | None = None
    configs: tuple[Variant, ...] = ()


class SceneSection(Searched):
    default_attributes: SceneFile | None = None


class DataSetFile(Record):
    stages: TemplateSection | None = None
    objects: TemplateSection | None = None
    articulated_objects: TemplateSection | None = None
    scene_instances: SceneSection | None = None
    semantic_scene_descriptor_instances: dict[str, Any] = {}  # noqa: RUF012
