"""Questions on what is there: how many, how near, facing which way, and how large."""

import math
from itertools import combinations
from random import Random

import numpy as np

from scout_gym.scenes import library
from scout_gym.tracks.draw.parsing.zones import DIRECTIONS
from scout_gym.tracks.draw.question import LETTERS
from scout_gym.tracks.draw.questions import setups
from scout_gym.tracks.draw.questions.photo import LabelledPhoto, need, words
from scout_gym.tracks.draw.questions.spec import SIDE_PX, Overlay, Prop, Spec
from scout_gym.tracks.draw.questions.stage import LENS, StagedHome

SEATS = ("chair", "armchair", "office_chair")
_STANDING = ("potted_plant", "fire_extinguisher", "trash_can", "chair", "stool", "suitcase", "teddy_bear")
_LEAST_DEPTH_RATIO = 1.25  # The far point of a depth question is over this many times as far as the near one.
_SIZE_STEP = 1.3  # Each prop of a size question is this many times as tall as the next.


def counting(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """Among other things, whose number makes up the total, so that the total tells nothing."""
    table, count = setups.Table(stage, rng), answer + 1
    wanted, *others = (setups.any_model(rng, category) for category in rng.sample(setups.SMALL_THINGS, 4))
    props: list[Prop] = []
    for model in [wanted] * count + [others[n % 3] for n in range(rng.randint(7, 9) - count)]:
        for _ in range(40):
            x, y = (rng.uniform(-1, 1) * (half_m - 0.07) for half_m in table.half_m)
            # Roughly facing the camera: from behind, a clock is only a block.
            placed = setups.prop(model, table.world(x, y), table.pose.yaw_deg - 90 + rng.uniform(-40, 40))
            if setups.are_apart([*props, placed], 0.03):
                break
        else:
            need(False)
        props.append(placed)
    photo, subjects = (
        LabelledPhoto(table.stage.changed(props=props), table.pose),
        [f"prop{n}" for n in range(count)],
    )
    need(all(photo.is_clear(id, 0.8, 350) for id in subjects) and set(photo.rivals("prop0")) <= set(subjects))
    middles = [photo.box(id).mean(axis=0) for id in subjects]
    need(all(math.dist(a, b) > 0.07 for a, b in combinations(middles, 2)))
    name = photo.name("prop0")
    return photo.spec(f"How many {name}s are on the table?", answer=count, subjects=subjects)


def depth(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """In every other round the nearer point is the higher, so that height in the picture tells nothing."""
    photo = setups.open_view(stage, setups.viewpoint(stage, rng))
    points = []
    for _ in range(60):
        u, v = rng.randrange(40, SIDE_PX - 40), rng.randrange(50, SIDE_PX - 40)
        around = np.s_[v - 8 : v + 9, u - 8 : u + 9]
        if np.ptp(photo.ids[around]) == 0 and np.ptp(photo.depth_m[around]) < 0.06 * photo.depth_m[v, u]:
            ray = math.hypot(1, math.hypot(u - SIDE_PX / 2, v - SIDE_PX / 2) / LENS.focal_px)
            points.append((float(photo.depth_m[v, u]), float(photo.depth_m[v, u]) * ray, u, v))
    pairs = [
        (near, far)
        for near, far in combinations(sorted(points), 2)
        # Nearer both along the view and in a straight line, whichever is meant.
        if all(_LEAST_DEPTH_RATIO < far[n] / near[n] < 2 for n in (0, 1))
        and (far[3] - near[3]) * (-1) ** round_ > 30
        and math.dist(near[2:], far[2:]) > 90
    ]
    need(pairs)
    places = [[(u + 0.5) / SIDE_PX, (v + 0.5) / SIDE_PX] for *_, u, v in rng.choice(pairs)][:: (-1) ** answer]
    return photo.spec(
        "Which point is nearer to the camera: the middle of ring A, or of ring B?",
        *(
            Overlay(kind="ring", points=[place], text=label)
            for place, label in zip(places, "AB", strict=True)
        ),
        choices=[("A", ""), ("B", "")],
        answer="AB"[answer],
        places=places,
    )


def orientation(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    pose = setups.viewpoint(stage, rng)
    spot_m = setups.ahead(pose, rng.uniform(1.9, 2.6), rng.uniform(-0.3, 0.3))
    # With a yaw 90 degrees short of the line of sight, a model faces the camera. `DIRECTIONS` go clockwise.
    yaw_deg = pose.looking_at(pose.position, spot_m).yaw_deg - 90 - 45 * answer + rng.uniform(-6, 6)
    seat = setups.prop(setups.any_model(rng, rng.choice(SEATS)), spot_m, yaw_deg)
    photo = setups.on_floor(stage, pose._replace(pitch_deg=-rng.uniform(20, 26)), [seat])
    return photo.spec(
        f"Which way does the {photo.name('prop0')} in the yellow box face? Front is towards the camera, "
        "back is away from it, and left and right are as in the picture.",
        photo.boxed("prop0"),
        choices=[(direction, "") for direction in DIRECTIONS],
        answer=list(DIRECTIONS)[answer],
    )


def size(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """One model at three scales. The tallest is at each of three distances in turn, and looks tallest
    only when it is the nearest.
    """
    pose = setups.viewpoint(stage, rng, turn_deg=20)._replace(pitch_deg=-rng.uniform(22, 28))
    category = rng.choice(_STANDING)
    model = setups.any_model(rng, category)
    scale = rng.uniform(0.5, 0.7) / max(library.catalogue()[model].size_m)
    steps = rng.sample([1, 2], 2)
    steps.insert(answer, 0)
    others_m = [rng.uniform(1.3, 1.6), rng.uniform(2.1, 2.6), rng.uniform(2.8, 3.6)]
    own_m = others_m.pop(round_ % 3)
    rng.shuffle(others_m)
    props = []
    for step, slope in zip(steps, (0.32, 0, -0.32), strict=True):
        forward_m = others_m.pop() if step else own_m
        spot_m = setups.ahead(pose, forward_m, forward_m * slope)
        props.append(
            setups.prop(model, spot_m, pose.yaw_deg - 90 + rng.uniform(-25, 25), scale / _SIZE_STEP**step)
        )
    need(setups.are_apart(props))
    photo = setups.on_floor(stage, pose, props)
    boxes = np.array([photo.box(f"prop{n}") for n in range(3)])
    need((np.ptp(boxes[..., 1], axis=1).argmax() == answer) == (round_ % 3 == 0))
    need((boxes[1:, 0, 0] > boxes[:-1, 1, 0] + 0.03).all())
    return photo.spec(
        f"Three {words(category)}s stand on the floor, in the yellow boxes. Which is the tallest in reality?",
        *(photo.boxed(f"prop{n}", LETTERS[n]) for n in range(3)),
        choices=[(label, "") for label in "ABC"],
        answer=LETTERS[answer],
        places=boxes.mean(axis=1).round(4).tolist(),
    )
