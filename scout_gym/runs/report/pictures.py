"""A report's pictures, as data URLs. They shrink as their number grows, so that the file stays small."""

import base64
import contextlib
import io
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image

from scout_gym.render import Rasterizer
from scout_gym.runs.diagnosis.sight import Sight
from scout_gym.runs.original import stored_frames
from scout_gym.task.calls import Json
from scout_gym.world.arrays import Image
from scout_gym.world.camera import Intrinsics
from scout_gym.world.scene import Scene

_FRAME_BUDGET_PX, _ROOM_BUDGET_PX = 400e6, 40e6
"""Over all frames, and over one picture of each task."""
_QUICK_SHARE = 0.25  # Of those budgets.
_MOST_FRAME_PX, _MOST_ROOM_PX, _LEAST_PX = 512, 720, 96
_QUALITY = 70
_UNREADABLE = (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError)


@dataclass(frozen=True)
class Quality:
    """The longer side of a frame and of a picture of a room."""

    frame_px: int
    room_px: int
    quick: bool

    @classmethod
    def of(cls, frames: int, tasks: int, quick: bool) -> "Quality":
        def side(budget_px: float, count: int, most: int) -> int:
            each_px = budget_px * (_QUICK_SHARE if quick else 1) / max(count, 1)
            return max(min(math.isqrt(int(each_px)) // 16 * 16, most), _LEAST_PX)

        frame_px = side(_FRAME_BUDGET_PX, frames, _MOST_FRAME_PX)
        return cls(frame_px, side(_ROOM_BUDGET_PX, tasks, _MOST_ROOM_PX), quick)

    def url(self, image: Image) -> str:
        """WebP is half the size of JPEG, and takes ten times as long."""
        file, kind = io.BytesIO(), "jpeg" if self.quick else "webp"
        PIL.Image.fromarray(image).save(file, kind, quality=_QUALITY, method=2)
        return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"

    def renderer(self, scene: Scene, width: int, height: int) -> Rasterizer:
        return Rasterizer(scene, Intrinsics(width, height))

    @property
    def room_size(self) -> tuple[int, int]:
        return self.room_px, self.room_px * 3 // 4


def replayed_frames(sight: Sight, quality: Quality) -> Json:
    """`size` is what the agent was given, and `frames` has each picture by name."""
    width, height = sight.intrinsics.width, sight.intrinsics.height
    scale = min(quality.frame_px / max(width, height), 1)
    renderer = quality.renderer(sight.scene, max(round(width * scale), 1), max(round(height * scale), 1))
    frames = {name: quality.url(renderer.rgb(pose)) for name, pose in sight.frames.items()}
    return {"size": [width, height], "frames": frames}


def saved_frames(task: Path, quality: Quality) -> Json:
    """The same from the files of the original harness, less any that is damaged; empty without them."""
    frames, size = {}, None
    for path in stored_frames(task):
        with contextlib.suppress(*_UNREADABLE), PIL.Image.open(path, formats=["png"]) as file:
            picture, size = file.convert("RGB"), file.size
            picture.thumbnail((quality.frame_px, quality.frame_px))
            frames[path.name] = quality.url(np.asarray(picture))
    return {"size": size, "frames": frames} if frames else {}
