"""Rooms made of boxes, written without the product's code. Boxes are given Z-up, as they should load."""

import json
import warnings

import numpy as np

from scout_gym import load_scene
from tests.scenes.gltf_files import File, fresh
from tests.support import DATA

CASES = DATA / "own_scenes"
SHELL = [
    ("floor", (-0.1, -0.1, -0.1), (5.1, 4.1, 0)),
    ("ceiling", (-0.1, -0.1, 2.6), (5.1, 4.1, 2.7)),
    ("wall", (-0.1, 0, 0), (0, 4, 2.6)),
    ("wall", (5, 0, 0), (5.1, 4, 2.6)),
    ("wall", (0, -0.1, 0), (5, 0, 2.6)),
    ("wall", (0, 4, 0), (5, 4.1, 2.6)),
]
SOFA = ("sofa", (0.3, 0.2, 0), (2.3, 1.1, 0.8))
TABLE = ("table", (2.6, 1.8, 0), (3.8, 2.6, 0.75))
MUG = ("mug", (3, 2, 0.75), (3.1, 2.1, 0.87))
CHAIR = ("chair", (4.2, 3.2, 0), (4.7, 3.7, 0.9))
FURNITURE = [SOFA, TABLE, MUG, CHAIR]
START = (1, 3, 1.45, 0, -12)


def named(name, box):
    return (name, *box[1:])


def shifted(box, by):
    return (box[0], np.add(box[1], by), np.add(box[2], by))


def room(*items, turn=None):
    """An item is `(name, low, high)`, `(name, [items])`, or `(name, low, high, [items])`.

    `turn` is a 3x3 matrix that is applied to the whole file.
    """
    file = File()
    file.mesh()

    def add(item, undo, root=False):
        name, *rest = item
        matrix, more = np.eye(4), {}
        if len(rest) > 1:
            low, high = (np.array([x, z, -y], float) for x, y, z in rest[:2])
            matrix = np.diag([*np.abs(high - low), 1])
            matrix[:3, 3], more["mesh"] = (low + high) / 2, 0
        if len(rest) != 2:
            more["children"] = [add(child, np.linalg.inv(matrix)) for child in rest[-1]]
        return file.node(name, root, matrix=(undo @ matrix).T.ravel().tolist(), **more)

    whole = np.eye(4)
    whole[:3, :3] = np.eye(3) if turn is None else turn
    for item in items:
        add(item, whole, root=True)
    return file


def quietly(path, **keywords):
    with warnings.catch_warnings(action="ignore"):
        return load_scene(path, **keywords)


def loaded(folder, *items, turn=None, **keywords):
    return quietly(room(*items, turn=turn).save(fresh(folder)), **{"camera_start": START, **keywords})


def case(name):
    """A case's scene file, and what should hold of it."""
    expected = json.loads((CASES / name / "expected.json").read_text())
    return CASES / name / expected["input"], expected


def categories(scene):
    return [target.category for target in scene.targets]


def assert_has_boxes(scene, boxes, tolerance_m=1e-5):
    assert {target.id for target in scene.targets} == boxes.keys()
    for target in scene.targets:
        np.testing.assert_allclose(target.box, boxes[target.id], atol=tolerance_m)
