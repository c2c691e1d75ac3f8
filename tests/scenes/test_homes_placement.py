"""Nothing floats, overlaps or blocks a door. Measured on the meshes, not with the generator's rectangles."""

from functools import cache
from itertools import combinations

import cv2
import numpy as np
import pytest

from tests.scenes.test_homes import full_scenes, hard_scenes, objects_of

TOLERANCE_M = 0.001
SAG_M = 0.03  # Cushions and duvets are not quite level.
CELL_M = 0.04
WALKER_WIDTH_M = 0.36

both_generators = pytest.mark.parametrize("scenes", [full_scenes, hard_scenes])


@cache
def corners_of(mesh):
    return mesh.positions[mesh.triangles].astype(float).transpose(1, 2, 0)


def heights_at(instance, x, y):
    """Where a vertical line meets an instance's triangles."""
    x, y, _, _ = np.linalg.solve(instance.model_to_world, (x, y, 0, 1))
    a, b, c = corners_of(instance.mesh)
    weights = np.array(
        [(p[0] - x) * (q[1] - y) - (q[0] - x) * (p[1] - y) for p, q in ((b, c), (c, a), (a, b))]
    )
    areas = weights.sum(axis=0)
    hit = (np.abs(areas) > 1e-9) & (weights * areas >= 0).all(axis=0)
    return (weights * (a[2], b[2], c[2])).sum(axis=0)[hit] / areas[hit] + instance.model_to_world[2, 3]


@both_generators
def test_everything_is_inside_its_room_and_held_up(scenes):
    for scene in scenes():
        by_id = {instance.id: instance for _, instance in objects_of(scene)}
        for placed, instance in objects_of(scene):
            (low, high), where = instance.box, (scene.name, instance.id)
            room = np.array(scene.layout["rooms"][placed["room"]]["box"])
            to_walls = np.array([*(low[:2] - room[:2]), *(room[2:] - high[:2])])
            to_ceiling = scene.layout["ceiling_m"] - high[2]
            assert min(*to_walls, low[2], to_ceiling) > -TOLERANCE_M, where
            gaps = {"floor": low[2], "ceiling": to_ceiling, "wall": to_walls.min()}
            if placed["on"] in gaps:
                assert gaps[placed["on"]] < 0.004, where
                continue
            if by_id[placed["on"]].category == "stove":  # Pans span the bars of its grate.
                continue
            # Two lines, since one may fall between two planks or two seat cushions.
            (x, y), reach = placed["pose"][:2], 0.1 * (high - low)[:2].min()
            heights = np.hstack(
                [heights_at(by_id[placed["on"]], x + step, y + step) for step in (-reach, reach)]
            )
            assert (np.abs(heights - low[2]) < SAG_M).any(), where
            assert not ((heights > low[2] + SAG_M) & (heights < high[2])).any(), where


def overlapping(boxes, others):
    """(N, M) whether boxes share more than the tolerance on every axis."""
    shared = np.minimum(boxes[:, None, 1], others[:, 1]) - np.maximum(boxes[:, None, 0], others[:, 0])
    return (shared > TOLERANCE_M).all(axis=2)


def test_no_two_boxes_overlap_except_a_thing_and_what_it_rests_on():
    for scene in full_scenes():
        placed, instances = zip(*objects_of(scene), strict=True)
        fittings = [i for i in scene.instances if i.category in ("door", "window")]
        boxes = np.array([instance.box for instance in instances])
        assert not overlapping(boxes, np.array([i.box for i in fittings])).any(), scene.name
        for a, b in np.argwhere(np.triu(overlapping(boxes, boxes), 1)):
            rests = placed[a]["on"] == placed[b]["id"] or placed[b]["on"] == placed[a]["id"]
            assert rests, (scene.name, placed[a]["id"], placed[b]["id"])


def test_rooms_are_a_wall_apart():
    for scene in full_scenes():
        for a, b in combinations([room["box"] for room in scene.layout["rooms"]], 2):
            assert max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) > 0.119, scene.name


def obstacle_boxes(scene):
    """What a person would walk into: not rugs, nor what is overhead."""
    boxes = np.array([instance.box for _, instance in objects_of(scene)])
    return boxes[(boxes[:, 1, 2] > 0.05) & (boxes[:, 0, 2] < 1.8)]


