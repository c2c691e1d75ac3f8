"""The fixed questions and their generator. Each answer is worked out again, by another route."""

import math
import re
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
import pytest

from scout_gym.task.collisions import is_clear
from scout_gym.tracks.draw.metrics import frechet
from scout_gym.tracks.draw.protocols import pool
from scout_gym.tracks.draw.question import digest_of
from scout_gym.tracks.draw.questions.photo import akin
from scout_gym.tracks.draw.questions.stage import LENS, StagedHome
from scout_gym.tracks.draw.questions.suite import benchmark_of, stored_specs
from scout_gym.tracks.draw.questions.tasks import TASKS
from scout_gym.tracks.draw.questions.tasks import question as make_question
from scout_gym.world.camera import Pose
from tests.vlm.conftest import scores

specs = cache(stored_specs)


def test_there_are_14_tasks_in_four_levels_with_every_answer_equally_often():
    benchmark = benchmark_of(specs())
    assert len({question.id for question in benchmark.questions}) == len(specs()) >= 470
    assert sorted(Counter(task.level for task in TASKS.values()).values()) == [3, 3, 4, 4]
    assert all(protocol.graph for protocol in benchmark.protocols.values()) and len(benchmark.protocols) == 14
    for question in benchmark.questions:
        benchmark.protocols[question.task].check(question)
    for name, task in TASKS.items():
        if task.answers > 1:
            counts = Counter(spec.answer for spec in specs() if spec.task == name)
            assert len(counts) == task.answers and len(set(counts.values())) == 1, name


def test_the_released_questions_and_protocols_never_change():
    assert digest_of([q.digest for q in benchmark_of(specs()).questions])[:16] == "9fb4c697d1b5eb3c"
    released = "count depth direction binary label label_slots point pick mask state path fallback"
    assert digest_of([pool()[name].digest for name in released.split()])[:16] == "25c913b2f8c55904"


def test_height_in_the_picture_does_not_give_away_depth():
    depths = [spec for spec in specs() if spec.task == "depth"]
    lower = ["AB"[spec.places[1][1] > spec.places[0][1]] == spec.answer for spec in depths]
    assert np.mean(lower) == 0.5


def named(stage, pose, name):
    """The things in view that go by this name."""
    numbers = np.unique(stage.labels(pose).ids)
    return [
        i
        for i in map(stage.scene.instances.__getitem__, numbers)
        if i.category == name.lower().replace(" ", "_")
    ]


def octant(forward, left):
    names = "front front-left left back-left back back-right right front-right"
    return names.split()[round(math.atan2(left, forward) / (math.pi / 4)) % 8]


def counting(spec, stage, pose):
    return len(named(stage, pose, re.search("many (.+)s are", spec.text)[1]))


def depth(spec, stage, pose):
    def reach(place):
        ray = pose.camera_to_world @ LENS.rays(np.multiply(place, 512))
        ends = (pose.position + ray * step for step in np.arange(0.1, 20, 0.05))
        return next(n for n, end in enumerate(ends) if not is_clear(stage.scene, pose.position, end))

    return "AB"[reach(spec.places[1]) < reach(spec.places[0])]


def orientation(spec, stage, pose):
    seat = stage.things["prop0"]
    away, left, _ = (
        Pose.looking_at(pose.position, seat.centre)._replace(pitch_deg=0).camera_to_world.T
        @ -seat.model_to_world[:3, 1]
    )
    return octant(-away, left)


def size(spec, stage, pose):
    tallest = max((stage.things[f"prop{n}"] for n in range(3)), key=lambda thing: thing.box_max[2])
    place = LENS.project(pose.to_camera(tallest.centre)) / 512
    return "ABC"[np.linalg.norm(spec.places - place, axis=1).argmin()]


def relationship(spec, stage, pose):
    first, relation, second = re.search(
        r"the (.+) is (?:to the )?(\w+) .*(?:of|than) the (.+)\.", spec.text
    ).groups()
    (a,), (b,) = ([pose.to_camera(t.centre) for t in named(stage, pose, name)] for name in (first, second))
    holds = {
        "left": a[1] / a[0] > b[1] / b[0],
        "right": a[1] / a[0] < b[1] / b[0],
        "nearer": a[0] < b[0],
        "farther": a[0] > b[0],
    }
    return str(holds[relation]).lower()


def perspective(spec, stage, pose):
    (thing,) = named(stage, pose, re.search(r"you is the (.+)\?", spec.text)[1])
    x, y, *_ = np.linalg.solve(stage.things["prop0"].model_to_world, [*thing.centre, 1])
    return octant(-y, x)


def mental_modeling(spec, stage, pose):
    name = re.search("Where is the (.+) that", spec.text)[1]
    (thing,) = named(stage, spec.shots[1].pose, name)
    assert not named(stage, pose, name)
    forward, left, _ = pose._replace(pitch_deg=0).to_camera(thing.centre)
    return "B" if -forward > abs(left) else "AC"[int(left < 0)]


def grounding(spec, stage, pose):
    kind, relation, other = re.search(r"Find the (.+) that is (\w+) \w+ the (.+)\.", spec.text).groups()
    (landmark,), twins = named(stage, pose, other), named(stage, pose, kind)
    assert len(twins) > 1
    return [
        (min if relation == "nearest" else max)(twins, key=lambda t: math.dist(t.centre, landmark.centre)).id
    ]


