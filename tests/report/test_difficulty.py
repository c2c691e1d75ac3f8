import csv
import io
from pathlib import Path

import pytest

from scout_gym import load_scene
from scout_gym.runs.diagnosis.difficulty import NOVELTIES, difficulties
from scout_gym.world.camera import Pose
from scout_gym.world.scene import Scene
from tests.cli.conftest import scout  # noqa: F401
from tests.support import cube


def novelties(*references):
    return {found.novelty for name in references for found in difficulties(load_scene(name)).values()}


def test_objects_are_told_apart_by_what_training_has_of_them():
    assert novelties("scout80/kitchen_01", "hard-train/0") == {"seen in training"}
    assert novelties("hard-val/0") == {"seen in training", "unseen model"}
    assert novelties("hard80/living_room_01") == set(NOVELTIES[1:])


def test_objects_hide_a_target_and_walls_do_not():
    def occlusion(*others):
        return difficulties(Scene("test", (cube("a", (0, 0, 0)), *others), Pose(5, 5, 0, 0, 0)))[
            "a"
        ].occlusion

    # Of the six viewpoints, the screen is before the two that are on its far side.
    screens = [cube("b", (-0.55, 0, 0), (0.02, 9, 9), role=role) for role in ("distractor", "structure")]
    assert occlusion() == occlusion(screens[1]) == 0
    assert occlusion(screens[0]) == pytest.approx(1 / 3, abs=0.06)


def test_the_report_and_the_table_of_targets_break_scores_down(scout):  # noqa: F811
    assert scout("run", "--agent", "oracle", "--scene", "hard-val/0", "--out", "run").status == 0
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("seen in training", "unseen model", "10 to 40%", "under 0.2 m"))
    rows = list(csv.DictReader(io.StringIO(scout("score", "run", "--csv", "targets").out)))
    assert all(row["novelty"] in NOVELTIES and 0 <= float(row["occlusion"]) <= 1 for row in rows)
