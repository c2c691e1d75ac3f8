import pytest

from scout_gym.scenes.export import export_glb
from tests.browser import browser, page
from tests.cli.conftest import scout
from tests.report.agents import boxes

__all__ = ["browser", "page", "scout"]


@pytest.fixture
def run_agent(scout, monkeypatch):
    """Runs one of `agents.py` on its room, into a folder of the agent's name."""
    for module in ("job", "user_code"):  # A worker would take longer to start than the run takes.
        monkeypatch.setattr(f"scout_gym.runs.{module}.is_users", lambda name: False)

    def run(agent, *options, scene=None, report=False):
        export_glb(scene or boxes(), "boxes.glb")
        arguments = ("--agent", f"tests.report.agents:{agent}", "--scene", "boxes.glb", "--out", agent)
        done = scout("run", *arguments, *options, *([] if report else ["--no-report"]))
        assert done.status == 0, done.err
        return done

    return run
