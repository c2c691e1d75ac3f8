"""The walk-through in docs/habitat.md, as it is written there."""

import json
import re
import runpy
import shlex
import sys

from tests.cli.conftest import scout  # noqa: F401 (a fixture)
from tests.support import ROOT


def test_it_leads_from_a_data_set_to_scores(scout, monkeypatch, capfd):  # noqa: F811
    page = (ROOT / "docs" / "habitat.md").read_text().split("\n## ")[1]
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        program, *arguments = shlex.split(line)
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
        else:
            done = scout(*arguments, *(["--resolution", 128] if arguments[0] == "run" else []))
            assert done.status == 0, done.err
    scores = json.loads(scout("score", "runs/my_home", "--json").out)
    assert list(scores["tasks"]) == ["tidy", "untidy"] and scores["macro"]["all_mean_iou"] > 0.5

    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert "('carton-1', 'box')" in capfd.readouterr().out
