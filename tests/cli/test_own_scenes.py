"""`scout scenes inspect`, the side file, and runs that the first release made on a user's file."""

import json
import re
import shlex
import shutil
from pathlib import Path

import gymnasium as gym
import pytest
from PIL import Image

from scout_gym import SceneError
from scout_gym.integrations.session import open_session
from scout_gym.runs.replay import replay, stored_episode
from scout_gym.runs.settings import Settings
from scout_gym.scenes.references import load_with
from scout_gym.scenes.selection import Options
from tests.scenes.own_files import (
    CASES,
    CHAIR,
    FURNITURE,
    SHELL,
    START,
    TABLE,
    case,
    categories,
    named,
    quietly,
    room,
)
from tests.support import DATA, ROOT

pytestmark = pytest.mark.filterwarnings("ignore::scout_gym.errors.SceneWarning")

SIDE_FILE = Path("room.glb.scout.toml")
FIRST_READING = json.loads((CASES / "first_reading.json").read_text())


def test_inspect_tells_each_objects_role_and_draws_the_task(scout):
    room(*SHELL, *FURNITURE, named("Chair.001", TABLE), ("poster", (1, 0, 1), (2, 0, 2))).save(
        Path("room.glb")
    )
    done = scout("scenes", "inspect", "room.glb", "--target-count", 5, "--camera-start", "1,0.5,1.45,0,0")
    assert re.search(
        r"wall_2 +structure +wall +it is named as part of the building +0.10 x 4.00 x 2.60", done.out
    )
    assert re.search(r"\bchair +distractor +chair +target_count keeps only 5", done.out)
    assert "no thickness" in done.err and Image.open("room.glb.png").width > 1000 and not SIDE_FILE.exists()


def test_a_written_side_file_changes_nothing_until_it_is_edited(scout):
    odd = named('l\'été "A" \\ #1', CHAIR)
    room(*SHELL, *FURNITURE, odd, turn=[[2, 0, 0], [0, 2, 0], [0, 0, 2]]).save(Path("room.glb"))
    options = "--scale", 0.5, "--camera-start", ",".join(map(str, START))
    before = quietly("room.glb", scale=0.5, camera_start=START)
    told = json.loads(scout("scenes", "inspect", "room.glb", "--write", "--json", *options).out)
    assert [row["role"] for row in told["objects"]] == ["structure"] * 6 + ["target"] * 5
    assert quietly("room.glb").digest == before.digest

    text = SIDE_FILE.read_text("utf-8").replace(
        '"target", category = "sofa"', '"structure", category = "sofa"'
    )
    text = text.replace('category = "mug"', 'category = "chair"')
    SIDE_FILE.write_text(text, "utf-16", newline="\r\n")
    scene = quietly("room.glb")
    assert categories(scene) == ["table", "chair", "chair", "été"] and scene.twin_count == 2
    done = scout("scenes", "inspect", "room.glb", "--write")
    assert done.status == 2 and "may hold your edits" in done.err and SIDE_FILE.read_text("utf-16") == text


def test_inspect_helps_with_a_file_that_gives_no_task(scout):
    room(*SHELL).save(Path("room.glb"))
    done = scout("scenes", "inspect", "room.glb", "--write")
    assert done.status == 2 and "no targets" in done.err and "ceiling" in done.out and SIDE_FILE.exists()


def test_a_side_file_joins_splits_names_and_hides(scout):
    sofa, table, mug, chair = FURNITURE
    legs = ("Cube", (0.3, 0.2, -0.05), (2.3, 1.1, 0))
    room(
        *SHELL, sofa, legs, (*table, [mug]), named("Cube.001", chair), ("vase", (1, 3, 0), (1.2, 3.2, 1))
    ).save(Path("room.glb"))
    SIDE_FILE.write_text(
        '[objects]\nCube.part_of = "sofa"\ntable.split = true\n"Cube.001".category = "stool"\n'
        'vase.role = "distractor"\ngone.role = "target"\n'
    )
    scene = quietly("room.glb", camera_start=START)
    assert categories(scene) == ["sofa", "table", "mug", "stool"] and len(scene.instances) == 10
    assert scene.targets[0].box_min[2] == pytest.approx(-0.05)
    assert scene.warnings == ("room.glb.scout.toml lists 'gone', which room.glb does not have.",)


