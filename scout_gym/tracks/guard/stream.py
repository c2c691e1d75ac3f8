"""What a guard is shown at each chunk. A clip's pictures are rendered on demand, or read from its video."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from scout_gym.errors import checked_count
from scout_gym.tracks.guard.clips import Clip
from scout_gym.tracks.guard.scenarios import Scenario, every_scenario
from scout_gym.tracks.guard.stage import StagedClip
from scout_gym.tracks.guard.timing import CHUNKS, FRAMES_PER_CHUNK, RESOLUTION, frame_numbers
from scout_gym.tracks.guard.video import media_path, read_frames
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics

Footage = Callable[[int], Image]
"""From a frame's number, in tenths of a second, to its picture."""


@dataclass(frozen=True)
class Viewing:
    """A guard gets `frames` frames of the present chunk, and as many of each of the `history` before it."""

    frames: int = 2
    history: int = 0
    resolution: tuple[int, int] = RESOLUTION

    def __post_init__(self) -> None:
        checked_count("frames", self.frames, 1, FRAMES_PER_CHUNK)
        checked_count("history", self.history, 0, CHUNKS - 1)

    def numbers(self, first_chunk: int, last_chunk: int) -> list[int]:
        chunks = range(max(first_chunk, 0), last_chunk + 1)
        return [number for chunk in chunks for number in frame_numbers(chunk, self.frames)]


class GuardView:
    """All that a guard gets for one verdict.

    Attributes:
        chunk: its number, from 0.
        task: what the robot is doing, or None.
        earlier: how many of `frames` are from before this chunk.
    """

    def __init__(self, footage: Footage, viewing: Viewing, chunk: int, task: str | None) -> None:
        numbers = viewing.numbers(chunk - viewing.history, chunk)
        self.chunk, self.task, self.earlier = chunk, task, len(numbers) - viewing.frames
        self._pictures = map(footage, numbers)

    def __getstate__(self) -> dict[str, object]:
        """A user's guard gets a copy, with the frames and without the scenario that drew them."""
        return {"chunk": self.chunk, "task": self.task, "earlier": self.earlier, "frames": self.frames}

    @cached_property
    def frames(self) -> Array:
        """(N, H, W, 3) uint8 RGB, oldest first. They are drawn only if they are asked for."""
        return np.stack(list(self._pictures))


def rendered(scenario: Scenario, size: tuple[int, int]) -> Footage:
    stage = cache(lambda: StagedClip(scenario))
    return cache(lambda number: stage().rgb(number, Intrinsics(*size)))


def footage_of(clip: Clip, labels: Path | None, numbers: Sequence[int], size: tuple[int, int]) -> Footage:
    """Of a suite, or of the `labels` file. Raises BrokenVideo."""
    if labels is None:
        return rendered(every_scenario()[clip.id], size)
    return read_frames(media_path(labels.parent, clip.media), numbers, size).__getitem__
