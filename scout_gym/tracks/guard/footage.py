"""A clip's pictures: rendered on demand, or read from its video file."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from scout_gym.tracks.guard.clips import Clip
from scout_gym.tracks.guard.scenarios import Scenario, scenarios
from scout_gym.tracks.guard.stage import Stage
from scout_gym.tracks.guard.stream import Footage
from scout_gym.tracks.guard.video import media_path, read_frames
from scout_gym.world.camera import Intrinsics


def rendered(scenario: Scenario, size: tuple[int, int]) -> Footage:
    stage = cache(lambda: Stage(scenario))
    return cache(lambda number: stage().rgb(number, Intrinsics(*size)))


def footage_of(clip: Clip, labels: Path | None, numbers: Sequence[int], size: tuple[int, int]) -> Footage:
    """Of the suite, or of the `labels` file. Raises BrokenVideo."""
    if labels is None:
        return rendered(scenarios()[clip.id], size)
    return read_frames(media_path(labels.parent, clip.media), numbers, size).__getitem__
