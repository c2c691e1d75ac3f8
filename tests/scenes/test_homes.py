"""What every generated home promises about its objects, and how homes are loaded."""

import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

from scout_gym.errors import SceneError
from scout_gym.scenes import homes, library
from scout_gym.scenes.homes import build_home, generate_layout, load_home, scout80_names
from scout_gym.scenes.homes.builder import build
from scout_gym.scenes.homes.generator.lived_in import lived_in_layout
from scout_gym.scenes.homes.stored import stored_layout, stored_names

SEEDS = 240


@cache
def generated():
    return [generate_layout(f"train/{number}") for number in range(SEEDS)]


@cache
def all_layouts():
    return generated() + [stored_layout("scout80", name) for name in scout80_names()]


@cache
def full_scenes():
    """With distractors, which is the harder case for overlap and visibility."""
    return [build(layout, distractors=True) for layout in all_layouts()]


@cache
def hard_generated():
    counts = {"train": 90, "val": 30, "test": 80}
    return [lived_in_layout(f"hard-{split}/{n}", split) for split in counts for n in range(counts[split])]


@cache
def hard_layouts():
    return hard_generated() + [stored_layout("hard80", name) for name in stored_names("hard80")]


@cache
def hard_scenes():
    """All of hard80 and some generated homes, for the checks that are too slow for every layout."""
    return [build(layout, False) for layout in hard_generated()[::8] + hard_layouts()[-80:]]


def objects_of(scene):
    """Each object's layout entry with its instance."""
    instances = {i.id: i for i in scene.instances if i.role != "structure"}
    return [(p, instances[p["id"]]) for p in scene.layout["targets"] + scene.layout["distractors"]]


def test_homes_have_30_to_40_targets_and_nearly_half_are_twins():
    counts = [len(scene.targets) for scene in full_scenes()]
    assert min(counts) >= 30 and max(counts) <= 40
    assert 0.43 <= sum(scene.twin_count for scene in full_scenes()[:SEEDS]) / sum(counts[:SEEDS]) <= 0.48


def test_every_type_of_home_comes_up():
    assert {layout["kind"] for layout in generated()} == {
        *("kitchen", "living_room", "bedroom", "bathroom", "office", "flat")
    }
    assert {len(layout["rooms"]) for layout in generated() if layout["kind"] == "flat"} == {2, 3, 4, 5, 6}


def test_targets_run_from_wardrobes_to_mugs_and_none_is_flat():
    for scene in full_scenes():
        sizes = np.array([target.box_max - target.box_min for target in scene.targets])
        assert sizes.min() > 0.034, scene.name
        assert sizes.max(axis=1).min() < 0.5 and sizes.max() > 1.0, scene.name
        assert 1.89 < scene.target_radius_m < 9.31, scene.name


def test_twins_are_identical_and_no_distractor_could_pass_for_a_target():
    for scene in full_scenes():
        looks, listed = {}, {target.category for target in scene.targets}
        for _, instance in objects_of(scene):
            look = instance.mesh, instance.materials
            assert looks.setdefault(instance.category, look) == look, (scene.name, instance.id)
            assert (instance.role == "target") == (instance.category in listed), (scene.name, instance.id)
            assert instance.group == instance.category
        for look in scene.layout["looks"].values():
            assert listed.isdisjoint(library.catalogue()[look["model"]].contains), (scene.name, look)


def test_distractors_are_added_and_change_nothing_else():
    added = []
    for full in full_scenes()[:60]:
        plain = build_home(full.layout)
        assert {i.role for i in plain.instances} == {"target", "structure"}
        assert plain.camera_start == full.camera_start
        assert [(t.id, t.box.tolist()) for t in plain.targets] == [
            (t.id, t.box.tolist()) for t in full.targets
        ]
        assert {p["on"] for p in plain.layout["targets"]} <= {"floor", "wall", "ceiling"} | {
            target.id for target in plain.targets
        }
        added.append(sum(instance.role == "distractor" for instance in full.instances))
    assert min(added) >= 1 and np.median(added) >= 10


