"""What generator 2 promises: lived in, fair, unseen, and no answer without looking.

test_homes_placement.py checks support and walkways for both generators.
"""

import contextlib
import hashlib
import json
import math
from collections import Counter
from dataclasses import replace
from itertools import combinations, product

import cv2
import numpy as np
import pytest

from scout_gym import Episode, list_scenes, load_scene
from scout_gym.errors import SceneError
from scout_gym.render import Rasterizer
from scout_gym.scenes import library
from scout_gym.scenes.homes import build_home, stored
from scout_gym.scenes.homes.generator import lived_in
from scout_gym.scenes.homes.generator.furniture import DoesNotFitError
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules import hard_rules
from scout_gym.world.camera import Intrinsics, Pose
from scripts.library.splits import MARKED
from tests.scenes.test_homes import hard_generated, hard_layouts, hard_scenes, objects_of

# Published scores depend on these. If a change breaks them, undo the change.
SUITE_SHA256 = "f4883ac11f0da5bfe357e19781a89719f89f4258ab8a7d32a8119b18fbca913c"
GENERATED_SHA256 = "2fe911a12e1c503f08a7f28468fa3037d3aac31669fa1b1bc46339ee226ffb2d"

MODELS = library.catalogue()
FRAME = Intrinsics(48, 48)


def everything(layout):
    return layout["targets"] + layout["distractors"]


def test_the_suites_have_not_changed():
    assert stored.suite_digest(hard_layouts()[-80:]) == SUITE_SHA256
    assert (
        hashlib.sha256(json.dumps(hard_generated(), sort_keys=True).encode()).hexdigest() == GENERATED_SHA256
    )


def test_the_suites_load_by_name_and_from_their_layouts():
    assert (len(list_scenes("hard-val")), len(list_scenes("hard80"))) == (200, 80)
    for reference in ("hard-train/3", "hard-val/3", "hard-test/3", "hard80/flat_30"):
        scene = load_scene(reference)
        assert scene.layout in hard_layouts() and scene.layout["generator_version"] == 2
        assert build_home(json.loads(json.dumps(scene.layout)), distractors=True).digest == scene.digest
    with pytest.raises(SceneError, match="endless"):
        list_scenes("hard-test")


def test_fewer_targets_leave_no_unlisted_twin():
    scene = load_scene("hard80/flat_30", target_count=10)
    listed = {target.category for target in scene.targets}
    assert len(scene.targets) == 10 and scene.reach_m
    assert not [i.id for i in scene.instances if i.role == "distractor" and i.category in listed]


def test_the_test_split_shares_no_mesh_with_training_or_validation():
    def shapes(*editions):
        names = {name for key in editions for name in library.edition(key).models}
        return {library.load_mesh(name).positions.tobytes() for name in names}

    assert not shapes("2_test") & shapes(1, "2_train", "2_val")
    for layout in hard_layouts():
        suite = layout["name"].partition("/")[0]
        split = "test" if suite == "hard80" else suite.removeprefix("hard-")
        assert {look["model"] for look in layout["looks"].values()} <= library.edition(
            f"2_{split}"
        ).models.keys()


def test_whole_styles_and_categories_are_held_out():
    known = [model for key in (1, "2_train", "2_val") for model in library.edition(key).models.values()]
    categories, styles = {m.category for m in known}, {(m.category, m.style) for m in known}
    targets = [MODELS[placed["look"]] for layout in hard_layouts()[-80:] for placed in layout["targets"]]
    assert np.mean([m.category not in categories for m in targets]) > 0.05
    assert (
        np.mean(
            [
                m.category in categories and m.style != "" and (m.category, m.style) not in styles
                for m in targets
            ]
        )
        > 0.15
    )


def test_no_split_has_a_makers_mark():
    assert {"wall_tv_1", "camera_1", "cell_phone_2", "game_console_1", "laptop_2"} <= MARKED
    assert library.edition(1).models.keys() >= MARKED
    for split in ("train", "val", "test"):
        assert MARKED.isdisjoint(library.edition(f"2_{split}").models)


def test_homes_have_30_to_40_targets_and_about_half_are_small():
    small, twins = [], []
    for layout in hard_layouts():
        counts = Counter(placed["category"] for placed in layout["targets"])
        sizes = np.array([MODELS[placed["look"]].size_m for placed in layout["targets"]])
        assert 30 <= len(sizes) <= 40 and sizes.min() >= 0.035, layout["name"]
        small.append(np.mean(sizes.max(axis=1) < 0.35))
        twins.append(sum(count for count in counts.values() if count > 1) / len(sizes))
    assert 0.47 < np.mean(small) < 0.57 and min(small) > 0.25 and 0.38 < np.mean(twins) < 0.5


