"""Real Ray clusters on loopback. Starting one takes seconds, so each test asks several things of its own."""

import json
import secrets
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from tests.cli.test_interruptions import is_running, wait_for
from tests.integrations.conftest import SCOUT, example, finish, scores
from tests.vlm.conftest import offline, serve
from tests.vlm.models import colour_finder
from tests.vlm.servers.base import KEY

__all__ = ["offline", "serve"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray's clusters are for Linux")

AGENT = """
import os, time
from pathlib import Path
from my_helpers.guess import Guesser

class Agent:
    def run(self, tools, seed):
        print("a word from the agent")
        tools.call("capture_image")
        if mail := os.environ.get("MAILBOX"):  # Set on the cluster's nodes only.
            import ray
            node = Path(mail, ray.get_runtime_context().get_node_id())
            node.touch()
            while Path(mail, "hold").exists():
                time.sleep(0.05)
        Guesser().run(tools, seed)
"""
HELPER = "from scout_gym.agents.trivial import RandomAgent as Guesser"


class Nodes(NamedTuple):
    process: subprocess.Popen
    address: str
    second: str
    mailbox: Path
    env: dict


@pytest.fixture
def ray_env(sealed):
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        yield sealed | {"RAY_TMPDIR": folder}  # A socket's path must be short.


@pytest.fixture
def nodes(scout, ray_env, tmp_path):
    """Two nodes, neither of which can open anything in the folder from which `scout` is run."""
    mailbox, env = tmp_path / "mailbox", ray_env | {"RAY_AUTH_TOKEN": secrets.token_hex(16)}
    mailbox.mkdir()
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("two_nodes.py")],
        env=env | {"MAILBOX": str(mailbox), "OPENAI_API_KEY": KEY, "GUARD_OUT_OF_REACH": str(Path.cwd())},
        cwd=mailbox,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield Nodes(process, *process.stdout.readline().split(), mailbox, env)


def contents(run):
    """Every file of a run, without the clock's readings."""
    files = {str(path.relative_to(run)): path.read_text() for path in Path(run).rglob("*.json*")}
    return {
        name: json.loads(text) | {"seconds": 0} if name.endswith("task.json") else text
        for name, text in files.items()
    }


def test_two_nodes_with_no_shared_disk_lose_nothing_when_workers_die(scout, nodes, serve, blocks):
    for name in "abc":
        Path(f"{name}.glb").write_bytes(blocks.read_bytes())
    a_model_resumes_keeps_its_cap_and_outlives_a_worker(scout, nodes, serve)
    a_script_outlives_a_node_and_gives_a_local_runs_folder(scout, nodes)


def a_model_resumes_keeps_its_cap_and_outlives_a_worker(scout, nodes, serve):
    def kill_a_worker():
        family = psutil.Process(nodes.process.pid).children(recursive=True)
        next(p for p in family if "ray::RayWorker.attempt" in " ".join(p.cmdline())).kill()

    both_in_flight, armed = threading.Barrier(2, kill_a_worker, timeout=300), threading.Semaphore(0)

    def model(seen):
        if armed.acquire(blocking=False):
            both_in_flight.wait()
        return colour_finder(seen)

    # Only replies have a price, and each has 1,000 tokens or so: a request costs about a dollar.
    server = serve(model=lambda seen: padded(model(seen)))
    scenes = [part for name in "abc" for part in ("--scene", f"{name}.glb")]
    command = "run", *server.options, *scenes, "--resolution", 96, "--price", "0,1000", "--no-report"
    assert scout(*command, "--out", "unbroken").status == 0
    server.billed.clear()

    assert scout(*command, "--out", "out", "--max-cost", 1.5).status == 1
    assert server.turns[-1] == 1
    armed.release(2)
    done = finish([*SCOUT, *command, "--out", "out", "--max-cost", 7, "--ray", nodes.address], nodes.env, 1)
    assert "Raise --max-cost" in done.stderr
    assert done.stderr.count("A request lost its worker") == 1
    spent = scores(scout, "out")["spending"]
    billed_usd = sum(written for _, _, written in server.billed) / 1000
    assert spent["failed_requests"] == 1
    assert 4 < spent["cost_usd"] < billed_usd <= 7
    assert spent["cost_usd"] + spent["unconfirmed_usd"] <= 7

    assert scout(*command, "--out", "out").status == 0
    assert len(server.billed) == 3 * 3 + 1  # Three turns a task, and the reply that died with its worker.
    resumed, unbroken = scores(scout, "out"), scores(scout, "unbroken")
    assert resumed["tasks"] == unbroken["tasks"]
    assert resumed["macro"]["all_mean_iou"] > 0.5
    assert resumed["spending"]["usage"]["output_tokens"] == unbroken["spending"]["usage"]["output_tokens"]