def multihop(spec, stage, pose):
    row = sorted((stage.things[f"prop{n}"] for n in range(4)), key=lambda t: -pose.to_camera(t.centre)[1])
    for clause in re.split(r"[;.] ", spec.text.partition(":")[2]):
        places = [
            ["first", "second", "third", "fourth"].index(w)
            for w in re.findall("first|second|third|fourth", clause)
        ]
        if "swap" in clause:
            row = [row[dict([places, places[::-1]]).get(n, n)] for n in range(4)]
        elif "move" in clause:
            row = [*row[: places[0]], *row[places[0] + 1 :], row[places[0]]]
    return next(
        label for label, text in spec.choices if text[4:].replace(" ", "_") == row[places[0]].category
    )


def prediction(spec, stage, pose):
    """Rolled in small steps, from the marks alone."""

    def on_table(points):
        rays = LENS.rays(np.multiply(points, 512)) @ pose.camera_to_world.T
        return (pose.position + rays * (spec.props[0].pose[2] - pose.z) / rays[:, 2:])[:, :2]

    arrow, *rim = spec.shots[0].marks
    corners = on_table([mark.points[1] for mark in rim if mark.kind == "line"])
    axes = np.array([corners[4] - corners[0], corners[10] - corners[0]]).T
    place, tip = np.linalg.solve(axes, (on_table(arrow.points) - corners[0]).T).T
    step, hits = (tip - place) / 200, 2 if "second" in spec.text else 3
    while hits:
        place = place + step
        outside = ((place < 0) & (step < 0)) | ((place > 1) & (step > 0))
        step, hits = np.where(outside, -step, step), hits - outside.any()
    middles = (corners + np.roll(corners, -1, axis=0)) / 2
    return [mark.text for mark in rim if mark.text][
        np.linalg.norm(middles - corners[0] - axes @ place, axis=1).argmin()
    ]


def feasibility(spec, stage, pose):
    right, left, ball = (pose.to_camera(stage.things[f"prop{n}"].world_positions())[:, 1] for n in range(3))
    # The widest part of the ball that is no higher than the boxes.
    radius_m, height_m = np.ptp(ball) / 2, stage.things["prop0"].box_max[2]
    width_m = 2 * math.sqrt(radius_m**2 - max(radius_m - height_m, 0) ** 2)
    return "yes" if width_m < left.min() - right.max() else "no"


def navigation(spec, stage, pose):
    for (label, _), shot in zip(spec.choices, spec.options, strict=True):
        forward_m, turn_deg = (
            pose._replace(pitch_deg=0).to_camera(shot.pose[:3])[0],
            shot.pose[3] - pose.yaw_deg,
        )
        moved = f"{abs(forward_m):.1f} m {'forward' if forward_m > 0 else 'back'}"
        turned = f"{abs(turn_deg):.0f} degrees to the {'left' if turn_deg > 0 else 'right'}"
        if (moved if abs(turn_deg) < 1 else turned) in spec.text:
            return label
    return None


def trajectory(spec, stage, pose):
    plan = stage.plan
    points_m = (np.multiply(spec.answer, 512) - 256) / (plan.px_per_m, -plan.px_per_m) + plan.centre_m
    for height_m in (0.15, 0.4, 0.7):
        for a, b in pairwise(points_m):
            assert is_clear(stage.scene, (*a, height_m), (*b, height_m))
    assert (
        frechet(spec.answer, [spec.answer[0], spec.answer[-1]])
        > TASKS["trajectory"].metric_config["success_dfd"]
    )
    return spec.answer


def affordance(spec, stage, pose):
    shown = [stage.scene.instances[n] for n in np.unique(stage.labels(pose).ids)]
    kinds = {stage.things[id].category for id in spec.subjects}
    return [thing.id for thing in shown if thing.category in kinds]


def check(spec):
    stage, pose = StagedHome(spec.home, spec.hidden, spec.props), spec.shots[0].pose
    found = globals()[spec.task](spec, stage, pose and Pose(*pose))
    assert found == (spec.subjects if spec.answer is None else spec.answer), spec.id


@pytest.mark.parametrize("task", TASKS)
def test_answers_follow_from_the_geometry(task):
    for spec in [spec for spec in specs() if spec.task == task][:4]:
        check(spec)
    check(make_question(task, ["val/1", "val/2", "val/5", "val/9"], Random(1), TASKS[task].answers - 1, 0))


@pytest.mark.parametrize("task", TASKS)
def test_a_hard_home_gives_every_kind_of_question(task):
    check(make_question(task, ["hard80/flat_04", "hard80/flat_20", "hard80/flat_30"], Random(0), 0, 0))


def test_in_a_hard_home_a_look_alike_is_a_rival():
    plain, hard = StagedHome("val/1"), StagedHome("hard80/flat_04")
    assert akin(hard, "vase", "pitcher") and akin(hard, "thermos", "water_bottle")
    assert not akin(plain, "vase", "pitcher") and not akin(hard, "vase", "thermos")


def test_new_questions_are_seeded_and_load_back_as_a_benchmark(scout):
    options = (
        "--scene",
        "val/1",
        "--scene",
        "val/2",
        "--task",
        "depth",
        "--task",
        "orientation",
        "--per-task",
        2,
    )
    texts = []
    for folder, seed in (("a", 0), ("b", 0), ("c", 1)):
        assert scout("draw", "export", folder, *options, "--limit", 4, "--seed", seed).status == 0
        texts.append(re.findall('"answer".*', Path(folder, "data.jsonl").read_text()))
    assert texts[0] == texts[1] != texts[2]
    assert scores(scout("draw", "run", "--benchmark", "a", "--json"))["tasks"] == {
        "depth": 1,
        "orientation": 1,
    }
    assert "not an empty folder" in scout("draw", "export", "a").err