def test_nothing_unlisted_is_of_a_listed_category_or_could_pass_for_one():
    alike = hard_rules("test").alike
    for layout in hard_layouts():
        listed = {placed["category"] for placed in layout["targets"]}
        barred = listed | {other for category in listed for other in alike[category]}
        assert barred.isdisjoint(placed["category"] for placed in layout["distractors"]), layout["name"]
        assert listed.isdisjoint(part for p in everything(layout) for part in MODELS[p["look"]].contains)


def test_homes_look_lived_in():
    lookalikes = hard_rules("test").home.lookalikes
    shares = Counter()
    for layout in hard_layouts():
        listed, unlisted = ({p["category"] for p in layout[key]} for key in ("targets", "distractors"))
        kinds = Counter(category for category, _ in {(p["category"], p["look"]) for p in everything(layout)})
        on_floor = [p for p in everything(layout) if p["on"] == "floor"]
        lights = {tuple(room["light"]) for room in layout["rooms"]}
        shares.update(
            clutter=len(layout["distractors"]) >= 20,
            on_floor=any(max(MODELS[p["look"]].size_m) < 0.6 for p in on_floor if p in layout["distractors"]),
            turned=any(20 < p["pose"][3] % 90 < 70 and max(MODELS[p["look"]].size_m) > 0.7 for p in on_floor),
            l_shaped=any("part_of" in room for room in layout["rooms"]),
            mixed=max(kinds.values()) > 1,
            lookalike=any(listed & set(group) and unlisted & set(group) for group in lookalikes),
            light=len(lights) > 1 or layout["kind"] != "flat",
        )
    least = {
        "clutter": 0.85,
        "on_floor": 0.75,
        "turned": 0.6,
        "l_shaped": 0.55,
        "mixed": 0.98,
        "lookalike": 0.9,
        "light": 0.9,
    }
    assert not {name: count for name, count in shares.items() if count < least[name] * len(hard_layouts())}


def test_nothing_is_where_a_person_would_not_put_it():
    not_in_a_bathroom = {"jar", "toy_car", "figurine", "hourglass", "alarm_clock", "watering_can"}
    for layout in hard_layouts():
        for placed in everything(layout):
            room, size_m = layout["rooms"][placed["room"]], MODELS[placed["look"]].size_m
            where = layout["name"], placed["id"]
            assert room["kind"] != "bathroom" or placed["category"] not in not_in_a_bathroom, where
            assert placed["category"] != "speaker" or placed["on"] == "floor" or size_m[2] < 0.7, where
            if placed["category"] in ("bucket", "planter", "watering_can", "laundry_basket"):
                gaps_m = np.abs(np.reshape(room["box"], (2, 2)) - placed["pose"][:2])
                assert gaps_m.min() < 0.32 + math.hypot(*size_m[:2]) / 2, where


def test_the_hardest_type_of_home_is_far_from_running_out_of_attempts():
    """If one in 20 comes out, all 200 attempts fail for fewer than one lone bathroom in 25,000."""
    rules, made = hard_rules("test"), 0
    (plan,) = (plan for plan in rules.home.plans if plan.kind == "bathroom")
    for seed in range(100):
        with contextlib.suppress(DoesNotFitError):
            made += bool(lived_in._attempt("bathroom", rules, plan, Rng(str(seed))))
    assert made >= 8


def test_bookcases_are_full():
    filled = []
    for layout in hard_layouts():
        for case in (placed for placed in everything(layout) if placed["category"] == "bookcase"):
            shelves_m = sum(s.x_max - s.x_min for s in MODELS[case["look"]].surfaces if s.clearance_m < 1)
            held_m = sum(MODELS[p["look"]].size_m[0] for p in everything(layout) if p["on"] == case["id"])
            filled.append(held_m / shelves_m)
    assert np.mean(filled) > 0.6


def test_no_two_objects_meet_except_a_thing_and_what_it_rests_on():
    for layout in hard_layouts():
        placed = everything(layout)
        poses, sizes = (
            np.array([p["pose"] for p in placed]),
            np.array([MODELS[p["look"]].size_m for p in placed]),
        )
        radii, bottoms, tops = np.hypot(*sizes.T[:2]) / 2, poses[:, 2], poses[:, 2] + sizes[:, 2] - 0.001
        near = np.linalg.norm(poses[:, None, :2] - poses[:, :2], axis=2) < radii[:, None] + radii
        for a, b in np.argwhere(np.triu(near & (bottoms[:, None] < tops) & (bottoms < tops[:, None]), 1)):
            if placed[a]["on"] != placed[b]["id"] and placed[b]["on"] != placed[a]["id"]:
                footprints_mm = [(1e3 * poses[n, :2], 1e3 * sizes[n, :2] - 1.5, poses[n, 3]) for n in (a, b)]
                meets = cv2.rotatedRectangleIntersection(*footprints_mm)[0]
                assert not meets, (layout["name"], placed[a]["id"], placed[b]["id"])