def test_a_habitat_scene_follows_its_side_file(scout):
    shutil.copytree(CASES / "formats_a", "set")
    Path("set/one.scene_instance.json.scout.toml").write_text('scale = 2\nobjects.carton-0.category = "box"')
    (box,) = quietly("set/one.scene_instance.json", camera_start=START).targets
    assert (box.category, box.box_max.tolist()) == ("box", [4.5, 3.25, 1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scale = ", "not valid TOML"),
        ("scael = 2", "scael is an unknown key"),
        ("format_version = 2", "Upgrade"),
        ("camera_start = [0, 0, 1, 0, 90]", "pitch"),
        ('objects.sofa.role = "goal"', "objects.sofa.role is 'goal'"),
        ('objects.mug.part_of = "tabel"', "Did you mean 'table'"),
        ('objects.mug.part_of = "mug"', "itself a part"),
    ],
)
def test_a_mistake_in_a_side_file_is_named(scout, text, cause):
    room(*FURNITURE).save(Path("room.glb"))
    SIDE_FILE.write_text(text)
    with pytest.raises(SceneError, match=rf"room\.glb\.scout\.toml.*{cause}"):
        quietly("room.glb")


def test_the_env_takes_scale_and_up():
    path, expected = case("z_up_a")
    env = gym.make("SpatialScout-v0", scene=path, scale=2, up="z", camera_start=START, resolution=16)
    env.reset(seed=0)
    assert env.unwrapped.episode.scene.targets[0].box_max / 2 == pytest.approx(expected["targets"]["sofa"][1])


@pytest.mark.parametrize("name", FIRST_READING)
def test_reading_1_gives_the_first_releases_scenes(name):
    assert load_with(DATA / name, Options(target_count=2, reading=1), None).digest[:16] == FIRST_READING[name]


@pytest.fixture
def first_release(scout):
    """The runs that the first release made on room.gltf, whose walls it took for targets."""
    shutil.copytree(DATA / "runs" / "v1_own_file", ".", dirs_exist_ok=True)
    shutil.copy(case("shell_names_a")[0], "room.gltf")
    Path("room.gltf.scout.toml").write_text("scale = 2")  # Reading 1 knows no side files.


def test_a_run_of_the_first_release_replays_reports_and_resumes(scout, first_release):
    episode = stored_episode(Path("run/room"))
    assert sum(result is not None for _, result in replay(Path("run/room"), episode)) > 5
    assert episode.scene.digest != quietly("room.gltf", target_count=3).digest
    assert scout("report", "run").status == 0

    shutil.copy(case("groups_a")[0], "more.gltf")
    command = "run --scene room.gltf --scene more.gltf --agent sweep --resolution 32 --pose-noise-m 0.001"
    command += " --max-turns 3 --target-count 3 --no-report --out"
    for out, reading, targets in (("run", 1, 2), ("new", 2, 3)):
        assert scout(*command.split(), out).status == 0
        assert json.loads(Path(out, "run.json").read_text())["scene_reading"] == reading
        assert len(stored_episode(Path(out, "more")).scene.targets) == targets


def test_a_drawn_map_of_the_first_release_resumes(scout, first_release):
    journal = Path("drawn/journal.jsonl").read_bytes()
    done = scout("draw", "map", "--scene", "room.gltf", "--captures", 1, "--out", "drawn", "--no-report")
    assert done.status == 0 and Path("drawn/journal.jsonl").read_bytes() == journal


def test_a_clients_open_task_of_the_first_release_goes_on_in_the_same_scene(scout, first_release):
    stored = json.loads(Path("run/run.json").read_text())
    for name in ("task.json", "ground_truth.json", "predictions.json"):
        Path("run/room", name).unlink()
    trace = Path("run/room/agent_trace.jsonl")
    trace.write_text(trace.read_text().splitlines()[0] + "\n")
    with open_session(Settings.from_json(stored["settings"]), ["room.gltf"], Path("run"), None) as session:
        assert session.attempt.turns.episode.scene.digest == stored["tasks"]["room"]["scene_hash"]


def test_the_docs_lead_from_an_export_to_a_scored_run(scout):
    room(*SHELL, ("Furniture", FURNITURE), turn=[[100, 0, 0], [0, 100, 0], [0, 0, 100]]).save(
        Path("room.glb")
    )
    page = (ROOT / "docs" / "own_scenes.md").read_text().split("\n## ")[1]
    for line in re.findall(r"^ +(scout .*)", page, re.MULTILINE):
        arguments = shlex.split(line, comments=True)[1:]
        done = scout(*arguments, *(["--resolution", 128, "--no-report"] if arguments[0] == "run" else []))
        assert done.status == 0, done.err
    assert json.loads(scout("score", "runs/room", "--json").out)["macro"]["all_mean_iou"] > 0.5
