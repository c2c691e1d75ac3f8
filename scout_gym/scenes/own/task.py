"""From a user's file to a task.

1. `objects.py` finds the objects, or the Habitat loader lists them.
2. `scale_check.py` guesses the units and the vertical, and `roles.py` picks the targets.
3. The side file overrides any of that, and `advice.py` warns of what is still wrong.
4. The start is chosen, and the targets nearest to it are kept, with what they rest on.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from scout_gym.errors import SceneError, ScoutError, did_you_mean
from scout_gym.scenes.folder import DataFolder, LoadLog
from scout_gym.scenes.gltf.extras import SceneExtras, read_extras
from scout_gym.scenes.gltf.model import open_model
from scout_gym.scenes.gltf.nodes import NodeTree
from scout_gym.scenes.habitat.files import SCENE_SUFFIX
from scout_gym.scenes.names import is_structure, plain_text
from scout_gym.scenes.own import advice, roles
from scout_gym.scenes.own.first_reading import first_objects
from scout_gym.scenes.own.objects import HELPER, STATED, LabelledTree, ObjectFinder, SceneObject
from scout_gym.scenes.own.scale_check import likely_scale, likely_up
from scout_gym.scenes.own.side_file import Choices, read_choices, side_file_of
from scout_gym.scenes.own.words import words_of
from scout_gym.scenes.selection import Options, distance_m, nearest_first, nearest_with_supports
from scout_gym.scenes.start import choose_start, start_among_targets
from scout_gym.scenes.transforms import UP_TO_WORLD, Y_UP_TO_WORLD, compose
from scout_gym.world.arrays import Array
from scout_gym.world.camera import FAR_M, Pose
from scout_gym.world.lighting import Lighting
from scout_gym.world.limits import MAX_TRIANGLES
from scout_gym.world.mesh import join
from scout_gym.world.scene import Instance, Scene

HABITAT_TARGET_COUNT = 40
_CHOSEN = "the side file says so"


class OwnScene:
    """The objects in the file at an absolute path, each with its role. Warnings go to `log`."""

    def __init__(self, path: Path, options: Options, log: LoadLog) -> None:
        self._path, self._options, self._log = path, options, log
        self._is_habitat = path.name.lower().endswith(SCENE_SUFFIX)
        self._choices = choices = read_choices(path, log) if log.reading > 1 else Choices()
        self._scale, self._up = options.scale or choices.scale, options.up or choices.up
        self._stored = SceneExtras()
        to_world = compose(scale=self._scale or 1) @ UP_TO_WORLD[self._up or "y"]
        with np.errstate(all="ignore"):  # What overflows is refused by name.
            self.objects = (
                self._habitat_objects(to_world) if self._is_habitat else self._file_objects(to_world)
            )
        _give_keys(self.objects, log.reading)
        for message in self._stored.warnings:
            log.warn(message)
        if log.reading > 1:
            self._choose_roles()
        for one in self.objects:
            if one.instance.role == "target" and one.instance.id != one.key:
                one.instance = replace(one.instance, id=one.key)

    def scene(self) -> Scene:
        """The task. Objects that `target_count` leaves out become distractors in `objects` too."""
        options, log, stored = self._options, self._log, self._stored
        targets = [one.instance for one in self.objects if one.instance.role == "target"]
        if not targets:
            found = ", ".join(repr(one.key) for one in self.objects[:5])
            way_out = (
                "Add a visible object to object_instances, other than a door"
                if self._is_habitat
                else "Make each object a node of its own, named for what it is"
            )
            raise SceneError(
                f"{self._path}: it has no targets, only structure ({found}). "
                f"{way_out}, or {advice.edit_the_side_file(self._path)}."
            )
        start = self._start()
        count = options.target_count or (HABITAT_TARGET_COUNT if self._is_habitat else None)
        if log.reading == 1:
            kept, supports = set(nearest_first(targets, start)[:count]), set[Instance]()
        else:
            solid = [one.instance for one in self._optional() if one.why != HELPER]
            kept, supports = nearest_with_supports(targets, solid, start, count)
        if (reach_m := max(distance_m(target, start) for target in kept)) > FAR_M:
            log.warn(
                f"{self._path.name} has a target {reach_m:.0f} m from the start, and the camera sees "
                f"{FAR_M:.0f} m. glTF is in metres: check the scale of the export."
            )
        holding = {one for one in self.objects if one.instance in supports}
        for one in self.objects:
            if one.instance.role == "target" and one.instance not in kept:
                one.decide("distractor", f"target_count keeps only {count}")
            one.why += ", but a target rests on it" * (one in holding)
        hidden = set() if options.distractors else set(self._optional()) - holding
        drawn = tuple(_textured(one) for one in self.objects if one not in hidden)
        lighting = stored.lighting.lighting() if stored.lighting else Lighting()
        bound_m = stored.reach_m and stored.reach_m * (self._scale or 1)
        return Scene(
            self._path.name,
            drawn,
            start,
            lighting,
            stored.kind,
            warnings=tuple(log.warnings),
            reach_m=bound_m,
        )

    def _optional(self) -> list[SceneObject]:
        """What an export's extras call a distractor was drawn in its source, and so always is here."""
        return [one for one in self.objects if one.instance.role == "distractor" and one.why != STATED]

    def _file_objects(self, to_world: Array) -> list[SceneObject]:
        document = open_model(self._path, DataFolder(self._path.parent, self._log))
        tree = NodeTree(document)
        self._stored = read_extras(document, SceneExtras, tree.scene.extras, f"scenes[{document.gltf.scene}]")
        if self._log.reading == 1:
            return first_objects(LabelledTree(tree, to_world))
        split = {name for name, choice in self._choices.objects.items() if choice.split}
        for name in sorted(split - {plain_text(node.name) for node in tree.nodes}):
            self._log.warn(f"{side_file_of(self._path).name} splits {name!r}, which is no node of the file.")
        return ObjectFinder(tree, to_world, split).objects()

    def _habitat_objects(self, to_world: Array) -> list[SceneObject]:
        """A data set has its own categories. Only what is drawn has its textures read."""
        from scout_gym.scenes.habitat.scene import read_objects

        objects = []
        for loaded in read_objects(self._path, self._log):
            loaded = loaded._replace(to_scene=Y_UP_TO_WORLD.T @ to_world @ loaded.to_scene)
            words = words_of(loaded.category) or (loaded.category,)
            one = SceneObject(loaded.instance(textured=False), words, textured=partial(loaded.mesh, True))
            if is_structure(loaded.group):
                one.decide("structure", roles.BUILDING)
            objects.append(one)
        if not objects:
            raise SceneError(f"{self._path}: it has no targets. Add a visible object to object_instances.")
        triangles = sum(len(one.instance.mesh.triangles) for one in objects)
        if triangles > MAX_TRIANGLES and not (self._options.camera_start or self._choices.camera_start):
            raise SceneError(
                f"{self._path}: it has {triangles:,} triangles, and the limit is {MAX_TRIANGLES:,}. "
                "Give camera_start (--camera-start), so that only the nearest objects count."
            )
        return objects

    def _choose_roles(self) -> None:
        self._join_parts()
        path, objects = self._path, self.objects
        up = np.eye(3)[2] if self._up else likely_up(objects)
        metres = 1.0 if self._scale else likely_scale(objects, up)
        roles.assign_roles(objects, up, metres)
        self._follow_choices()
        if not self._stored.camera_start:  # An export of ours was checked when its source was loaded.
            for message in chain(
                advice.on_frame(path, objects, up, metres),
                () if self._is_habitat else advice.on_division(path, objects, up, metres),
                advice.on_flat_targets(path, objects, metres),
            ):
                self._log.warn(message)

    def _join_parts(self) -> None:
        side_file, by_key = side_file_of(self._path), {one.key: one for one in self.objects}
        wholes = {key: choice.part_of for key, choice in self._choices.objects.items() if choice.part_of}
        parts: dict[str, list[SceneObject]] = {}
        for key, choice in self._choices.objects.items():
            if key not in by_key and not choice.split:
                self._log.warn(f"{side_file.name} lists {key!r}, which {self._path.name} does not have.")
            elif key in by_key and (whole := choice.part_of):
                if whole not in by_key or whole in wholes:
                    fault = (
                        "is itself a part."
                        if whole in wholes
                        else f"is no object.{did_you_mean(whole, by_key)}"
                    )
                    raise SceneError(f"{side_file}: {key!r} is part_of {whole!r}, which {fault}")
                parts.setdefault(whole, [by_key[whole]]).append(by_key[key])
        for one, *others in parts.values():
            mesh = join([(part.mesh, part.model_to_world) for part in map(_textured, (one, *others))])
            one.instance = replace(one.instance, mesh=mesh, model_to_world=np.eye(4), materials=())
            one.textured = None
        self.objects = [one for one in self.objects if one.key not in wholes]

    def _follow_choices(self) -> None:
        for one in self.objects:
            if choice := self._choices.objects.get(one.key):
                instance = one.instance
                category = plain_text(choice.category) or instance.category
                group = plain_text(choice.group) or (category if choice.category else instance.group)
                one.instance = replace(instance, category=category, group=group)
                # A line that repeats the loader's choice leaves its reason, and any warning about that.
                if (choice.role or instance.role, category) != (instance.role, instance.category):
                    named = one.why == roles.NAMELESS  # To give it a category is to ask for it.
                    one.decide(choice.role or ("target" if named else instance.role), _CHOSEN)

    def _start(self) -> Pose:
        exported = None if self._scale or self._up else self._stored.camera_start
        if stated := self._options.camera_start or self._choices.camera_start or exported:
            try:
                return Pose.parse(stated)
            except ScoutError as cause:
                source = side_file_of(self._path) if self._choices.camera_start else self._path
                raise SceneError(f"{source}: {cause} Correct it, or pass camera_start.") from None
        if self._log.reading == 1:
            return start_among_targets([one.instance for one in self.objects])
        return choose_start([one.instance for one in self.objects if one.instance.role != "distractor"])


def _give_keys(objects: Sequence[SceneObject], reading: int) -> None:
    """The second object called `chair` becomes `chair_2`, unless the file has one of that name too."""
    taken = {one.instance.id for one in objects}
    last_suffix: dict[str, int] = {}
    for one in objects:
        name = one.key = one.instance.id
        if reading == 1 and one.instance.role != "target":
            continue
        if name in last_suffix:
            while one.key in taken:
                last_suffix[name] += 1
                one.key = f"{name}_{last_suffix[name]}"
            taken.add(one.key)
        last_suffix.setdefault(name, 1)


def _textured(one: SceneObject) -> Instance:
    return replace(one.instance, mesh=one.textured(), materials=()) if one.textured else one.instance
