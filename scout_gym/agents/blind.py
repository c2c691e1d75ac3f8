"""The `blind` baseline: how far common sense goes without looking."""

import bisect
from collections import Counter
from pathlib import Path
from typing import Any

from scout_gym._files import read_json
from scout_gym.agents.trivial import submit_and_finish
from scout_gym.errors import ScoutError
from scout_gym.task.access import Tools
from scout_gym.task.calls import Json
from scout_gym.task.conditions import with_ids
from scout_gym.world.camera import START_PITCH_DEG, Pose

PRIORS_PATH = Path(__file__).parent / "data" / "blind_priors.json"
PRIORS_VERSION = 1
ANY_CATEGORY = "*"
LEVEL_START = Pose(0.0, 0.0, 0.0, 0.0, START_PITCH_DEG)
"""The start, in the level frame that the priors use: x along its heading, y to its left, z vertical."""


class BlindAgent:
    """Puts each object where its category most often is in `train` homes of a like target radius."""

    def __init__(self, priors_path: Path = PRIORS_PATH) -> None:
        self._priors = read_json(priors_path)
        if not isinstance(self._priors, dict) or self._priors.get("version") != PRIORS_VERSION:
            raise ScoutError(
                f"{priors_path} is not version {PRIORS_VERSION} of the priors. "
                "Run scripts/blind_priors.py again."
            )

    def run(self, tools: Tools, seed: int) -> None:
        submit_and_finish(tools, guess(self._priors, with_ids(tools.call("list_entities").data, 1)))


def guess(priors: dict[str, Any], listing: Json) -> dict[str, list[float]]:
    """A centre in the task frame for each id. Twins take their category's spots in turn, best first."""
    band = bisect.bisect(priors["radius_bounds_m"], listing["target_radius_m"])
    known, used, centres = priors["categories"], Counter[str](), {}
    for entity in listing["entities"]:
        prior = known.get(entity["category"]) or known.get(entity["group"]) or known[ANY_CATEGORY]
        spots = prior["spots_m"][band]
        x, y = spots[used[entity["group"]] % len(spots)]
        used[entity["group"]] += 1
        centres[entity["id"]] = LEVEL_START.to_camera((x, y, prior["height_m"])).tolist()
    return centres
