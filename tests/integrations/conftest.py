import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.conftest import scout
from tests.support import ROOT
from tests.vlm.conftest import blocks

__all__ = ["blocks", "scout"]

SCOUT = [sys.executable, "-m", "scout_gym"]
# As it was before any test ran. With the checkout on it, Inspect finds the egg-info there, takes the package
# for one that is not installed, and registers the task without its prefix.
_PYTHONPATH = os.environ.get("PYTHONPATH")


@pytest.fixture
def sealed(tmp_path):
    """Variables for a child process, which gets no key, has a home of its own, and must keep to loopback."""
    refusals = tmp_path / "refusals.txt"
    kept = ("PATH", "LANG", "LC_ALL", "NUMBA_CACHE_DIR", "LD_LIBRARY_PATH", "TMPDIR")
    path = [Path(__file__).with_name("guard"), _PYTHONPATH]
    (tmp_path / "home").mkdir()
    yield {name: os.environ[name] for name in kept if name in os.environ} | {
        "HOME": str(tmp_path / "home"),
        "PYTHONPATH": os.pathsep.join(str(part) for part in path if part),
        "GUARD_REFUSALS": str(refusals),
        "OMP_NUM_THREADS": "1",
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    assert not refusals.exists(), refusals.read_text()


def finish(command, env, status=0):
    done = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-6000:]
    return done


def scores(scout, folder):
    return json.loads(scout("score", folder, "--json").out)


def example(section, language, number=0):
    """A block of code from the docs."""
    page = (ROOT / "docs" / "integrations.md").read_text()
    text = re.search(rf"^## {section}\n(.*?)(?=^## |\Z)", page, re.DOTALL | re.MULTILINE)[1]
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)[number]