def doors_of(scene):
    return [np.reshape(o["box"], (2, 2)) for o in scene.layout["openings"] if o["kind"] != "window"]


@both_generators
def test_the_floor_on_both_sides_of_each_door_is_free(scenes):
    for scene in scenes():
        for opening in scene.layout["openings"]:
            if opening["kind"] != "window":
                low, high = np.reshape(opening["box"], (2, 2))
                through = 0.8 * (high - low < 0.2)
                approach = np.array([[[*(low - through), 0], [*(high + through), 2]]])
                assert not overlapping(obstacle_boxes(scene), approach).any(), scene.name


def walkable_regions(scene):
    """A grid in which each region that a person can walk through has its own number, and 0 is no way."""

    def cell(point):
        return tuple(np.rint((np.asarray(point)[:2] + 12) / CELL_M).astype(int).tolist())

    free = np.zeros((600, 600), np.uint8)
    for low, high in [np.reshape(room["box"], (2, 2)) for room in scene.layout["rooms"]] + doors_of(scene):
        cv2.rectangle(free, cell(low), cell(high), 1, -1)
    for low, high in obstacle_boxes(scene):
        cv2.rectangle(free, cell(low + CELL_M / 2), cell(high - CELL_M / 2), 0, -1)
    body = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(WALKER_WIDTH_M / CELL_M),) * 2)
    regions = cv2.connectedComponents(cv2.erode(free, body))[1]
    return lambda point: regions[cell(point)[::-1]]


@both_generators
def test_a_person_can_walk_from_the_outer_door_to_every_room(scenes):
    for scene in scenes():
        region_at, reached = walkable_regions(scene), set()
        for low, high in doors_of(scene):
            step = 0.45 * (high - low < 0.2)
            reached.add(max(region_at((low + high) / 2 + sign * step) for sign in (-1, 1)))
        assert len(reached) == 1 and 0 not in reached, scene.name
        joined = {
            room
            for opening in scene.layout["openings"]
            if opening["kind"] != "window"
            for room in opening["rooms"]
        }
        assert joined == {n for n, room in enumerate(scene.layout["rooms"]) if "part_of" not in room}, (
            scene.name
        )


def facing(instance):
    return -instance.model_to_world[:2, 1]


def nearest(scene, instance, categories):
    others = [other for _, other in objects_of(scene) if other.category in categories]
    other = min(others, key=lambda other: np.linalg.norm(other.centre - instance.centre))
    return other, (other.centre - instance.centre)[:2]


def test_furniture_stands_as_people_put_it():
    checked = set()
    for scene in full_scenes():
        for placed, instance in objects_of(scene):
            room, where = scene.layout["rooms"][placed["room"]]["kind"], (scene.name, instance.id)
            if instance.category in ("sofa", "corner_sofa") and room == "living_room":
                screen, towards = nearest(scene, instance, ("tv", "wall_tv"))
                assert facing(instance) @ towards > 0.97 * np.linalg.norm(towards), where
                assert facing(instance) @ facing(screen) < -0.99, where
            elif instance.category == "chair" and room in ("kitchen", "dining_room"):
                same_room = [i for p, i in objects_of(scene) if p["room"] == placed["room"]]
                (table,) = [i for i in same_room if i.category in ("dining_table", "bistro_table")]
                ahead = instance.centre[:2] + 0.5 * facing(instance)
                assert (table.box_min[:2] < ahead).all() and (ahead < table.box_max[:2]).all(), where
            elif instance.category == "bed":
                stand, towards = nearest(scene, instance, ("nightstand",))
                assert facing(stand) @ facing(instance) > 0.99 and facing(instance) @ towards < -0.6, where
            elif instance.category == "sink_cabinet":
                unit, _ = nearest(scene, instance, ("base_cabinet",))
                gap = np.maximum(unit.box_min - instance.box_max, instance.box_min - unit.box_max).max()
                assert gap < 0.005 and facing(unit) @ facing(instance) > 0.99, where
            else:
                continue
            checked.add(instance.category)
    assert checked >= {"sofa", "chair", "bed", "sink_cabinet"}
