"""Whatever a user's agent, guard or drawer does, only that item fails."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.cli.test_interruptions import is_running, wait_for
from tests.draw.support import row, write_benchmark
from tests.guard.test_own_clips import counting_video, write_labels
from tests.guard.test_own_clips import row as clip

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and /proc")

CODE = """
import ctypes, os, subprocess, sys, time
from pathlib import Path

os.write(1, b"imported\\n")

def behave():
    '''Each item does the next deed of the list.'''
    deeds = Path("deeds").read_text().splitlines()
    Path("deeds").write_text("\\n".join(deeds[1:]))
    if deeds:
        exec(deeds[0])

def hang():
    Path("sleeper").write_text(str(subprocess.Popen(["sleep", "900"]).pid))
    time.sleep(900)

class Agent:
    def run(self, tools, seed):
        behave()
        tools.call("finish_mapping")

class Guard:
    def judge(self, view):
        if view.chunk == 1:
            behave()
        return False, False

class Drawer:
    def paint(self, request):
        behave()
        return request.image
"""
FAULTS = {
    "os.kill(os.getpid(), 11)": "ended by signal 11",
    "sys.exit()": "SystemExit",
    "open('absent')": "FileNotFoundError",
    "hang()": "still running after",
}
NOISE = "subprocess.run(['echo', 'weights loaded']); ctypes.CDLL(None).printf(b'buffered'); os.chdir('/')"


def command(kind, count):
    Path("mine.py").write_text(CODE)
    if kind == "agent":
        words = "run", "--agent", "mine.py:Agent", "--scene", "val", "--limit", count, "--resolution", 32
    elif kind == "guard":
        counting_video("own/a.mp4")
        write_labels(*(clip("a") | {"id": f"clip{number}"} for number in range(count)))
        words = "guard", "run", "--agent", "mine.py:Guard", "--clips", "own"
    else:
        benchmark = write_benchmark([row(0, id=f"q{number}") for number in range(count)])
        words = "draw", "run", "--drawer", "mine.py:Drawer", *benchmark
    return [*map(str, words), "--out", "out", "--json", "--no-report"]


@pytest.mark.parametrize("kind", [pytest.param("agent", marks=pytest.mark.spawned), "guard", "drawer"])
def test_each_fault_fails_its_own_item_by_name_and_the_run_resumes(scout, kind):
    Path("deeds").write_text("\n".join(["pass", *FAULTS, NOISE]))
    words = command(kind, len(FAULTS) + 2)
    done = scout(*words, "--time-limit", 3 if kind == "agent" else 1.5)
    failed = json.loads(done.out)["incomplete"]
    assert (done.status, len(failed)) == (1, len(FAULTS))
    for reason in FAULTS.values():
        [name] = [name for name, why in failed.items() if reason in why]
        assert f"{name} failed" in done.err
    assert all(said in done.err for said in ("imported", "weights loaded", "in behave"))
    assert "buffered" in done.err or kind != "agent"  # Only a spawned process flushes C's streams.
    wait_for(lambda: not is_running(Path("sleeper").read_text()))
    if kind != "agent":  # An agent's resuming is tested with `scout run`.
        assert scout(*words).status == 0


def test_a_crash_among_several_workers_costs_one_task(scout):
    Path("mine.py").write_text(
        "import os\nclass Agent:\n    def run(self, tools, seed):\n"
        "        if 'toilet' in str(tools.call('list_entities').data):\n            os._exit(0)\n"
    )
    scenes = [word for name in ("bathroom_01", "office_03") for word in ("--scene", f"scout80/{name}")]
    options = "--resolution", 32, "--workers", 2, "--json", "--no-report"
    done = scout("run", "--agent", "mine.py:Agent", *scenes, *options)
    result = json.loads(done.out)
    assert (done.status, list(result["tasks"])) == (1, ["scout80_office_03"])
    assert result["incomplete"] == {"scout80_bathroom_01": "Its process exited with status 0."}


def test_a_module_that_crashes_as_it_is_imported_is_named(scout):
    Path("mine.py").write_text("import os\nos.kill(os.getpid(), 11)\n")
    done = scout("run", "--agent", "mine.py:Agent", "--scene", "val/0")
    assert done.status == 2 and "could not be imported. Its process was ended by signal 11" in done.err


def test_the_first_ctrl_c_stops_a_guard_that_hangs(scout):
    Path("deeds").write_text("hang()")
    with subprocess.Popen(
        [sys.executable, "-m", "scout_gym", *command("guard", 2)],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_for(lambda: Path("sleeper").exists() and time.sleep(0.1) is None)
        os.killpg(run.pid, signal.SIGINT)
        message = run.communicate(timeout=60)[1]
    assert run.returncode == 1 and "The same command resumes it" in message and "Traceback" not in message


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("run", "--model", "openai:x", "--time-limit", 5), "--time-limit is for an --agent"),
        (("guard", "run", "--agent", "never", "--time-limit", 5), "--time-limit is for a guard or a drawer"),
        (("guard", "run", "--agent", "never", "--timeout", 5), "--timeout is for a model"),
        (("draw", "run", "--retries", 1), "--retries is for a model"),
        (("draw", "run", "--reader", "openai:x"), "--reader is for drawings that no parser can read"),
        (("draw", "run", "--drawer", "gues"), "Did you mean 'guess'"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(scout, words, message):
    done = scout(*words)
    assert done.status == 2 and message in done.err