def test_ids_and_list_order_say_nothing_of_position():
    first_is_greater = []
    for scene in full_scenes():
        categories = [target.category for target in scene.targets]
        assert categories == sorted(categories)
        by_id = {target.id: target for target in scene.targets}
        for category in (name for name, count in Counter(categories).items() if count > 1):
            pair = [by_id[f"{category}_{number}"].centre for number in (1, 2)]
            seen = scene.camera_start.to_camera(pair)
            clues = np.hstack([np.array(pair)[:, :2], seen, np.linalg.norm(seen, axis=1, keepdims=True)])
            first_is_greater.append(np.sign(clues[0] - clues[1]))
    assert np.abs(np.mean(first_is_greater, axis=0)).max() < 4 / len(first_is_greater) ** 0.5


def test_a_layout_survives_json_and_builds_the_same_scene():
    for scene in full_scenes()[:20]:
        assert scene.layout["generator_version"] == homes.GENERATOR_VERSION
        again = build_home(json.loads(json.dumps(scene.layout)), distractors=True)
        assert (again.digest, again.name, again.kind) == (scene.digest, scene.name, scene.kind)


def test_the_same_seed_gives_the_same_home_and_another_seed_another():
    assert [generate_layout(f"train/{number}") for number in range(40)] == generated()[:40]
    rooms = [str(layout["rooms"]) for layout in all_layouts()]
    rooms += [str(load_home("val", str(number)).layout["rooms"]) for number in range(20)]
    assert len(set(rooms)) == len(rooms)


def test_a_fresh_process_builds_the_same_home_without_heavy_imports():
    code = (
        "import sys; from scout_gym.scenes.homes import load_home;"
        "heavy = {'scipy', 'trimesh', 'pydantic', 'torch'};"
        "print(load_home('val', '3', True).digest, *heavy & set(sys.modules))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "12345"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.split() == [load_home("val", "3", True).digest]


def test_the_cache_is_bounded_and_threads_may_share_it():
    first = load_home("train", "0")
    assert first.name == "train/0" and load_home("train", "0") is first
    names = [str(number) for number in range(1, homes.CACHED_HOMES + 1)]
    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(lambda name: load_home("train", name), names[:16]))
    loaded += [load_home("train", name) for name in names[16:]]
    assert [scene.layout for scene in loaded] == generated()[1 : homes.CACHED_HOMES + 1]
    again = load_home("train", "0")
    assert again is not first and again.digest == first.digest


@pytest.mark.parametrize(
    ("suite", "name", "advice"),
    [
        ("val", "200", "val/0 to val/199"),
        ("val", "-1", "val/0 to val/199"),
        ("train", "007", "train/0, train/1"),
        ("train", "٣", "train/0, train/1"),
        ("train", "9" * 5000, "train/0, train/1"),
        ("scout80", "kitchen_3", "Did you mean 'kitchen_03'"),
        ("test", "0", "train, val, scout80"),
    ],
    ids=range(7),
)
def test_an_unknown_home_is_refused_with_the_way_out(suite, name, advice):
    with pytest.raises(SceneError, match=advice):
        load_home(suite, name)


@pytest.mark.parametrize(
    ("damage", "advice"),
    [
        (lambda layout: layout.update(format_version=3), "Upgrade scout_gym"),
        (lambda layout: layout.pop("rooms"), "lacks the key 'rooms'"),
        (lambda layout: layout.update(targets=[]), "needs a room and a target"),
        (lambda layout: layout["rooms"][0].update(box=[0, 0, -1, 1]), "room 0 needs a box"),
        (lambda layout: layout["openings"][0].update(rooms=[9]), "opening 0 is in no room"),
        (lambda layout: layout["targets"][2].update(pose=[0, 0, "up", 0]), r"targets\[2\].pose\[2\] must be"),
        (lambda layout: layout["targets"][0].update(pose=[0, 0, float("nan"), 0]), "finite"),
        (lambda layout: layout["targets"][0].update(category="yeti"), "no entry in looks"),
        (lambda layout: next(iter(layout["looks"].values())).update(model="sofa_999"), "library lacks"),
        (lambda layout: layout["rooms"][0]["floor"].update(finish="oak"), "library lacks"),
    ],
)
def test_a_damaged_layout_is_refused_by_name(damage, advice):
    layout = json.loads(json.dumps(generate_layout("train/0")))
    damage(layout)
    with pytest.raises(SceneError, match=advice):
        build_home(layout)
