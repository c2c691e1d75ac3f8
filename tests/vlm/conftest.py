import json
import os
import socket
from pathlib import Path

import pytest

from scout_gym.providers import client
from scout_gym.scenes.export import export_glb
from scout_gym.world.mesh import Material
from tests.cli.conftest import scout  # noqa: F401
from tests.support import cube, scene_of
from tests.vlm.models import COLOURS, colour_finder
from tests.vlm.servers import WIRES
from tests.vlm.servers.base import KEY, Server

every_provider = pytest.mark.parametrize("provider", WIRES)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Whoever runs the tests may have real keys set. None is read, and nothing leaves this machine."""
    for name in list(os.environ):
        providers = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_", "OPENROUTER_")
        if name.startswith(providers) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(client, "FIRST_WAIT_S", 0.002)
    look_up, others = socket.getaddrinfo, []

    def loopback_only(host, *rest, **more):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            others.append(host)
            raise OSError("The tests use loopback only.")
        return look_up(host, *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    yield
    assert not others


def blocks_scene():
    places = {"red": (3.0, 0.6, 0.5), "green": (3.5, -1.2, -0.3), "blue": (2.6, -0.1, -0.7)}
    return scene_of(*(cube(c, places[c], 0.3, Material(rgb, unlit=True)) for c, rgb in COLOURS.items()))


@pytest.fixture(scope="session")
def blocks(tmp_path_factory):
    """A scene file of three coloured blocks."""
    path = tmp_path_factory.mktemp("scenes") / "blocks.glb"
    export_glb(blocks_scene(), path)
    return path


@pytest.fixture
def copies(blocks, tmp_path):
    """Options for so many tasks, beyond the first."""

    def options(count):
        paths = [tmp_path / f"copy{n}.glb" for n in range(count)]
        for path in paths:
            path.write_bytes(blocks.read_bytes())
        return [part for path in paths for part in ("--scene", path)]

    return options


@pytest.fixture
def serve():
    servers = []

    def start(provider="openai-chat", model=colour_finder, **options):
        servers.append(Server(WIRES[provider], model, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def run(scout, blocks):  # noqa: F811
    """`scout run` with a server's model on the blocks, in small frames unless told otherwise."""

    def start(server, *options, out="out"):
        usual = ("--scene", blocks, "--out", out, "--resolution", 96, "--no-report")
        return scout("run", *server.options, *usual, *options)

    return start


def rows(name, task="out/blocks"):
    return [json.loads(line) for line in Path(task, name).read_text().splitlines()]


def record(task="out/blocks"):
    return json.loads(Path(task, "task.json").read_text())


def scores(done):
    assert done.status == 0, done.err
    return json.loads(done.out)
