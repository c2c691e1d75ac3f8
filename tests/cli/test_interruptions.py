"""Real processes, stopped in the ways that users' are."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and /proc")

AGENT = """
import os, time
from pathlib import Path
from scout_gym.agents.trivial import RandomAgent

class Agent(RandomAgent):
    def run(self, tools, seed):
        tools.call("capture_image")
        if Path("stall").exists() and len(list(Path("out").glob("*/task.json"))) >= 2:
            Path(f"stalled-{os.getpid()}").touch()
            time.sleep(120)
        super().run(tools, seed)
"""
RUN = [
    "run",
    "--agent",
    "stalling.py:Agent",
    "--scene",
    "val",
    "--limit",
    "5",
    "--resolution",
    "32",
    "--json",
    "--no-report",
]


def start(*more, **options):
    Path("stalling.py").write_text(AGENT)
    # Without -B, a full disk would leave bytecode that is cut short.
    command = [sys.executable, "-B", "-m", "scout_gym", *RUN, "--out", "out", *more]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, **options)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def assert_resumes_to_the_same_scores(scout):
    resumed, unbroken = scout(*RUN, "--out", "out"), scout(*RUN, "--out", "unbroken")
    assert resumed.status == 0, resumed.err
    assert json.loads(resumed.out) == json.loads(unbroken.out)
    return resumed


@pytest.mark.parametrize(("how", "workers"), [("ctrl-c", "2"), ("kill", "1")])
def test_a_stopped_run_leaves_no_worker_and_resumes_to_the_same_scores(scout, how, workers):
    Path("stall").touch()
    with start("--workers", workers, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        wait_for(lambda: list(Path().glob("stalled-*")))
        if how == "kill":
            run.kill()
        else:
            os.killpg(run.pid, signal.SIGINT)
            message = run.communicate(timeout=60)[1]
            assert run.returncode == 1
            assert "The same command resumes it" in message
            assert "Traceback" not in message
        wait_for(lambda: not any(is_running(path.name.split("-")[1]) for path in Path().glob("stalled-*")))
    partial = scout("score", "out", "--json")
    assert partial.status == 1
    assert len(json.loads(partial.out)["incomplete"]) >= 1
    Path("stall").unlink()
    assert "already done" in assert_resumes_to_the_same_scores(scout).err


@pytest.mark.parametrize("room_bytes", [1500, 12000], ids=["in the trace", "in the results"])
def test_a_full_disk_gets_a_clear_error_and_the_run_resumes(scout, room_bytes):
    import resource

    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room_bytes, room_bytes))
    with start("--workers", "1", preexec_fn=limit) as run:
        message = run.communicate(timeout=120)[1]
    assert run.returncode == 1
    assert "free some space" in message
    assert "Traceback" not in message
    assert not list(Path("out").rglob("*.tmp"))
    assert_resumes_to_the_same_scores(scout)
