import pickle
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from scout_gym.errors import SceneError, ScoutError
from scout_gym.scenes import homes
from scout_gym.scenes.cache import FileCache
from scout_gym.scenes.folder import LoadLog
from scout_gym.scenes.references import ScenePool, expand_references, list_scenes, load_scene
from tests.scenes.gltf_files import START, cubes


def test_suites_list_references_that_load():
    assert list_scenes("val") == [f"val/{number}" for number in range(200)]
    assert load_scene("val/199").name == "val/199"
    assert load_scene("train/123456789").name == "train/123456789"


@pytest.mark.parametrize("call", [list_scenes, expand_references])
def test_train_cannot_be_listed(call):
    with pytest.raises(SceneError, match="endless"):
        call("train")


@pytest.mark.parametrize(
    ("reference", "advice"),
    [
        ("vall/3", "Did you mean 'val'"),
        ("Paper80", "Did you mean 'paper80'"),
        ("val/200", "val/0 to val/199"),
        ("train/-1", "train/0, train/1"),
        ("train/007", "train/0, train/1"),
        ("rom.glb", "Did you mean 'room.glb'"),
        ("room.fbx", "Export it as glTF"),
        (".", "is a folder"),
        ("flat.scene_instance.json", "does not exist"),
        ("", "must be a name or a path"),
        (7, "must be a name or a path"),
    ],
)
@pytest.mark.parametrize("call", [load_scene, expand_references, ScenePool])
def test_a_bad_reference_is_refused_with_advice(call, reference, advice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "room.glb").touch()
    (tmp_path / "room.fbx").touch()
    with pytest.raises(SceneError, match=advice):
        call(reference)


def test_a_near_miss_in_scout80_is_suggested(monkeypatch):
    monkeypatch.setattr(homes.stored, "stored_names", lambda suite: ["kitchen_03", "flat_12"])
    assert list_scenes("scout80") == ["scout80/kitchen_03", "scout80/flat_12"]
    for reference in ("scout80/kitchn_3", "kitchen_03"):
        with pytest.raises(SceneError, match="Did you mean 'kitchen_03'"):
            load_scene(reference)


def test_a_suite_is_not_a_scene():
    with pytest.raises(SceneError, match="such as 'val/0'"):
        load_scene("val")


@pytest.mark.parametrize(
    "keywords",
    [{"target_count": n} for n in (0, 501, 2.5, True, "3")]
    + [{"camera_start": (1, 2)}, {"distractors": "no"}],
)
def test_a_bad_keyword_is_refused_by_name(keywords):
    with pytest.raises(ScoutError, match=next(iter(keywords))):
        load_scene("val/0", **keywords)


def test_references_expand_in_order_once_each_without_loading(tmp_path):
    unread = tmp_path / "damaged.glb"
    unread.touch()
    assert expand_references(["val/1", unread, "val/"], limit=4) == ["val/1", str(unread), "val/0", "val/2"]
    assert expand_references("train", limit=2) == ["train/0", "train/1"]
    with pytest.raises(SceneError, match="no scene '200'"):
        expand_references(["val", "val/200"], limit=1)
    with pytest.raises(SceneError, match="limit"):
        expand_references("val", limit=0)
    with pytest.raises(SceneError, match="No scene"):
        expand_references([])


def test_a_pool_draws_by_its_seed_evenly_over_references_and_survives_pickling():
    def draws(pool):
        rng = np.random.default_rng(0)
        return [pool.draw(rng) for _ in range(600)]

    pool = ScenePool(["train", "val", "train/5"])
    drawn = draws(pool)
    assert drawn == draws(pickle.loads(pickle.dumps(pool))) and expand_references(drawn)
    kinds = Counter(name if name == "train/5" else name.partition("/")[0] for name in drawn)
    assert all(160 < kinds[kind] < 240 for kind in ("train", "val", "train/5"))
    assert len({name for name in drawn if name.startswith("train")}) == kinds["train"] + 1