def legal_places(scene, placed, target, boxes):
    """Around a target: in its room, within a robot's heights and outside every object's box."""
    x0, y0, x1, y1 = scene.layout["rooms"][placed["room"]]["box"]
    host = next((p for p in everything(scene.layout) if p["id"] == placed["on"]), placed)
    reach_m = 0.35 + 0.9 * np.ptp(target.box, axis=0).max()
    for rise, bearing_deg in product((0.2, 1.0, 1.5), (-20, 20, 0, -50, 50, -90, 90, -150, 150)):
        angle = math.radians(host["pose"][3] - 90 + bearing_deg)
        place = target.centre + reach_m * np.array([math.cos(angle), math.sin(angle), rise])
        place = np.clip(place, (x0 + 0.08, y0 + 0.08, 0.3), (x1 - 0.08, y1 - 0.08, 1.8))
        if not ((boxes[:, 0] - 0.03 < place) & (place < boxes[:, 1] + 0.03)).all(axis=1).any():
            yield place


def test_half_of_every_target_shows_from_two_legal_poses():
    for scene in hard_scenes():
        renderer = Rasterizer(scene, FRAME, antialias=False)
        boxes = np.array([instance.box for _, instance in objects_of(scene)])
        for number, (placed, target) in enumerate(zip(scene.layout["targets"], scene.targets, strict=True)):
            alone, good = Rasterizer(replace(scene, instances=(target,)), FRAME, antialias=False), []
            for place in legal_places(scene, placed, target, boxes):
                if all(math.dist(place, other) >= 0.2 for other in good):
                    pose = Pose.looking_at(place, target.centre)
                    whole = np.count_nonzero(alone.labels(pose).ids == 0)
                    # Ten pixels here are over a thousand at 512 px.
                    if np.count_nonzero(renderer.labels(pose).ids == number) >= max(whole / 2, 10):
                        good.append(place)
                if len(good) == 2:
                    break
            assert len(good) == 2, (scene.name, target.id)


def test_glass_can_be_seen_and_rooms_have_their_own_light():
    for scene in hard_scenes():
        for placed, instance in objects_of(scene):
            light = scene.layout["rooms"][placed["room"]]["light"]
            for own, shown in zip(instance.mesh.materials, instance.materials, strict=True):
                assert shown.opacity >= 0.55, (scene.name, instance.id)
                if own.alpha_mode == "opaque" and not own.unlit and own.name != "tintable":
                    assert shown.colour == tuple(a * b for a, b in zip(own.colour, light, strict=True))


def test_the_start_is_free_and_the_home_has_no_cracks():
    for scene in hard_scenes():
        renderer, start = Rasterizer(scene, Intrinsics(96, 96)), scene.camera_start
        boxes = np.array([instance.box for _, instance in objects_of(scene)])
        assert not ((boxes[:, 0] - 0.2 < start[:3]) & (start[:3] < boxes[:, 1] + 0.2)).all(axis=1).any()
        assert (
            np.count_nonzero(np.unique(renderer.labels(start).ids) < len(scene.targets))
            < len(scene.targets) / 2
        )
        for turn in range(6):
            pose = start._replace(yaw_deg=start.yaw_deg + 60 * turn, pitch_deg=20 * (-1) ** turn)
            assert renderer.labels(pose).ids.min() >= 0, scene.name


def test_from_outside_a_home_is_one_plain_shape():
    for scene in hard_scenes()[::3]:
        renderer = Rasterizer(scene, Intrinsics(160, 160), antialias=False)
        for outside in ((13, 3, 4), (-4, -13, 1.2), (2, 1, -9), (0.3, 0.2, 17)):
            pose = Pose.looking_at(outside, (0, 0, 1))
            ids = renderer.labels(pose).ids
            assert {scene.instances[n].id for n in np.unique(ids) if n >= 0} <= {"roof", "outer_wall"}
        roof = ids == [instance.id for instance in scene.instances].index("roof")
        assert len(np.unique(renderer.rgb(pose)[roof], axis=0)) == 1, scene.name
        # One piece, and no hole in it.
        for region in (ids >= 0, np.pad(ids < 0, 1, constant_values=True)):
            assert cv2.connectedComponents(region.astype(np.uint8))[0] == 2, scene.name


def test_refused_moves_tell_nothing_of_a_hard_home():
    def refusals(reference):
        episode, rng = Episode(load_scene(reference), 16), np.random.default_rng(0)
        places = [dict(zip("xyz", point, strict=True)) for point in rng.uniform(-20, 20, (300, 3)).tolist()]
        return [episode.call("set_camera_position", place).data.get("error") for place in places]

    hard = [refusals(reference) for reference in ("hard80/kitchen_01", "hard80/flat_56", "hard-train/0")]
    assert all(a == b for a, b in combinations(hard, 2)) and 100 < hard[0].count(None) < 200
    assert refusals("val/0") != refusals("val/1")
