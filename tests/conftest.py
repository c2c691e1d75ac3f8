import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside_cases():
    """The folder of other people's files, which cannot be committed. `SCOUT_TEST_CASES` names it."""
    default = Path(__file__).resolve().parents[2] / "shared" / "cases"
    folder = Path(os.environ.get("SCOUT_TEST_CASES", default))
    if not folder.is_dir():
        pytest.skip("needs third-party scene files; set SCOUT_TEST_CASES to their folder")
    return folder
