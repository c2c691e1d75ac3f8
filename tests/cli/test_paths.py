"""What every command does with the paths that it is given."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from scout_gym.agents.vlm.settings import ModelSettings
from scout_gym.runs.runner import default_folder
from scout_gym.runs.settings import Settings
from tests.support import ROOM

ORACLE = "--agent", "oracle", "--no-report"


@pytest.mark.parametrize(
    ("command", "written"),
    [
        (["run", *ORACLE, "--scene", ROOM, "--out=~/a"], "a/run.json"),
        (["guard", "run", *ORACLE, "--limit", 1, "--out", "~/a"], "a/run.json"),
        (["scenes", "export", ROOM, "-o", "~/a.glb"], "a.glb"),
    ],
)
def test_a_tilde_that_no_shell_expanded_is_the_home_folder(scout, monkeypatch, tmp_path, command, written):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert scout(*command).status == 0
    assert (tmp_path / written).is_file()
    assert not Path("~").exists()


def test_a_tilde_that_names_nobody_is_part_of_the_name(scout):
    assert "~no such user is not a folder" in scout("score", "~no such user").err


@pytest.mark.parametrize("out", ["notes/a.glb", "notes/more/a.glb"])
def test_a_file_where_a_folder_is_needed_is_named(scout, out):
    Path("notes").touch()
    done = scout("scenes", "export", ROOM, "-o", out)
    assert done.status == 2
    assert "notes is a file, where a folder is needed" in done.err


def test_what_an_agents_file_prints_on_import_stays_out_of_the_json(scout):
    Path("loud.py").write_text("print('loading')\nclass Agent:\n    def run(self, tools, seed): ...\n")
    done = scout("run", "--agent", "loud.py:Agent", "--scene", ROOM, "--json", "--no-report")
    assert list(json.loads(done.out)["tasks"]) == ["room"]
    assert "loading" in done.err


def test_a_models_default_folder_is_the_same_in_every_release():
    """Or the command that should resume a run would pay for it again."""
    settings = Settings("vlm", max_turns=100, vlm=ModelSettings("openai:x"))
    assert settings.chosen() == {"agent": "vlm", "max_turns": 100, "model": "openai:x"}
    assert default_folder(settings, ["val/0"]) == Path("runs/x-f1a911f2")
    assert default_folder(replace(settings, seed=1), ["val/0"]) != Path("runs/x-f1a911f2")
