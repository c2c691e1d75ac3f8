"""What a `.scene_instance.json` places, and where."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from scout_gym.errors import SceneError
from scout_gym.scenes.folder import LoadLog
from scout_gym.scenes.gltf.model import read_loose_box, read_model
from scout_gym.scenes.habitat import placement
from scout_gym.scenes.habitat.data_set import find_data_set, read_labels
from scout_gym.scenes.habitat.schema import HabitatEntry, SceneFile
from scout_gym.scenes.habitat.templates import AssetTemplate, Templates
from scout_gym.scenes.loaded_objects import LoadedObject
from scout_gym.scenes.names import plain_text, without_number
from scout_gym.scenes.transforms import MAX_REACH_M, is_within_reach
from scout_gym.scenes.urdf.robot import Urdf
from scout_gym.scenes.validation import validated


def read_objects(path: Path, log: LoadLog) -> list[LoadedObject]:
    """The stage and the visible objects of the file at an absolute path."""
    return _SceneReader(path, log).all()


class _SceneReader:
    def __init__(self, path: Path, log: LoadLog) -> None:
        self._path, self._data_set = path, find_data_set(path, log)
        self._folder = self._data_set.folder
        self._file = file = validated(SceneFile, self._folder.read_json(path), path)
        section = self._data_set.config.scene_instances
        defaults = (section and section.default_attributes) or SceneFile()
        self._origin = file.translation_origin or defaults.translation_origin
        self._labels = read_labels(
            self._data_set, file.semantic_scene_instance or defaults.semantic_scene_instance
        )

    def all(self) -> list[LoadedObject]:
        objects = []
        for field, loaded in (*self._stage(), *self._objects(), *self._articulated()):
            if not is_within_reach(loaded.mesh(False), loaded.to_scene):
                raise SceneError(
                    f"{self._path}: {field} reaches over {MAX_REACH_M:,.0f} m from the origin. "
                    "Correct its translation, or its scale there or in its config."
                )
            objects.append(loaded)
        return objects

    def _stage(self) -> Iterator[tuple[str, LoadedObject]]:
        placed = self._file.stage_instance
        if placed and placed.is_instance_visible and placed.template_name.upper() != "NONE":
            templates = Templates(self._data_set, "stages")
            template = templates.get(placed.template_name, f"{self._path}: stage_instance.template_name")
            mesh = partial(read_model, templates.model(template), self._folder)
            to_scene = placement.stage_to_scene(placed, template.attributes)
            yield "stage_instance", LoadedObject("stage", "stage", "stage", mesh, to_scene)

    def _objects(self) -> Iterator[tuple[str, LoadedObject]]:
        templates = Templates(self._data_set, "objects")
        for number, field, placed, template in self._visible("object_instances", templates):
            model = templates.model(template)
            box = partial(read_loose_box, model, self._folder)
            to_scene = placement.object_to_scene(placed, template.attributes, self._origin, box)
            mesh = partial(read_model, model, self._folder)
            yield field, LoadedObject(*self._names(placed, number, template), mesh, to_scene)

    def _articulated(self) -> Iterator[tuple[str, LoadedObject]]:
        templates, first = Templates(self._data_set, "articulated_objects"), len(self._file.object_instances)
        for number, field, placed, template in self._visible("articulated_object_instances", templates):
            config, urdf = template.attributes, Urdf(templates.urdf(template), self._folder)
            if config.render_asset:
                self._folder.log.warn(f"{template.name} is drawn as its links, without its skin.")
            mesh = cache(partial(urdf.mesh, urdf.link_poses(placement.joint_positions(placed, config, urdf))))
            to_scene = placement.articulated_to_scene(placed, config, urdf)
            yield field, LoadedObject(*self._names(placed, first + number, template), mesh, to_scene)

    def _visible(
        self, key: str, templates: Templates
    ) -> Iterator[tuple[int, str, HabitatEntry, AssetTemplate]]:
        for number, placed in enumerate(getattr(self._file, key)):
            if placed.is_instance_visible:
                field = f"{key}[{number}]"
                template = templates.get(placed.template_name, f"{self._path}: {field}.template_name")
                yield number, field, placed, template

    def _names(self, placed: HabitatEntry, number: int, template: AssetTemplate) -> tuple[str, str, str]:
        """Id, category and group."""
        category = plain_text(self._labels.get(template.attributes.semantic_id, template.name))
        return f"{plain_text(placed.template_name)}-{number}", category, without_number(category)
