"""Questions on acting: what can be used, what a move shows, and which way to walk."""

import math
from itertools import combinations
from random import Random

import cv2
import numpy as np
from scipy import ndimage

from scout_gym.tracks.draw.metrics import frechet, resampled
from scout_gym.tracks.draw.parsing.alignment import copy_of
from scout_gym.tracks.draw.parsing.choices import likeness
from scout_gym.tracks.draw.parsing.grid import ShortestPaths
from scout_gym.tracks.draw.parsing.shapes import drop_specks
from scout_gym.tracks.draw.question import LETTERS
from scout_gym.tracks.draw.questions import setups
from scout_gym.tracks.draw.questions.photo import need
from scout_gym.tracks.draw.questions.spec import SIDE_PX, Overlay, Shot, Spec
from scout_gym.tracks.draw.questions.stage import StagedHome
from scout_gym.tracks.draw.questions.understanding import chance_of
from scout_gym.world.arrays import Array

PATH_TOLERANCE = 0.1  # A walk passes at a Fréchet distance under this share of the picture.
_USES = {
    "to sit on": (
        "sofa corner_sofa armchair chair office_chair stool bar_stool bench bean_bag piano_bench "
        "chaise_longue child_chair deck_chair",
        "ottoman bed single_bed bunk_bed toilet bidet high_chair potty step_stool rocking_horse "
        "exercise_bike day_bed bicycle tricycle stroller wheelchair trunk",
    ),
    "to sleep in": ("bed single_bed bunk_bed crib", "sofa corner_sofa day_bed chaise_longue stroller"),
    "to keep food cold": ("fridge chest_freezer", "water_cooler"),
    "to wash or dry clothes": ("washing_machine clothes_dryer", "clothes_rack towel_radiator laundry_basket"),
    "to wash one's whole body in": ("bathtub", "shower"),
    "to watch films on": ("tv wall_tv", "monitor computer laptop tablet projector"),
    "to throw rubbish into": (
        "trash_can recycling_bin",
        "bucket storage_bin laundry_basket wicker_basket dustpan",
    ),
    "to cook or heat food": (
        "stove oven cooktop microwave toaster_oven toaster rice_cooker sandwich_maker deep_fryer table_grill",
        "cooking_pot saucepan frying_pan kettle coffee_machine moka_pot utensil_pot utensil_rack spatula "
        "ladle",
    ),
}
"""What serves each purpose, and what people would disagree about, which must be out of view."""
_MOVES = {
    "turns 35 degrees to the left": (0.0, 0.0, 35),
    "turns 35 degrees to the right": (0.0, 0.0, -35),
    "moves 0.8 m forward": (0.8, 0.0, 0),
    "moves 0.8 m back": (-0.8, 0.0, 0),
}
_CELL_M, _BODY_RADIUS_M, _STEP_M = 0.05, 0.18, 0.06  # A walker steps over what is lower than `_STEP_M`.


