"""`scout mcp`, through the official client."""

import asyncio
import base64
import io
import json
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from scout_gym import Episode, list_scenes, load_scene
from scout_gym.integrations import session
from scout_gym.integrations.mcp_server import ToolServer
from scout_gym.runs.settings import Settings
from scout_gym.task.access import Truth
from scout_gym.task.tools import TOOLS
from scout_gym.world.camera import Intrinsics
from tests.integrations.conftest import SCOUT, example, scores

STEP = {"forward": 0.01, "right": 0, "up": 0}


@asynccontextmanager
async def connected(*scenes, max_turns=None, coordinates="pixels"):
    """The server in this process, closed as it is when its client leaves."""
    settings = Settings("mcp", resolution=64, max_turns=max_turns)
    with session.open_session(settings, list(map(str, scenes)), Path("out"), None) as opened:
        server = ToolServer(opened, Intrinsics.of(64), max_turns, coordinates)
        async with Client(server.server) as client:
            yield client
        server.close()


def data(result):
    return json.loads(result.content[0].text)


def words(result):
    return " ".join(part.text for part in result.content if part.type == "text")


def pictures(result):
    files = (io.BytesIO(base64.b64decode(part.data)) for part in result.content if part.type == "image")
    return [np.asarray(PIL.Image.open(file), float) for file in files]


def true_centres(scene, count=None):
    centres = list(Truth(Episode(load_scene(scene), 16)).centres.items())[:count]
    return {"predictions": [{"id": id, "xyz_m": xyz} for id, xyz in centres]}


def test_the_docs_server_takes_the_benchmark_over_stdio_and_reveals_no_score(scout, sealed):
    arguments = json.loads(example("MCP", "json"))["mcpServers"]["scout"]["args"]
    server = StdioServerParameters(command=SCOUT[0], args=[*SCOUT[1:], *arguments], env=sealed)
    first = list_scenes("scout80")[0]
    episode, heard = Episode(load_scene(first)), []

    async def play():
        with Path("stderr").open("w") as log:
            async with Client(stdio_client(server, log)) as client:

                async def call(name, arguments=None):
                    heard.append(await client.call_tool(name, arguments))
                    return heard[-1]

                listed = (await client.list_tools()).tools
                assert [tool.name for tool in listed] == [tool.name for tool in TOOLS]
                assert listed[8].input_schema == TOOLS[8].parameters
                assert "Begin with list_entities" in client.instructions
                assert (await client.get_prompt("task")).messages[0].content.text == client.instructions
                assert np.abs(pictures(await call("list_entities"))[0] - episode.start_image).mean() < 3

                calls = [call("move_camera", STEP) for _ in range(20)] + [
                    call("capture_image") for _ in range(5)
                ]
                results = await asyncio.gather(*calls, call("move_camera", {"forward": "far"}))
                assert len({tuple(data(result)["xyz_m"]) for result in results[:20]}) == 20
                assert len({data(result)["frame"] for result in results[20:25]}) == 5
                assert [result.is_error for result in results] == [False] * 25 + [True]

                episode.call("move_camera", STEP | {"forward": 0.2})
                photo = pictures(await call("capture_image"))[0]
                assert np.abs(photo - episode.call("capture_image").image).mean() < 3
                episode.call("submit_positions", true_centres(first, 7))
                await call("submit_positions", true_centres(first, 7))
                finishes = await asyncio.gather(call("finish_mapping"), call("finish_mapping"))
                assert sorted(result.is_error for result in finishes) == [False, True]
                assert "Task 2 of 2" in words(await call("list_entities"))

    asyncio.run(play())
    run = scores(scout, Path(sealed["HOME"], "runs/my-agent"))
    done, left = run["tasks"].values()
    assert done["all_mean_iou"] == pytest.approx(episode.score()["all_mean_iou"])
    assert done["all_mean_iou"] > 0.1
    assert (done["ending"], done["calls"], left["ending"], left["calls"]) == (
        "finished",
        30,
        "disconnected",
        1,
    )
    assert (run["agent"], run["privileged"]) == ("mcp:my-agent", False)
    told = (" ".join(map(words, heard)) + Path("stderr").read_text()).lower()
    assert not [word for word in ("iou", "bbox", first, f"{done['all_mean_iou']:.3f}") if word in told]
    assert scout("report", Path(sealed["HOME"], "runs/my-agent"), "--quick").status == 0


def test_malformed_calls_are_refused_by_name_and_change_nothing(scout, blocks):
    bad = [
        ("fly", {}, "There is no tool 'fly'"),
        ("move_camera", None, "forward is missing"),
        ("move_camera", STEP | {"up": True}, "must be a finite number"),
        ("move_camera", STEP | {"forward": 10**400}, "finite number"),
        ("capture_image", {"zoom": 2}, "'zoom' is unknown"),
        ("submit_positions", {"predictions": [{"id": "red", "xyz_m": [1, 2]}]}, "must have 3 items"),
        (
            "submit_positions",
            {"predictions": [{"id": "x" * 2**20, "xyz_m": [0, 0, 0]}]},
            "limit for one call",
        ),
    ]

    async def play():
        async with connected(blocks) as client:
            for name, arguments, message in bad:
                result = await client.call_tool(name, arguments)
                assert result.is_error
                assert message in data(result)["error"]
            assert data(await client.call_tool("get_camera_pose"))["xyz_m"] == [0, 0, 0]
            assert data(await client.call_tool("finish_mapping"))["submitted"] == 0
            assert "Every task is over" in data(await client.call_tool("list_entities"))["error"]

    asyncio.run(play())
    assert scores(scout, "out")["tasks"]["blocks"]["calls"] == len(bad) + 2


