import math

import numpy as np
import pytest

from scout_gym import Episode, load_scene
from scout_gym.agents.registry import agent_class, is_privileged
from scout_gym.agents.vision.agent import VisionAgent
from scout_gym.agents.vision.walls import face_the_walls
from scout_gym.mapping.pilot import Pilot
from scout_gym.task.access import tools_for
from scout_gym.task.turns import Turns
from tests.honesty import assert_replays
from tests.support import cube, scene_of

CAPTURES = 36


def play(scene, captures, resolution=512):
    episode, records, agent = Episode(scene, resolution), [], VisionAgent()
    agent.captures = captures
    agent.run(tools_for(Turns(episode, 100, records.append)), 0)
    return episode, records


@pytest.fixture(scope="module")
def played():
    return play(next(s for n in range(200) if (s := load_scene(f"val/{n}")).kind == "living_room"), CAPTURES)


def test_vision_maps_a_room_within_its_budget_and_is_not_privileged(played):
    episode, records = played
    assert episode.finished
    assert episode.score()["all_mean_iou"] == pytest.approx(0.856, abs=0.05)
    assert len(episode.frames) == 1 + CAPTURES
    assert sum(r.call.name == "triangulate_observations" and not r.result.refused for r in records) >= 20
    assert not is_privileged(agent_class("vision"))


def test_a_process_with_only_json_and_images_makes_the_same_calls(played, tmp_path):
    """The library's models stay within reach, as the agent's prior knowledge."""
    setup = f"""
sys.modules["torch"] = sys.modules["transformers"] = None
from scout_gym.agents.vision.agent import VisionAgent
agent = VisionAgent()
agent.captures = {CAPTURES}
"""
    assert_replays(*played, tmp_path, setup)


@pytest.mark.parametrize("home", ["val/0", "val/1", "val/2"])
def test_the_pilot_turns_its_frame_to_the_walls_and_still_flies_true(home):
    scene = load_scene(home)
    pilot = Pilot(tools_for(Turns(Episode(scene, antialias=False))))
    footprint, _ = face_the_walls(pilot, 100)
    level_to_world = scene.camera_start.camera_to_world @ pilot.level_to_task
    assert abs(math.remainder(math.degrees(math.atan2(level_to_world[1, 0], level_to_world[0, 0])), 90)) < 0.5
    centres_m = np.array([t.centre - scene.camera_start.position for t in scene.targets]) @ level_to_world
    assert footprint.indoors.ravel()[footprint.cells(centres_m)].mean() > 0.85
    wanted = scene.camera_start._replace(x=0.3, y=0.2, z=0.1, yaw_deg=40.0)
    assert pilot.photograph([wanted])[0].pose == pytest.approx(wanted)


def test_categories_outside_the_library_are_left_out_with_a_warning(caplog):
    episode, _ = play(scene_of(cube("flux_capacitor", (3, 0, 0))), 100, 64)
    assert episode.finished
    assert episode.score()["coverage"] == 0
    assert len(episode.frames) <= 5
    assert "no model of flux_capacitor" in caplog.text


@pytest.mark.parametrize(("resolution", "captures"), [(16, 12), ((100, 60), 12), (128, 0)])
def test_any_frame_size_or_budget_finishes(resolution, captures):
    episode, _ = play(load_scene("val/3", target_count=4), captures, resolution)
    assert episode.finished
    assert len(episode.frames) == 1 + captures


def test_a_listed_category_that_never_shows_finishes():
    episode, _ = play(scene_of(cube("sofa", (3, 0, 0), 0.001)), 12, 64)
    assert episode.finished
    assert len(episode.frames) == 13
