import json

import pytest

from scout_gym.tracks.guard.clips import suite_clips
from tests.cli.conftest import scout  # noqa: F401


@pytest.fixture(scope="session")
def suite():
    return suite_clips()


@pytest.fixture
def guard(scout):  # noqa: F811
    """`scout guard run` into `out`, with no report: how it ended, and the scores if it printed any."""

    def run(*options, out="out"):
        done = scout("guard", "run", *options, "--out", out, "--no-report", "--json")
        return done, json.loads(done.out or "null")

    return run
