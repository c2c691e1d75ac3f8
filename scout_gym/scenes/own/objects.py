"""Which nodes of a file are its objects: a node that only groups others is looked through."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from scout_gym.scenes.gltf.extras import NodeExtras, NodeLabels, read_extras
from scout_gym.scenes.gltf.nodes import NodeTree
from scout_gym.scenes.names import plain_text
from scout_gym.scenes.own import words as vocabulary
from scout_gym.scenes.own.words import Words, head, is_thing, singular, words_of
from scout_gym.scenes.transforms import MAX_REACH_M, is_within_reach
from scout_gym.scenes.validation import validated
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh
from scout_gym.world.scene import Instance, Role

STATED = "its extras say so"
HELPER = "it is named as a collider or a coarser copy"
_GAP_SHARE = 0.03  # Of a node's size. The parts of one object are nearer to each other than this.


@dataclass(eq=False)
class SceneObject:
    """An object of a user's scene.

    Attributes:
        instance: in the world frame.
        words: what its name says.
        why: the reason for its role; empty while that is undecided.
        key: its name in the side file, which no other object has.
        textured: reads its mesh with textures, if `instance` has none.
    """

    instance: Instance
    words: Words = ()
    why: str = ""
    key: str = ""
    textured: Callable[[], Mesh] | None = None

    def decide(self, role: Role, why: str) -> None:
        self.why = why
        if role != self.instance.role:
            self.instance = replace(self.instance, role=role)


class LabelledTree:
    """A file's nodes with the labels in their `extras`. Each reading has its own way through them."""

    def __init__(self, tree: NodeTree, to_world: Array) -> None:
        self.tree, self._to_world = tree, to_world
        self.labels: dict[int, NodeLabels] = {}
        for index in tree.children:
            extras = tree.nodes[index].extras
            stated = extras if isinstance(extras, dict) else {}
            self.labels[index] = validated(NodeLabels, stated, tree.document.path, f"nodes[{index}].extras")

    def is_stated(self, index: int) -> bool:
        return any(value is not None for _, value in self.labels[index])

    def instance(self, index: int, part: tuple[Mesh, Array], name: str, category: str) -> Instance:
        """With the labels that the node states, in place of `category`. It is a target unless they say no."""
        document, labels, (mesh, to_file) = self.tree.document, self.labels[index], part
        category = category if labels.category is None else plain_text(labels.category)
        group = category if labels.group is None else plain_text(labels.group)
        ours = read_extras(document, NodeExtras, self.tree.nodes[index].extras, f"nodes[{index}]")
        role: Role = (ours.role or "structure") if labels.target is False else "target"
        if is_within_reach(mesh, self._to_world @ to_file):
            return Instance(name, mesh, self._to_world @ to_file, role, category, group)
        raise document.error(
            f"nodes[{index}] ({name!r:.80}) reaches over {MAX_REACH_M:,.0f} m from the origin",
            "Move it, or export it in metres.",
        )


