import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scout_gym import Episode, load_scene
from scout_gym.task.tools import TOOL_NAMES, TOOLS
from scout_gym.world.camera import Pose
from tests.support import DATA, ROOM, cube, scene_of

TRACE = json.loads((DATA / "tools" / "trace.json").read_text())


def room(resolution=32):
    return Episode(load_scene(ROOM, camera_start=TRACE["camera_start"]), resolution)


def assert_has(actual, expected):
    for key, value in expected.items():
        if isinstance(value, dict):
            assert_has(actual[key], value)
        elif np.asarray(value).dtype.kind in "if":
            np.testing.assert_allclose(actual[key], value, atol=1e-3, err_msg=key)
        else:
            assert actual[key] == value


def test_an_independent_trace_gets_the_same_results_and_reward():
    assert_follows_the_trace(room(512))


def assert_follows_the_trace(episode):
    for step in TRACE["steps"]:
        data = episode.call(step["tool"], step["arguments"]).data
        assert (list(data) == ["error"]) == ("error" in step), (step, data)
        assert_has(data, step.get("expect", {}))
        if "has_caution" in step:
            assert (data["caution"] is not None) == step["has_caution"]
    assert episode.score()["all_mean_iou"] == pytest.approx(TRACE["reward"], abs=1e-3)


def test_the_start_photo_shows_each_box_where_the_trace_says():
    image = room(512).start_image
    for id, (u, v) in TRACE["centres_in_first_frame"].items():
        assert image[int(v), int(u)].argmax() == ["red", "green", "blue"].index(id.split("_")[0])


@settings(max_examples=30)
@given(
    st.floats(-180, 180),
    st.floats(-80, 80),
    st.integers(64, 300),
    st.integers(64, 300),
    st.integers(0, 2**32),
)
def test_a_marker_lands_on_its_projection_and_triangulates_back(yaw, pitch, width, height, seed):
    rng = np.random.default_rng(seed)
    start = Pose(*rng.uniform(-5, 5, 3), yaw, pitch)
    marker = np.array([2, *rng.uniform(-0.3, 0.3, 2) * min(width / height, 1)])
    episode = Episode(scene_of(cube("m", start.to_world(marker), 8 / height), start=start), (width, height))
    lens, observations = episode.call("get_camera_intrinsics").data, []
    for side in (-1, 1):
        episode.call("set_camera_position", {"x": 0, "y": side * 0.4 * min(width / height, 1), "z": 0.1})
        episode.call("rotate_camera", {"yaw_deg": rng.uniform(-1, 1), "pitch_deg": rng.uniform(-1, 1)})
        capture = episode.call("capture_image")
        red = capture.image[..., 0] / capture.image[..., 0].sum()
        pixel = [(red * places).sum() + 0.5 for places in np.indices(red.shape)[::-1]]
        pose = capture.data["pose"]
        forward, left, up = (marker - pose["xyz_m"]) @ pose["camera_to_task_rotation"]
        u, v, w = np.array(lens["K"]) @ (-left, -up, forward)
        assert np.hypot(*(pixel - np.array([u, v]) / w)) < 1
        observations.append({"frame": capture.data["frame"], "pixel_xy": pixel})
    fix = episode.call("triangulate_observations", {"id": "m", "observations": observations}).data
    assert fix["xyz_m"] == pytest.approx(marker, abs=12 / min(width, height))


numbers = st.floats(-3, 3) | st.floats(0, 33) | st.floats() | st.integers() | st.just(10**400)
words = st.sampled_from(["red_box_1", "blue_box_1", "frame_0000.png", "frame_0001.png", "\ud800"]) | st.text()
any_json = st.recursive(
    st.none() | st.booleans() | numbers | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)


def nearly(schema):
    """Values that mostly fit a schema, with anything at all in some places."""
    if schema["type"] == "object":
        fitting = st.fixed_dictionaries({key: nearly(part) for key, part in schema["properties"].items()})
    elif schema["type"] == "array":
        fitting = st.lists(nearly(schema["items"]), min_size=schema.get("minItems", 0), max_size=3)
    else:
        fitting = numbers if schema["type"] == "number" else words
    return st.integers(0, 11).flatmap(lambda roll: any_json if roll == 11 else fitting)


