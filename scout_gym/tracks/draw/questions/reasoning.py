"""Questions on what would happen: after some moves, after some bounces, and at a gap."""

import math
from itertools import pairwise
from random import Random

import numpy as np

from scout_gym.scenes import library
from scout_gym.tracks.draw.question import LETTERS
from scout_gym.tracks.draw.questions import setups
from scout_gym.tracks.draw.questions.photo import need
from scout_gym.tracks.draw.questions.spec import Overlay, Spec
from scout_gym.tracks.draw.questions.stage import StagedHome
from scout_gym.world.arrays import Array

_PLACES = ("first", "second", "third", "fourth")
_STRETCHES = [
    *(((-1 + n / 2, 1), (-0.5 + n / 2, 1)) for n in range(4)),
    *(((1, 1 - n), (1, -n)) for n in range(2)),
    *(((1 - n / 2, -1), (0.5 - n / 2, -1)) for n in range(4)),
    *(((-1, n - 1), (-1, n)) for n in range(2)),
]
"""Of the rim, clockwise from the far left, on a table that runs from -1 to 1 each way."""
_BALLS = ("basketball", "soccer_ball")
_FIT_MARGIN = (1.3, 1.6)  # The range of the ratio between the wider and the narrower of ball and gap.


def multihop(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """The moves name places only, so the words tell nothing of which thing ends where."""
    table = setups.Table(stage, rng, pitch_deg=(20, 32))
    props = [
        setups.prop(
            setups.any_model(rng, category), table.world(x * table.half_m[0], 0), table.pose.yaw_deg - 90
        )
        for category, x in zip(rng.sample(setups.SMALL_THINGS, 4), (-0.75, -0.25, 0.25, 0.75), strict=True)
    ]
    need(setups.are_apart(props, 0))
    photo = setups.showing(table.stage.changed(props=props), table.pose)
    row, asked, moves, hops = [f"prop{n}" for n in range(4)], rng.randrange(4), [], []
    for _ in range(3):
        before, (first, second) = list(row), sorted(rng.sample(range(4), 2))
        if rng.random() < 0.6:
            row[first], row[second] = row[second], row[first]
            moves.append(f"swap the {_PLACES[first]} and the {_PLACES[second]}")
        else:
            row.append(row.pop(first))
            moves.append(f"move the {_PLACES[first]} to the right end, closing the gap")
        hops.append({id for id in row if row.index(id) != before.index(id)})
    need(sum(row[asked] in moved for moved in hops) >= 2 and len(set(moves)) == 3)
    order = rng.sample([id for id in row if id != row[asked]], 3)
    order.insert(answer, row[asked])
    return photo.spec(
        f"Four things stand in a row on the table. Counting from the left each time: "
        f"{'; then '.join(moves)}. Which is now the {_PLACES[asked]} from the left?",
        choices=[(LETTERS[n], f"the {photo.name(id)}") for n, id in enumerate(order)],
        answer=LETTERS[answer],
    )


def prediction(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """The ball is run backwards from the middle of its last stretch, after one bounce or two."""
    table, bounces = setups.Table(stage, rng, pitch_deg=(55, 68)), 1 + round_ % 2
    half_m = table.half_m * 0.9
    for _ in range(100):
        angle = rng.uniform(0, math.tau)
        heading = np.array([math.cos(angle), math.sin(angle)]) / half_m
        way = [np.mean(_STRETCHES[answer], axis=0)]
        for _ in range(bounces + 1):
            way.append(_to_rim(way[-1], heading))
            heading = np.where(np.abs(way[-1]) > 1 - 1e-9, -heading, heading)
        start = way[-2] + (way[-1] - way[-2]) * rng.uniform(0.5, 0.8)
        legs_m = [math.dist(a * half_m, b * half_m) for a, b in pairwise([*way[:-1], start])]
        clear_of_corners = all(np.abs(point).min() < 0.75 for point in way[1:-1])
        if (
            clear_of_corners
            and min(legs_m) > 0.2
            and np.abs(start).max() < 0.75
            and 0.3 < abs(math.sin(angle)) < 0.95
        ):
            break
    else:
        need(False)
    ball = setups.prop(setups.any_model(rng, rng.choice(_BALLS)), table.world(*start * half_m), 0, 0.28)
    photo = setups.showing(table.stage.changed(props=[ball]), table.pose)

    def seen(*points: Array) -> list[list[float]]:
        return photo.project([table.world(*point * half_m) for point in points])

    marks = [
        Overlay(
            kind="arrow",
            points=seen(
                start + (way[-2] - start) * 0.035 / legs_m[-1], start + (way[-2] - start) * 0.17 / legs_m[-1]
            ),
        )
    ]
    for number, ends in enumerate(np.array(_STRETCHES, float), 1):
        outwards = np.trunc(ends.mean(axis=0)) / half_m
        marks.append(
            Overlay(
                kind="line",
                points=seen(ends[0] + outwards * 0.02, ends[0], ends[1], ends[1] + outwards * 0.02),
            )
        )
        marks.append(Overlay(kind="tag", points=seen(ends.mean(axis=0) + outwards * 0.055), text=str(number)))
    points = np.vstack([mark.points for mark in marks])
    need(np.abs(points - 0.5).max() < 0.475 and points[:, 1].max() < 0.82)
    # Nothing may stand between the camera and the table's top.
    rim_m = np.array([table.world(*np.multiply(ends[0], half_m)) for ends in _STRETCHES])
    u, v = (np.array(photo.project(rim_m)) * len(photo.ids)).astype(int).T
    need(np.abs(photo.depth_m[v, u] - photo.pose.to_camera(rim_m)[:, 0]).max() < 0.03)
    return photo.spec(
        "The yellow rectangle is a rim on the table, in 12 numbered stretches. The ball, taken as a point, "
        "rolls along the arrow and bounces off the rim as light does off a mirror. Which stretch does it "
        f"hit {('second', 'third')[bounces - 1]}?",
        *marks,
        choices=[(str(number), "") for number in range(1, 13)],
        answer=str(answer + 1),
    )


def feasibility(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """The ball is nearer than the gap in every other round, and farther in the rest."""
    pose = setups.viewpoint(stage, rng, turn_deg=25)._replace(pitch_deg=-rng.uniform(26, 32))
    typical_m, ratio = rng.uniform(0.2, 0.45), rng.uniform(*_FIT_MARGIN) ** (0.5 if answer == 0 else -0.5)
    gap_m, ball_m = typical_m * ratio, typical_m / ratio
    gap_at_m, ball_at_m = (rng.uniform(2.3, 2.8), rng.uniform(1.3, 1.7))[:: (-1) ** round_]
    box, ball = setups.any_model(rng, "cardboard_box"), setups.any_model(rng, rng.choice(_BALLS))
    width_m, side = rng.uniform(0.26, 0.32), rng.choice((-1, 1))
    box_scale, ball_scale = (
        m / library.catalogue()[model].size_m[0] for m, model in ((width_m, box), (ball_m, ball))
    )
    props = [
        setups.prop(
            box,
            setups.ahead(pose, gap_at_m, side * 0.1 + way * (gap_m + width_m) / 2),
            pose.yaw_deg - 90,
            box_scale,
        )
        for way in (-1, 1)
    ]
    props.append(
        setups.prop(
            ball, setups.ahead(pose, ball_at_m, -side * rng.uniform(0.1, 0.3) * ball_at_m), 0, ball_scale
        )
    )
    photo = setups.on_floor(stage, pose, props)
    need(not photo.rivals("prop2") and photo.rivals("prop0") == ["prop1"])
    return photo.spec(
        f"Could the {photo.name('prop2')} roll between the two cardboard boxes without touching either?",
        choices=[("yes", ""), ("no", "")],
        answer=("yes", "no")[answer],
    )


def _to_rim(point: Array, heading: Array) -> Array:
    return point + heading * ((np.sign(heading) - point) / heading).min()