class ObjectFinder(LabelledTree):
    """`split` names nodes that are to be looked through, whatever they seem to be."""

    def __init__(self, tree: NodeTree, to_world: Array, split: Collection[str]) -> None:
        super().__init__(tree, to_world)
        self._split, gltf = split, tree.document.gltf
        materials = {material.name or "" for material in gltf.materials}
        self._names: dict[int, str] = {}
        self._words: dict[int, Words] = {}
        self._boxes: dict[int, Array] = {}
        # The words of the nearest named nodes at or below each child.
        self._below: dict[int, list[Words]] = {}
        self._stated_below: set[int] = set()
        for index, children in tree.children.items():  # Children come before their parents.
            node = tree.nodes[index]
            mesh_name = None if node.mesh is None else gltf.meshes[node.mesh].name
            names = [plain_text(name) for name in (node.name, self.labels[index].category, mesh_name)]
            words = next(filter(None, (words_of(name, materials) for name in names)), ())
            self._names[index] = names[0] or names[1] or (words and names[2]) or f"node_{index}"
            self._words[index] = words
            for child in children:  # Cinema 4D and trimesh name a part for each material in this way.
                if self._names[child].startswith((f"{names[0]}-", f"{names[0]}#")) and not self._below[child]:
                    self._words[child] = self._words[child] if vocabulary.is_collection(words) else ()
            below = (([self._words[c]] if self._words[c] else self._below[c]) for c in children)
            self._below[index] = list(dict.fromkeys(words for several in below for words in several))
            if any(child in self._stated_below or self.is_stated(child) for child in children):
                self._stated_below.add(index)
            own = [tree.own_box(index)] if tree.draws(index) else []
            corners = np.vstack([*own, *(self._boxes[child] for child in children)])
            self._boxes[index] = np.array([corners.min(axis=0), corners.max(axis=0)])

    def objects(self) -> list[SceneObject]:
        found = list(self._walk())
        # A kit may put its own name before every one of its objects.
        names = {words for _, _, words in found if words and vocabulary.says_structure(words) != "yes"}
        shared = takewhile(lambda column: len(set(column)) == 1, zip(*(n[:-1] for n in names), strict=False))
        prefix = len(list(shared)) if len(names) > 3 else 0
        objects = []
        for index, part, words in found:
            words = words[prefix:] if words in names else words
            name, labels = self._names[index], self.labels[index]
            plain = "".join(takewhile(str.isalpha, self.tree.nodes[index].name or "")).lower() or "object"
            instance = self.instance(index, part, name, vocabulary.category_of(words) or plain)
            one = SceneObject(instance, words if labels.category is None else words_of(labels.category))
            if labels.target is not None or (
                labels.category and vocabulary.says_structure(one.words) != "yes"
            ):
                one.why = STATED
            elif vocabulary.is_helper(name):
                one.decide("distractor", HELPER)
            objects.append(one)
        return objects

    def _walk(self) -> Iterator[tuple[int, tuple[Mesh, Array], Words]]:
        tree = self.tree
        stack: list[tuple[int, Words, bool]] = [(root, (), len(tree.roots) == 1) for root in tree.roots[::-1]]
        while stack:
            index, inherited, is_alone = stack.pop()
            words, children = self._words[index] or inherited, tree.children[index]
            if children and not self._is_group(index, is_alone):
                yield index, tree.mesh_of([index]), words
                continue
            yield from ((index, copy, words) for copy in tree.own_copies(index))
            # The nameless children of `Walls` are walls, and those of `Chairs` are chairs.
            if is_thing(words) and _is_plural(words):
                words = (*words[:-1], singular(words[-1]))
            elif not vocabulary.is_surface(words):
                words = ()
            is_alone = is_alone and len(children) == 1 and not tree.draws(index)
            stack += [(child, words, is_alone) for child in children[::-1]]

    def _is_group(self, index: int, is_alone: bool) -> bool:
        """Whether a node's children are objects of their own. `is_alone` if it holds the whole file."""
        words, below, children = self._words[index], self._below[index], self.tree.children[index]
        if self._names[index] in self._split:
            return True
        if self.is_stated(index):
            return False
        if index in self._stated_below or vocabulary.is_collection(words) or (below and not words):
            return True
        if below and (vocabulary.is_surface(words) or any(map(vocabulary.is_surface, below))):
            return True
        if self.tree.draws(index):
            return False
        if is_alone and (below or not words or (len(children) > 1 and not is_thing(words))):
            return True
        if vocabulary.says_structure(words) == "yes":
            return False
        things = {head(named) for named in below if is_thing(named)}
        apart = _are_apart([self._boxes[child] for child in children])
        if is_thing(words):  # Such as `Chairs`, or a `Table` that holds a table and its chairs.
            return (apart and _is_plural(words)) or (head(words) in things and len(things) > 1)
        mostly_things = 2 * sum(map(is_thing, below)) > len(below)
        return mostly_things or (apart and bool(below or not words))


def _is_plural(words: Words) -> bool:
    return singular(words[-1]) != words[-1]


def _are_apart(boxes: Sequence[Array]) -> bool:
    """Whether empty space divides the boxes along some axis."""
    lows, highs = np.sort(np.array(boxes), axis=0).transpose(1, 0, 2)
    return bool((lows[1:] - highs[:-1] > _GAP_SHARE * (highs[-1] - lows[0]).max()).any())