def test_a_client_that_leaves_is_scored_and_goes_on_with_no_truth_on_disk(scout, blocks):
    async def begin():
        async with connected(blocks) as client:
            await client.call_tool("capture_image")
            await client.call_tool("submit_positions", true_centres(blocks, 1))

    async def go_on():
        async with connected(blocks) as client:
            assert [path.name for path in Path("out/blocks").iterdir()] == ["agent_trace.jsonl"]
            assert "frame_0001.png, and 1 positions" in words(await client.call_tool("list_entities"))
            assert data(await client.call_tool("capture_image"))["frame"] == "frame_0002.png"
            await client.call_tool("finish_mapping")

    for visit, ending in ((begin, "disconnected"), (go_on, "finished")):
        asyncio.run(visit())
        task = scores(scout, "out")["tasks"]["blocks"]
        assert (task["ending"], task["all_mean_iou"]) == (ending, pytest.approx(1 / 3))


def test_a_budget_reminds_and_ends_the_task_and_points_are_converted(scout, blocks):
    rays = [{"frame": f"frame_000{n}.png", "pixel_xy": [250, x]} for n, x in enumerate((500, 375))]

    async def play():
        async with connected(blocks, max_turns=4, coordinates="yx1000") as client:
            assert "You have 4 turns" in client.instructions
            moved = await client.call_tool("move_camera", {"forward": 0, "right": 0.5, "up": 0})
            assert "3 turns are left" in words(moved)
            await client.call_tool("capture_image")
            await client.call_tool("triangulate_observations", {"id": "red", "observations": rays})
            assert "Every task is over" in words(await client.call_tool("get_camera_pose"))

    asyncio.run(play())
    assert scores(scout, "out")["tasks"]["blocks"]["ending"] == "out_of_turns"
    row = json.loads(Path("out/blocks/agent_trace.jsonl").read_text().splitlines()[2])
    assert [ray["pixel_xy"] for ray in row["arguments"]["observations"]] == [[32, 16], [24, 16]]


def test_a_call_that_cannot_be_saved_stops_the_run(scout, blocks):
    async def play():
        async with connected(blocks) as client:
            Path("out/blocks/agent_trace.jsonl").unlink()
            Path("out/blocks/agent_trace.jsonl").mkdir()
            assert "The run has stopped" in words(await client.call_tool("move_camera", STEP))
            Path("out/blocks/agent_trace.jsonl").rmdir()
            assert "The run has stopped" in words(await client.call_tool("finish_mapping"))

    with pytest.raises(OSError, match="agent_trace"):
        asyncio.run(play())


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
def test_garbage_on_the_wire_is_survived_and_a_signal_saves_the_task(scout, sealed, blocks):
    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "x", "version": "1"},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "move_camera", "arguments": [1, 2]}},
        {
            "id": 3,
            "method": "tools/call",
            "params": {"name": "submit_positions", "arguments": true_centres(blocks)},
        },
    ]
    lines = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    command = [*SCOUT, "mcp", "--scene", blocks, "--out", "out"]
    with subprocess.Popen(
        command, env=sealed, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        print(*lines[:2], "{not json", *lines[2:], sep="\n", file=server.stdin, flush=True)
        answers = {}
        while not {2, 3} <= answers.keys():
            answer = json.loads(server.stdout.readline())
            answers[answer.get("id")] = answer
        server.send_signal(signal.SIGTERM)
        assert server.wait(60) == 0
    assert "error" in answers[2]
    assert scores(scout, "out")["macro"]["all_mean_iou"] == pytest.approx(1)


def test_mistakes_are_named_and_leave_stdout_empty(scout, monkeypatch):
    for options, message in [
        (["--scene", "val/999"], "no scene"),
        (["--scene", "val/0", "--coordinates", "cm"], "cm"),
    ]:
        done = scout("mcp", "--out", "out", *options)
        assert (done.status, done.out, message in done.err) == (2, "", True)
    monkeypatch.setitem(sys.modules, "scout_gym.integrations.mcp_server", None)
    assert '".[mcp]"' in scout("mcp", "--scene", "val/0", "--out", "out").err
    assert not Path("out").exists()


def test_under_robot_the_model_is_told_and_the_run_verifies(scout, sealed):
    options = ["mcp", "--scene", "val/0", "--resolution", "32", "--conditions", "robot", "--out", "out"]
    server = StdioServerParameters(command=SCOUT[0], args=[*SCOUT[1:], *options], env=sealed)

    async def play():
        with Path("stderr").open("w") as log:
            async with Client(stdio_client(server, log)) as client:
                assert "odometry" in words(await client.call_tool("list_entities"))
                assert data(await client.call_tool("move_camera", STEP | {"up": 0.9}))["collided"]
                assert data(await client.call_tool("capture_image"))["photos_left"] == 99
                await client.call_tool("finish_mapping")

    asyncio.run(play())
    assert scout("verify", "out").status == 0