def padded(said):
    said.text = "." * (4000 - len(str(said.calls)))
    return said


def a_script_outlives_a_node_and_gives_a_local_runs_folder(scout, nodes):
    Path("my_helpers").mkdir()
    Path("my_helpers/guess.py").write_text(HELPER)
    Path("mine.py").write_text(AGENT)
    Path("broken.glb").write_text("not a scene")
    scenes = [part for name in ("a.glb", "val/0", "broken.glb", "b.glb") for part in ("--scene", name)]
    command = "run", "--agent", "mine.py:Agent", *scenes, "--resolution", "32", "--json", "--no-report"
    (nodes.mailbox / "hold").touch()
    with subprocess.Popen(
        [*SCOUT, *command, "--out", "spread", "--ray", nodes.address],
        env=nodes.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as run:
        try:
            wait_for(lambda: len(list(nodes.mailbox.iterdir())) == 3 or run.poll() is not None)
            print("kill", file=nodes.process.stdin, flush=True)
            told = next((line for line in run.stderr if "lost its worker" in line), "")
            (nodes.mailbox / "hold").unlink()
            out, err = run.communicate(timeout=300)
        finally:
            run.kill()
    assert "It starts again" in told, err
    assert (nodes.mailbox / nodes.second).exists()
    local = scout(*command, "--out", "here")
    assert run.returncode == local.status == 2, err
    assert json.loads(out) == json.loads(local.out)
    assert len(json.loads(out)["tasks"]) == err.count("a word from the agent") == 3
    assert contents("spread") == contents("here")


def test_the_docs_local_cluster_keeps_to_loopback_and_leaves_no_process(scout, ray_env):
    command = [*shlex.split(example("Ray", "bash").splitlines()[0], comments=True)[1:], "--resolution", "48"]
    command += ["--limit", "1", "--target-count", "2", "--no-report"]
    family, addresses = {}, set()

    def look():
        with suppress(psutil.Error):
            for process in psutil.Process(run.pid).children(recursive=True):
                family[process.pid] = family.get(process.pid, "") + " ".join(process.cmdline()[:3])
                addresses.update(c.laddr.ip for c in process.net_connections() if c.status == "LISTEN")
        with suppress(subprocess.TimeoutExpired):
            run.wait(0.5)
        return run.returncode is not None

    with subprocess.Popen([*SCOUT, *command, "--out", "spread"], env=ray_env) as run:
        while not look():
            pass
    assert run.returncode == 0
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "gcs_server" in str(family)
    assert "dashboard.py" not in str(family)
    assert not Path(ray_env["HOME"], ".ray").exists()
    wait_for(lambda: not any(map(is_running, family)))

    without_ray = command[: command.index("--ray")] + command[command.index("--ray") + 2 :]
    assert scout(*without_ray, "--out", "here").status == 0
    assert contents("spread") == contents("here")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--ray", "somewhere"], "local, auto or the head's HOST:PORT"),
        (["--ray", ""], "local, auto or the head's HOST:PORT"),
        (["--ray", "local", "--ray-gpus", "1.5"], "a fraction of one GPU, or a whole number"),
        (["--ray-gpus", "1"], "Add --ray"),
        (["--ray", "local", "--model", "openai:x", "--check"], "Leave out --ray"),
    ],
)
def test_a_mistake_is_named_before_any_cluster_starts(scout, options, message):
    done = scout("run", "--scene", "val/0", *options)
    assert (done.status, message in done.err) == (2, True), done.err
    assert not list(Path().iterdir())


def test_an_address_without_a_cluster_is_refused_at_once_and_a_finished_run_needs_none(scout, blocks):
    command = "run", "--agent", "random", "--scene", blocks, "--out", "out", "--no-report"
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        refused = scout(*command, "--ray", address)
        assert refused.status == 2
        assert f"No Ray cluster answers at {address}" in refused.err
        assert scout(*command).status == 0
        assert scout(*command, "--ray", address).status == 0


def test_a_missing_extra_is_named(scout, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    done = scout("run", "--ray", "local")
    assert (done.status, '".[ray]"' in done.err) == (2, True)
