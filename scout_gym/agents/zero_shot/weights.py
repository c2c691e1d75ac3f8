"""The weights of the cues that place a box's faces and name a candidate.

`benchmarks.zero_shot_tuning` fits them. None is for any one name or model.
"""

import functools
import json
from importlib import resources

import numpy as np

from scout_gym.world.arrays import Array

Cues = dict[str, Array]
"""Arrays that broadcast together, by name."""


@functools.cache
def cue_weights() -> dict[str, dict[str, float]]:
    """By the kind of face or of candidate, and then by cue."""
    return json.loads(resources.files(__package__).joinpath("weights.json").read_bytes())


def log_odds(kind: str, cues: Cues) -> Array:
    return np.asarray(sum(weight * cues[name] for name, weight in cue_weights()[kind].items()))
