"""A user's glTF as a scene: which nodes are objects, and what they are called."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from scout_gym.errors import ScoutError
from scout_gym.scenes.folder import DataFolder, LoadLog
from scout_gym.scenes.gltf.document import Document
from scout_gym.scenes.gltf.extras import NodeExtras, NodeLabels, SceneExtras, read_extras
from scout_gym.scenes.gltf.nodes import NodeTree
from scout_gym.scenes.names import is_structure, plain_text, without_number
from scout_gym.scenes.scale_check import MAX_REACH_M, is_within_reach, warn_if_out_of_sight
from scout_gym.scenes.selection import Options, keep_targets, nearest_first
from scout_gym.scenes.start import choose_start
from scout_gym.scenes.transforms import Y_UP_TO_WORLD
from scout_gym.scenes.validation import validated
from scout_gym.world.camera import Pose
from scout_gym.world.lighting import Lighting
from scout_gym.world.scene import Instance, Role, Scene


def load_gltf_scene(path: Path, options: Options, log: LoadLog) -> Scene:
    """The scene in the `.glb` or `.gltf` file at an absolute path."""
    document = Document(path, DataFolder(path.parent, log))
    with np.errstate(all="ignore"):  # What overflows is refused by name.
        tree = NodeTree(document)
        stored = read_extras(document, SceneExtras, tree.scene.extras, f"scenes[{document.gltf.scene}]")
        instances = _with_unique_ids(list(_Objects(tree)))
    targets = [instance for instance in instances if instance.role == "target"]
    if not targets:
        found = ", ".join(repr(instance.id) for instance in instances[:5])
        raise document.error(
            f"it has no targets, only structure ({found})",
            "Make each object a node of its own, named other than floor, wall, ceiling, stage, door or "
            'window, or put "target": true in its extras.',
        )
    start = options.camera_start
    if start is None and stored.camera_start:
        try:
            start = Pose.parse(stored.camera_start)
        except ScoutError as cause:
            raise document.error(str(cause).rstrip("."), "Correct it, or pass camera_start.") from None
    start = start or choose_start(instances)
    kept = nearest_first(targets, start)[: options.target_count]
    for message in stored.warnings:
        log.warn(message)
    warn_if_out_of_sight(path, kept, start, log)
    lighting = stored.lighting.lighting() if stored.lighting else Lighting()
    drawn = keep_targets(instances, kept, options.distractors)
    return Scene(path.name, drawn, start, lighting, stored.kind, warnings=tuple(log.warnings))


class _Objects:
    def __init__(self, tree: NodeTree) -> None:
        self._tree = tree
        self._labels: dict[int, NodeLabels] = {}
        self._names_below: set[int] = set()
        for index, children in tree.children.items():  # Children come before their parents.
            extras = tree.nodes[index].extras
            stated = extras if isinstance(extras, dict) else {}
            self._labels[index] = validated(NodeLabels, stated, tree.document.path, f"nodes[{index}].extras")
            if any(child in self._names_below or self._is_named(child) for child in children):
                self._names_below.add(index)

    def __iter__(self) -> Iterator[Instance]:
        tree, tops = self._tree, self._tree.roots
        while len(tops) == 1 and self._is_wrapper(tops[0]):
            tops = tree.children[tops[0]]
        stack = tops[::-1]
        while stack:
            index = stack.pop()
            if self._is_named(index) or index not in self._names_below:
                yield self._instance(index, with_children=True)
                continue
            if tree.draws(index):
                yield self._instance(index, with_children=False)
            stack += tree.children[index][::-1]

    def _is_stated(self, index: int) -> bool:
        return any(value is not None for _, value in self._labels[index])

    def _is_named(self, index: int) -> bool:
        return bool(plain_text(self._tree.nodes[index].name)) or self._is_stated(index)

    def _is_wrapper(self, index: int) -> bool:
        return index in self._names_below and not self._tree.draws(index) and not self._is_stated(index)

    def _instance(self, index: int, with_children: bool) -> Instance:
        document, node, labels = self._tree.document, self._tree.nodes[index], self._labels[index]
        name = plain_text(node.name) or plain_text(labels.category) or f"node_{index}"
        category = without_number(name) if labels.category is None else plain_text(labels.category)
        group = category if labels.group is None else plain_text(labels.group)
        is_target = labels.target
        if is_target is None:
            is_target = self._is_named(index) and not is_structure(category)
        ours = read_extras(document, NodeExtras, node.extras, f"nodes[{index}]")
        role: Role = "target" if is_target else ours.role or "structure"
        mesh, to_file = self._tree.mesh_of([index], with_children)
        if is_within_reach(mesh, to_file):
            return Instance(name, mesh, Y_UP_TO_WORLD @ to_file, role, category, group)
        raise document.error(
            f"nodes[{index}] ({name!r:.80}) reaches over {MAX_REACH_M:,.0f} m from the origin",
            "Move it, or export it in metres.",
        )


def _with_unique_ids(instances: list[Instance]) -> list[Instance]:
    """The second target called `chair` becomes `chair_2`, unless the file has one of that name too."""
    taken = {instance.id for instance in instances}
    last_suffix: dict[str, int] = {}
    for place, instance in enumerate(instances):
        name = instance.id
        if instance.role != "target":
            continue
        if name not in last_suffix:
            last_suffix[name] = 1
            continue
        while (unique := f"{name}_{last_suffix[name] + 1}") in taken:
            last_suffix[name] += 1
        taken.add(unique)
        instances[place] = replace(instance, id=unique)
    return instances