def test_relative_paths_follow_the_working_folder_but_a_pool_keeps_its_file(tmp_path, monkeypatch):
    pools = []
    for name in ("a", "b"):
        monkeypatch.chdir(cubes(name).save(tmp_path / name / "room.glb").parent)
        assert load_scene("room.glb", camera_start=START).targets[0].id == name
        pools.append(ScenePool("room.glb"))
    assert load_scene(pools[0].draw(np.random.default_rng()), camera_start=START).targets[0].id == "a"


def test_a_scene_is_cached_until_any_of_its_files_changes(tmp_path):
    file, path = cubes("box"), tmp_path / "a.gltf"
    path.write_text(file.gltf("a.bin"))
    (tmp_path / "a.bin").write_bytes(file.binary)
    first = load_scene(path, camera_start=START)
    assert load_scene(str(path), camera_start=list(START)) is first
    (tmp_path / "a.bin").write_bytes(np.float32([-9]).tobytes() + file.binary[4:] + b"    ")
    assert load_scene(path, camera_start=START).targets[0].box_min[0] == -9
    assert load_scene("val/0", target_count=3) is load_scene("val/0", target_count=3)


def test_the_cache_drops_the_least_recently_used_by_count_and_by_size():
    cache = FileCache(max_entries=2, max_bytes=100)
    for key in "abc":
        cache.put(key, key, LoadLog(), 10)
        cache.get("a")
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]
    cache.put("d", "d", LoadLog(), 500)
    assert [key for key in "abcd" if cache.get(key)] == ["d"]


def test_a_home_takes_a_new_start_and_keeps_its_targets():
    home, moved = load_scene("val/2"), load_scene("val/2", camera_start=START)
    assert (moved.name, moved.camera_start) == ("val/2", START)
    assert [target.id for target in moved.targets] == [target.id for target in home.targets]


@pytest.mark.parametrize("distractors", [False, True])
@pytest.mark.parametrize("number", range(4))
def test_a_home_with_fewer_targets_stays_fair(number, distractors):
    home = load_scene(f"val/{number}")
    scene = load_scene(f"val/{number}", target_count=9, distractors=distractors)
    kept = {target.id for target in scene.targets}
    assert len(kept) == 9
    assert [target.id for target in scene.targets] == [t.id for t in home.targets if t.id in kept]

    placed = {item["id"]: item for item in home.layout["targets"] + home.layout["distractors"]}
    drawn = [instance for instance in scene.instances if instance.role != "structure"]
    holders = {instance.id for instance in drawn} | {"floor", "wall", "ceiling"}
    assert all(placed[instance.id]["on"] in holders for instance in drawn)
    listed = {target.category for target in scene.targets}
    assert {instance.id for instance in drawn if instance.category in listed} == kept
    assert (len(drawn) > 9) == distractors
    shadows = [instance for instance in scene.instances if instance.category == "shadow"]
    assert len(shadows) <= sum(placed[instance.id]["shadow_box"] is not None for instance in drawn)

    standing = [
        t for t in home.targets if t.id not in kept and placed[t.id]["on"] in holders - kept - placed.keys()
    ]
    assert (
        min(np.linalg.norm(t.centre - home.camera_start.position) for t in standing) >= scene.target_radius_m
    )
    assert homes.build_home(scene.layout, distractors).digest == scene.digest


def test_a_generated_home_imports_no_file_loader():
    code = "import sys; from scout_gym.scenes.references import *; load_scene('val/0'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"pydantic", "trimesh", "scipy", "scout_gym.scenes.gltf"} & set(loaded)


def test_the_example_in_the_docs_runs(capsys):
    page = (Path(__file__).parents[2] / "docs" / "scenes.md").read_text("utf-8")
    exec(page.split("```python")[1].split("```")[0], {})
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("val/3") and len(lines) == 11