calls = st.one_of(
    *(st.tuples(st.just(t.name), nearly(t.parameters)) for t in TOOLS), st.tuples(any_json, any_json)
)


def state(episode):
    return episode.world_pose, dict(episode.frames), dict(episode.submissions), episode.finished


@settings(max_examples=200)
@given(st.lists(calls, max_size=12))
def test_any_json_gives_a_result_or_a_refusal_that_changes_nothing(sequence):
    episode = room()
    episode.call("move_camera", {"forward": 0, "right": 0.5, "up": 0})
    episode.call("capture_image")
    for name, arguments in sequence:
        before = state(episode)
        result = episode.call(name, arguments)
        assert json.loads(json.dumps(result.data, allow_nan=False)) == result.data
        if result.refused:
            assert (list(result.data), result.image, state(episode)) == (["error"], None, before)
            assert 10 < len(result.data["error"]) < 3000
    assert 0 <= episode.score()["all_mean_iou"] <= 1


def observed(*frames):
    return {"id": "red_box_1", "observations": [{"frame": frame, "pixel_xy": [1, 1]} for frame in frames]}


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("capture", {}, "Did you mean 'capture_image'"),
        ("capture_image", None, "must be an object"),
        ("move_camera", {"forward": 0, "left": 0, "up": 0}, "right is missing, 'left' is unknown"),
        ("rotate_camera", {"yaw_deg": "90", "pitch_deg": 0}, "yaw_deg must be a finite number, not '90'"),
        ("rotate_camera", {"yaw_deg": np.True_, "pitch_deg": 0}, "finite number"),
        ("set_camera_position", {"x": 1e308, "y": -1e308, "z": 1e308}, "out of bounds"),
        (
            "triangulate_observations",
            observed("frame_0000.png", "7"),
            "no frame '7'; you have frame_0000.png to",
        ),
        ("triangulate_observations", observed(*["frame_0000.png"] * 65), "2 to 64 items, not 65"),
        (
            "submit_positions",
            {"predictions": [{"id": "a", "xyz_m": [0, 0, None]}]},
            "predictions[0].xyz_m[2]",
        ),
        ("submit_positions", {"predictions": [{"id": "a" * 10**6, "xyz_m": [0, 0, 0]}]}, "1,000,000 bytes"),
        ("submit_positions", {"predictions": [0] * 10**6}, "1,000,000 bytes"),
    ],
)
def test_a_refusal_names_its_cause(name, arguments, message):
    assert message in room().call(name, arguments).data["error"]


def test_the_last_entry_for_an_id_wins_and_numpy_values_are_taken():
    episode = room()
    entries = [
        ("red_box_1", (1, 0, 0)),
        ("red_box_1", np.float32([2, 0, 0])),
        ("blue_box_1", [0, 0, np.int8(1)]),
    ]
    result = episode.call("submit_positions", {"predictions": [{"id": i, "xyz_m": p} for i, p in entries]})
    assert result.data["accepted"] == 2
    assert episode.submissions == {"red_box_1": (2, 0, 0), "blue_box_1": (0, 0, 1)}


def test_every_tool_is_refused_after_the_finish():
    episode = room()
    episode.call("finish_mapping")
    assert all("over" in episode.call(name).data["error"] for name in TOOL_NAMES)


def test_captures_stop_at_the_limit_and_the_episode_goes_on():
    episode = room(16)
    assert [episode.call("capture_image").refused for _ in range(2001)] == [False] * 2000 + [True]
    assert episode.call("finish_mapping").data["finished"]


def test_changing_a_result_changes_nothing_later():
    episode = room()
    expected = json.dumps([episode.call(name).data for name in ("list_entities", "get_camera_pose")])
    episode.call("list_entities").data["entities"].clear()
    episode.call("get_camera_pose").data["xyz_m"][0] = 9
    episode.start_image[:] = 0
    assert json.dumps([episode.call(name).data for name in ("list_entities", "get_camera_pose")]) == expected
    assert episode.start_image.any()


def test_a_capture_that_the_renderer_fails_uses_up_no_frame(monkeypatch):
    episode = Episode(scene_of(cube("box", (2, 0, 0))), 16)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(type(episode.renderer), "rgb", lambda *_: 1 / 0)
        episode.call("capture_image")
    assert episode.call("capture_image").data["frame"] == "frame_0001.png"
