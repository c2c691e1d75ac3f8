"""From a new process to the first frame, with an empty Numba cache and then with the one that it left."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.settings import Json, Settings
from benchmarks.worker import ROOT, WorkerFailed

_FIRST_FRAME = """
import gymnasium, scout_gym
observation, _ = gymnasium.make("SpatialScout-v0").reset(seed=0)
print(observation["rgb"].any(), flush=True)
"""


def run(settings: Settings) -> Json:
    with tempfile.TemporaryDirectory() as primer, tempfile.TemporaryDirectory() as cache:
        _first_frame_s(primer)  # Leaves Python's bytecode, as a plain pip install does and ours does not.
        return {
            "cold_s": [_first_frame_s(cache)],
            "warm_s": [_first_frame_s(cache) for _ in range(settings.rounds)],
        }


def _first_frame_s(cache: str) -> float:
    variables = {**os.environ, "NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    started = time.perf_counter()
    command = [sys.executable, "-c", _FIRST_FRAME]
    with subprocess.Popen(command, cwd=ROOT, env=variables, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        if process.stdout.readline().strip() != "True":
            raise WorkerFailed("A new process drew no first frame.")
        return time.perf_counter() - started
