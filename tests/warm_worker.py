"""What the server of `quick_workers.py` loads before it forks."""

import gc

import scout_gym.runs.job
import scout_gym.tracks.draw.drawers
import scout_gym.tracks.guard.run  # noqa: F401
from scout_gym import Episode, load_scene

Episode(load_scene("val/0"), 16).call("capture_image", {})
gc.freeze()
