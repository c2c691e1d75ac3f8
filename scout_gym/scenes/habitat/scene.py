"""A `.scene_instance.json` as a scene."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from scout_gym.errors import SceneError
from scout_gym.scenes.folder import LoadLog
from scout_gym.scenes.gltf.model import read_loose_box, read_model
from scout_gym.scenes.habitat import placement
from scout_gym.scenes.habitat.data_set import find_data_set, read_labels
from scout_gym.scenes.habitat.schema import HabitatEntry, SceneFile
from scout_gym.scenes.habitat.templates import AssetTemplate, Templates
from scout_gym.scenes.loaded_objects import LoadedObject
from scout_gym.scenes.names import is_structure, plain_text, without_number
from scout_gym.scenes.scale_check import MAX_REACH_M, is_within_reach, warn_if_out_of_sight
from scout_gym.scenes.selection import Options, nearest_first
from scout_gym.scenes.start import choose_start
from scout_gym.scenes.urdf.robot import Urdf
from scout_gym.scenes.validation import validated
from scout_gym.world.limits import MAX_TRIANGLES
from scout_gym.world.scene import Scene

DEFAULT_TARGET_COUNT = 40


def load_habitat_scene(path: Path, options: Options, log: LoadLog) -> Scene:
    """The scene in the file at an absolute path. Only what is drawn has its textures read."""
    with np.errstate(all="ignore"):  # What overflows is refused by name.
        objects = _SceneReader(path, log).all()
    measured = [p.instance("structure" if is_structure(p.group) else "target", False) for p in objects]
    targets = [instance for instance in measured if instance.role == "target"]
    if not targets:
        raise SceneError(
            f"{path}: it has no targets. Add a visible object to object_instances, other than a door."
        )
    triangles = sum(len(instance.mesh.triangles) for instance in measured)
    if triangles > MAX_TRIANGLES and not options.camera_start:
        raise SceneError(
            f"{path}: it has {triangles:,} triangles, and the limit is {MAX_TRIANGLES:,}. "
            "Give camera_start (--camera-start), so that only the nearest objects count."
        )
    start = options.camera_start or choose_start(measured)
    kept = set(nearest_first(targets, start)[: options.target_count or DEFAULT_TARGET_COUNT])
    warn_if_out_of_sight(path, kept, start, log)
    instances = []
    for loaded, instance in zip(objects, measured, strict=True):
        if instance.role == "structure" or instance in kept:
            instances.append(loaded.instance(instance.role))
        elif options.distractors:
            instances.append(loaded.instance("distractor"))
    return Scene(path.name, tuple(instances), start, warnings=tuple(log.warnings))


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
