"""A task's frames for the page: drawn again or read from its folder, and small enough for their share."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import PIL.Image

from scout_gym.runs.diagnosis.visibility import Visibility
from scout_gym.runs.original import stored_frames
from scout_gym.runs.report.pictures import LEAST_PX, Quality
from scout_gym.task.calls import Json

_SAMPLES, _SHRINK = 4, 0.9
_UNREADABLE = (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError)

_Urls = Callable[[Sequence[str], int], dict[str, str]]
"""From frames' names and a longer side in pixels."""


def replayed_frames(visibility: Visibility, quality: Quality, most_bytes: float) -> Json:
    """`size` and `focal` are of what the agent was given, and `frames` has each picture by name."""
    size = visibility.intrinsics.width, visibility.intrinsics.height
    focal_px = visibility.intrinsics.focal_px

    def urls(names: Sequence[str], side_px: int) -> dict[str, str]:
        width, height = (max(round(side * min(side_px / max(size), 1)), 1) for side in size)
        renderer = quality.renderer(visibility.scene, width, height, focal_px * height / size[1])
        return {name: quality.url(renderer.rgb(visibility.frames[name])) for name in names}

    frames = _fitted(urls, list(visibility.frames), quality.frame_px, most_bytes)
    return {"size": size, "focal": focal_px, "frames": frames}


def saved_frames(task: Path, quality: Quality, most_bytes: float) -> Json:
    """The same from the files of the original harness, less any that is damaged; empty without them."""
    sizes = []

    def urls(names: Sequence[str], side_px: int) -> dict[str, str]:
        found = {}
        for name in names:
            with contextlib.suppress(*_UNREADABLE), PIL.Image.open(task / name, formats=["png"]) as file:
                picture = file.convert("RGB")
                sizes.append(picture.size)
                picture.thumbnail((side_px, side_px))
                found[name] = quality.url(np.asarray(picture))
        return found

    frames = _fitted(urls, stored_frames(task), quality.frame_px, most_bytes)
    return {"size": sizes[0], "frames": frames} if frames else {}


def _fitted(urls: _Urls, names: Sequence[str], side_px: int, most_bytes: float) -> dict[str, str]:
    """At the largest size at which a few of them promise that all will fit."""
    sample = names[:: len(names) // _SAMPLES + 1]
    while True:
        tried = urls(sample, side_px)
        if side_px <= LEAST_PX or sum(map(len, tried.values())) * len(names) <= most_bytes * len(sample):
            return tried | urls([name for name in names if name not in sample], side_px)
        side_px = max(int(side_px * _SHRINK), LEAST_PX)