def affordance(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    photo, use = setups.open_view(stage, setups.viewpoint(stage, rng)), list(_USES)[round_ % len(_USES)]
    serving, doubtful = (
        [id for id in photo.pixels if stage.things[id].category in names.split()] for names in _USES[use]
    )
    need(serving and not doubtful and 0.015 < chance_of(photo, serving) < 0.3)
    need(any(photo.is_clear(id, 0.6, 3000) for id in serving))
    region = np.any([photo.mask(id) for id in serving], axis=0)
    need(drop_specks(region, radius_px=2).sum() > 0.95 * region.sum())  # No one could trace filigree.
    return photo.spec(
        f"Find everything in view that is made {use}.", subjects=serving, chance=chance_of(photo, serving)
    )


def navigation(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """The candidates are the views after each of the four moves. A model that draws is shown none of them."""
    photo = setups.open_view(stage, setups.viewpoint(stage, rng))
    pose, shots = photo.pose, {}
    for move, (forward_m, left_m, turn_deg) in _MOVES.items():
        x, y, _ = setups.ahead(pose, forward_m, left_m)
        moved = pose._replace(x=x, y=y, yaw_deg=pose.yaw_deg + turn_deg)
        need(
            setups.is_free(stage, moved.position)
            and setups.room_at(stage, (x, y)) == setups.room_at(stage, pose[:2])
        )
        shots[move] = Shot(pose=list(setups.open_view(stage, moved).pose))
    now, *views = (stage.picture(shot) for shot in (Shot(pose=list(pose)), *shots.values()))
    need(
        all(likeness(a, b) < 0.6 for a, b in combinations(views, 2))
        and all(copy_of(v, now) < 0.6 for v in views)
    )
    move = list(_MOVES)[(answer + round_) % len(_MOVES)]
    order = rng.sample([other for other in _MOVES if other != move], 3)
    order.insert(answer, move)
    return photo.spec(
        f"The camera that took this picture {move}, staying at the same height and tilt. "
        "What does it see then?",
        options=[shots[each] for each in order],
        choices=[(label, "") for label in LETTERS[:4]],
        answer=LETTERS[answer],
    )


def trajectory(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """A straight line fails, and there is no other way round that is nearly as short."""
    # What hangs over head height would hide the floor, and is in no one's way.
    stage = stage.changed(id for id, thing in stage.things.items() if thing.box_min[2] > 1.2)
    free, corner_m = _floor(stage)
    cells = np.argwhere(ndimage.binary_erosion(free, iterations=2))
    need(len(cells))
    out = ShortestPaths(free.astype(float), cells[rng.randrange(len(cells))], fine=True)
    for _ in range(30):
        goal = out.nearest(cells[rng.randrange(len(cells))])
        path = stage.plan.pixels(corner_m + (out.to(goal) + 0.5) * _CELL_M) / SIDE_PX
        if math.dist(path[0], path[-1]) > 0.25 and frechet(path, path[[0, -1]]) > 1.4 * PATH_TOLERANCE:
            break
    else:
        need(False)
    nearly = np.zeros_like(free)
    detours = out.costs + ShortestPaths(free.astype(float), out.cells[goal], fine=True).costs
    nearly[tuple(out.cells[detours < 1.2 * out.costs[goal]].T)] = True
    need((ndimage.binary_fill_holes(nearly) == nearly).all() and np.abs(path - 0.5).max() < 0.44)
    path = resampled(path, 60).round(4).tolist()
    marks = [
        Overlay(kind="dot", points=[path[0]], text="start"),
        Overlay(kind="ring", points=[path[-1]], text="goal"),
    ]
    return Spec(
        home=stage.home,
        hidden=stage.hidden,
        shots=[Shot(marks=marks)],
        text="This is a home from above. Find the shortest way to walk from the start to the goal, round the "
        "furniture and through doorways.",
        answer=path,
    )


def _floor(stage: StagedHome) -> tuple[Array, Array]:
    """The cells, by x and then y, in which a person can stand; and the grid's lowest corner."""
    layout, (corner_m, far_m) = stage.layout, stage.scene.box[:, :2]
    free = np.zeros(np.ceil((far_m - corner_m) / _CELL_M).astype(int) + 1, np.uint8)

    def fill(points_m: Array, value: int) -> None:
        points = ((points_m - corner_m) / _CELL_M - 0.5)[:, ::-1]
        cv2.fillConvexPoly(free, cv2.convexHull(np.rint(points).astype(np.int32)), value)

    doorways = [opening for opening in layout["openings"] if opening["kind"] == "doorway"]
    areas = [(room["box"], 1) for room in layout["rooms"]] + [(door["box"], -1) for door in doorways]
    for (x0, y0, x1, y1), inwards in areas:
        inset_m = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * _CELL_M / 2  # Or thin walls would vanish.
        fill(np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]) + inset_m * inwards, 1)
    for thing in stage.things.values():
        if thing.box_max[2] > _STEP_M:
            fill(thing.world_positions()[:, :2], 0)
    return ndimage.distance_transform_edt(free) * _CELL_M > _BODY_RADIUS_M, corner_m
