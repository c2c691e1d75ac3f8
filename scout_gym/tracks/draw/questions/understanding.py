"""Questions on how things lie to one another, from the camera, from a seat, and across two views."""

import math
from collections import Counter
from itertools import permutations
from random import Random

import numpy as np
from scipy import ndimage

from scout_gym.tracks.draw.parsing.pictures import colourfulness
from scout_gym.tracks.draw.question import LETTERS
from scout_gym.tracks.draw.questions import setups
from scout_gym.tracks.draw.questions.perception import SEATS
from scout_gym.tracks.draw.questions.photo import LabelledPhoto, Unsuitable, akin, need
from scout_gym.tracks.draw.questions.spec import Shot, Spec
from scout_gym.tracks.draw.questions.stage import StagedHome
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose
from scout_gym.world.scene import Instance

_RELATIONS = (
    "to the left of",
    "nearer to the camera than",
    "to the right of",
    "farther from the camera than",
)
_ANCHOR_PX = 2500  # The thing that ties two views together covers this many pixels in both.
_SIDES = ("front", "left", "back", "right")
_BEARINGS = {"to your left": (60, 115), "behind you": (155, 205), "to your right": (245, 300)}


def relationship(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """The same pair would be asked about either way round, so the names tell nothing."""
    photo, relation = setups.open_view(stage, setups.viewpoint(stage, rng)), round_ % len(_RELATIONS)
    spans = {}
    for id in photo.nameable(1000):
        depths_m = np.quantile(photo.depth_m[photo.mask(id)], (0.02, 0.98)) + np.array([-0.15, 0.15])
        spans[id] = depths_m if relation % 2 else photo.box(id)[:, 0] + (-0.01, 0.01)
    pairs = [(a, b) for a, b in permutations(spans, 2) if spans[a][1] < spans[b][0]]
    need(pairs and colourfulness(stage.picture(Shot(pose=list(photo.pose)))) > 6)
    subject, landmark = rng.choice(pairs)[:: 1 if (relation < 2) == (answer == 0) else -1]
    if relation % 2:  # In a straight line too.
        reach_m = [math.dist(stage.things[id].centre, photo.pose.position) for id in (subject, landmark)]
        need((reach_m[0] < reach_m[1]) == (spans[subject][0] < spans[landmark][0]) and np.ptp(reach_m) > 0.4)
    return photo.spec(
        f"True or false: the {photo.name(subject)} is {_RELATIONS[relation]} the {photo.name(landmark)}.",
        choices=[("true", ""), ("false", "")],
        answer=("true", "false")[answer],
        subjects=[subject, landmark],
    )


def perspective(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """The seat is turned to make the answer, and the thing is beyond it or to either side in turn.

    So neither the thing's place in the picture nor the way the seat faces is enough alone.
    """
    pose = setups.viewpoint(stage, rng)._replace(pitch_deg=-rng.uniform(16, 22))
    spot_m = setups.ahead(pose, rng.uniform(2.0, 2.8), rng.uniform(-0.6, 0.6))
    model = setups.any_model(rng, rng.choice(SEATS))
    first = setups.on_floor(stage, pose, [setups.prop(model, spot_m, 0)])
    things = first.stage.things
    far = [id for id in first.nameable() if id != "prop0" and _is_distinct(things[id], spot_m)]
    away = Pose(
        spot_m[0], spot_m[1], 0, Pose.looking_at(pose.position, spot_m).yaw_deg + (0, 90, -90)[round_ % 3], 0
    )
    need(far := [id for id in far if (seen := away.to_camera(things[id].centre))[0] > abs(seen[1])])
    target = rng.choice(far)
    facing_deg = Pose.looking_at(spot_m, things[target].centre).yaw_deg - 90 * answer + rng.uniform(-10, 10)
    photo = setups.on_floor(stage, pose, [setups.prop(model, spot_m, facing_deg + 90)])
    need(target in photo.nameable())
    return photo.spec(
        f"Imagine sitting on the {photo.name('prop0')} in the yellow box, facing the way it faces. In which "
        f"direction from you is the {photo.name(target)}?",
        photo.boxed("prop0"),
        choices=[(side, "") for side in _SIDES],
        answer=_SIDES[answer],
    )


def mental_modeling(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """Both views show the whole of one large thing, and only the second shows the one that is asked about."""
    second = setups.open_view(stage, setups.viewpoint(stage, rng))
    things, room = stage.things, setups.room_at(stage, second.pose.position)
    only = [
        id
        for id in second.nameable()
        if stage.placed[id]["room"] == room
        and sum(akin(stage, things[id].category, other.category) for other in things.values()) == 1
    ]
    anchors = [id for id in only if second.pixels[id] > _ANCHOR_PX]
    need(anchors and len(only) > 1)
    low_deg, high_deg = list(_BEARINGS.values())[answer]
    for _ in range(200):
        target, anchor = rng.choice(only), rng.choice(anchors)
        try:
            eye_m = setups.viewpoint(stage, rng, room).position
            pose = Pose.looking_at(eye_m, things[anchor].centre)
            pose = pose._replace(
                yaw_deg=pose.yaw_deg + rng.uniform(-15, 15), pitch_deg=max(pose.pitch_deg, -28)
            )
            bearing_deg = (Pose.looking_at(eye_m, things[target].centre).yaw_deg - pose.yaw_deg) % 360
            need(low_deg < bearing_deg < high_deg and _is_distinct(things[target], eye_m))
            need(math.dist(eye_m, second.pose.position) > 1)
            first = setups.open_view(stage, pose)
        except Unsuitable:
            continue
        if first.is_clear(anchor, least_px=_ANCHOR_PX) and target not in first.pixels:
            return first.spec(
                f"Both images show one room, and the same {second.name(anchor)}. Stand where the first was "
                f"taken, facing as its camera does. Where is the {second.name(target)} that the second image "
                "shows?",
                shots=[Shot(pose=list(photo.pose)) for photo in (first, second)],
                choices=list(zip(LETTERS, _BEARINGS, strict=False)),
                answer=LETTERS[answer],
                subjects=[target],
            )
    raise Unsuitable


def grounding(stage: StagedHome, rng: Random, answer: int, round_: int) -> Spec:
    """One of several twins, told apart by its distance from something else, however that is measured."""
    photo, things = setups.open_view(stage, setups.viewpoint(stage, rng)), stage.things
    counts = Counter(things[id].category for id, count in photo.pixels.items() if count > 600)
    need(repeated := [category for category, count in counts.items() if count > 1])
    category = rng.choice(repeated)
    twins = [id for id in photo.pixels if akin(stage, things[id].category, category)]
    need(len(twins) == counts[category] and all(photo.is_clear(id, 0.6) for id in twins))
    sign, relation = ((1, "nearest to"), (-1, "farthest from"))[round_ % 2]
    fair = []
    for landmark in photo.nameable():
        by_centres = [sign * math.dist(things[id].centre, things[landmark].centre) for id in twins]
        by_boxes = [sign * _gap_m(things[id], things[landmark]) for id in twins]
        lead_m = min(np.diff(sorted(distances_m))[0] for distances_m in (by_centres, by_boxes))
        if np.argmin(by_centres) == np.argmin(by_boxes) and lead_m > 0.3:
            fair.append((twins[int(np.argmin(by_centres))], landmark))
    need(fair)
    target, landmark = rng.choice(fair)
    need(ndimage.distance_transform_edt(photo.mask(target)).max() >= 7)
    return photo.spec(
        f"Find the {photo.name(target)} that is {relation} the {photo.name(landmark)}.",
        subjects=[target],
        chance=chance_of(photo, [target]),
    )


def chance_of(photo: LabelledPhoto, subjects: list[str]) -> float:
    """That a pixel taken at random is on one of them."""
    return round(sum(photo.pixels[id] for id in subjects) / photo.ids.size, 4)


def _is_distinct(thing: Instance, from_m: Array) -> bool:
    """Whether all of it lies in much the same direction."""
    reach_m = math.dist(thing.centre[:2], from_m[:2])
    return reach_m > 0.9 and math.dist(thing.box_min[:2], thing.box_max[:2]) / 2 < 0.4 * reach_m


def _gap_m(first: Instance, second: Instance) -> float:
    apart_m = np.maximum(first.box_min - second.box_max, second.box_min - first.box_max)
    return float(np.linalg.norm(apart_m.clip(0)))
