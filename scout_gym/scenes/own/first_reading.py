"""The objects of a glTF file as reading 1 finds them. Stored runs depend on it, so it never changes."""

from dataclasses import replace

from scout_gym.scenes.gltf.extras import NodeExtras, read_extras
from scout_gym.scenes.names import is_structure, plain_text, without_number
from scout_gym.scenes.own.objects import STATED, LabelledTree, SceneObject


def first_objects(labelled: LabelledTree) -> list[SceneObject]:
    """Each named node under the root is one object, and only a whole name such as `wall_2` is structure."""
    tree = labelled.tree
    named = {i for i in tree.children if plain_text(tree.nodes[i].name) or labelled.is_stated(i)}
    names_below: set[int] = set()
    for index, children in tree.children.items():  # Children come before their parents.
        if any(child in names_below or child in named for child in children):
            names_below.add(index)
    tops = tree.roots
    while (
        len(tops) == 1 and tops[0] in names_below and not (tree.draws(tops[0]) or labelled.is_stated(tops[0]))
    ):
        tops = tree.children[tops[0]]

    objects, stack = [], tops[::-1]
    while stack:
        index = stack.pop()
        node, labels, whole = (
            tree.nodes[index],
            labelled.labels[index],
            index in named or index not in names_below,
        )
        if whole or tree.draws(index):
            name = plain_text(node.name) or plain_text(labels.category) or f"node_{index}"
            instance = labelled.instance(index, tree.mesh_of([index], whole), name, without_number(name))
            if labels.target is None and (index not in named or is_structure(instance.category)):
                ours = read_extras(tree.document, NodeExtras, node.extras, f"nodes[{index}]")
                instance = replace(instance, role=ours.role or "structure")
            objects.append(SceneObject(instance, why=STATED))
        if not whole:
            stack += tree.children[index][::-1]
    return objects
