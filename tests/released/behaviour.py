"""What a release draws and returns, as named arrays, gathered through the public names alone."""

import json
from functools import partial

import gymnasium
import numpy as np

import scout_gym
from scout_gym import Episode, ToolCall, load_scene
from scout_gym.task.access import Truth

HOMES = ("train/0", "train/123456", "val/0", "val/7", "scout80/kitchen_03")


def leaves(value, path):
    """Nested results as arrays, each under its path."""
    if isinstance(value, dict):
        return {k: v for key, part in value.items() for k, v in leaves(part, f"{path}.{key}").items()}
    if isinstance(value, list) and any(isinstance(part, dict) for part in value):
        return leaves(dict(enumerate(value)), path)
    return {path: np.array("None" if value is None else value)}


def home(reference):
    scene = load_scene(reference)
    episode = Episode(scene, 64)
    found = {
        "digest": scene.digest,
        "targets": [f"{t.id} {t.category} {t.group}" for t in scene.targets],
        "boxes": [[t.box_min, t.box_max] for t in scene.targets],
        "start": episode.start_image,
    }
    episode.call("rotate_camera", {"yaw_deg": 130, "pitch_deg": -10})
    capture = episode.call("capture_image")
    labels = Truth(episode).labels(capture.data["frame"])
    return leaves(found | {"colour": capture.image, "depth": labels.depth, "ids": labels.ids}, "home")


def digests():
    """More homes than are drawn, since a change to the model library alters only some."""
    names = [*scout_gym.list_scenes("val")[:8], *scout_gym.list_scenes("scout80")[::10]]
    found = {name: load_scene(name).digest for name in names}
    return leaves(found | {"distractors": load_scene("val/1", distractors=True).digest}, "digest")


def tool_results():
    """Every tool once, and the score."""
    episode = Episode(load_scene("val/0"), 64)
    target, centre = next(iter(Truth(episode).centres.items()))
    pixels = [{"frame": f"frame_000{n}.png", "pixel_xy": [u, 30]} for n, u in ((0, 40), (1, 34))]
    calls = {
        "get_camera_intrinsics": {},
        "list_entities": {},
        "set_camera_position": {"x": 0.1, "y": 0, "z": 0},
        "move_camera": {"forward": 0, "right": 0.2, "up": 0},
        "capture_image": {},
        "rotate_camera": {"yaw_deg": 20, "pitch_deg": 10},
        "get_camera_pose": {},
        "triangulate_observations": {"id": target, "observations": pixels},
        "submit_positions": {"predictions": [{"id": target, "xyz_m": [x + 0.01 for x in centre]}]},
        "finish_mapping": {},
    }
    results = {name: episode.call(name, arguments) for name, arguments in calls.items()}
    assert not [result.data for result in results.values() if result.refused]
    return leaves(
        {name: result.data for name, result in results.items()} | {"score": episode.score()}, "tool"
    )


def rollout(env_id, actions, **keywords):
    """Each step's results, stacked. The actions are written out, since a space's samples may change."""
    with gymnasium.make(env_id, **keywords) as env:
        observation, info = env.reset(seed=5)
        steps = [(observation, 0.0, False, False, info)]
        steps += [env.step(action) for action in actions(env.action_space)]
    for *_, info in steps:
        if "tool_result" in info:  # Its floats are text, which cannot be compared within a tolerance.
            info["tool_result"] = "error" in json.loads(info["tool_result"])
    keys = "observation", "reward", "terminated", "truncated", "info"
    rows = [leaves(dict(zip(keys, step, strict=True)), "step") for step in steps]
    return {key: np.stack([row[key] for row in rows]) for key in rows[0]}


def tool_actions(space):
    """Every tool, with the other elements spread over their bins, or set so that points can be placed."""
    spread = np.arange(len(space.nvec) - 1)
    tools = [3, 5, 7, 8, 4, 5, 2, 5, 0, 1, 6, 7, 8, 3, 4, 5, 7, 8]
    actions = [np.array([tool, *(7 * n + 3 * spread) % space.nvec[1:]]) for n, tool in enumerate(tools)]
    actions[0][1:4] = 20, 26, 20  # 0.3 m to the right.
    actions[2][15:] = 0, 0, 0, 1, 13, 16, 16, 16  # Entity 0, in the latest two frames.
    actions[3][15:17] = 0, 1  # Entity 0, where it was triangulated.
    return [*actions, ToolCall("finish_mapping", {})]


RECORDINGS = {reference: partial(home, reference) for reference in HOMES} | {
    "digests": digests,
    "tools": tool_results,
    "SpatialScout-v0": partial(
        rollout, "SpatialScout-v0", tool_actions, resolution=32, reward_mode="dense", pose_noise_m=0.01
    ),
    "SpatialScoutExplore-v0": partial(
        rollout, "SpatialScoutExplore-v0", lambda _: [6, 61, 130, 255, 12, 402], max_captures=6
    ),
    "SpatialScoutGuard-v0": partial(
        rollout,
        "SpatialScoutGuard-v0",
        lambda _: [np.array([n >= 4, n == 7], np.int8) for n in range(10)],
        resolution=(48, 36),
        frames=1,
        history=0,
    ),
}
