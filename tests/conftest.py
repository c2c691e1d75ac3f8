import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.quick_workers import QUICK

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# The SDKs and torch hold millions of objects, and each full collection would walk them all.
gc.set_threshold(100_000, 50, 1000)
_SHARE_HOMES = ("test_homes", "test_hard_homes")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests go to one process, so that its fixtures are made once. So do all that share homes."""
    for item in items:
        group = (
            "homes"
            if item.path.name.startswith(_SHARE_HOMES)
            else f"{item.path.parent.name}.{item.path.stem}"
        )
        item.add_marker(pytest.mark.xdist_group(group))
    gc.freeze()


@pytest.fixture(autouse=True)
def quick_workers(request, monkeypatch):
    if sys.platform == "linux" and not request.node.get_closest_marker("spawned"):
        monkeypatch.setattr("scout_gym.runs.workers.multiprocessing", QUICK)


@pytest.fixture(scope="session")
def outside_cases():
    """The folder of other people's files, which cannot be committed. `SCOUT_TEST_CASES` names it."""
    default = Path(__file__).resolve().parents[2] / "shared" / "cases"
    folder = Path(os.environ.get("SCOUT_TEST_CASES", default))
    if not folder.is_dir():
        pytest.skip("needs third-party scene files; set SCOUT_TEST_CASES to their folder")
    return folder
