"""A report's pictures, as data URLs. They shrink as their number grows, so that the file stays small."""

import base64
import io
import math
from dataclasses import dataclass

import PIL.Image

from scout_gym.render import Rasterizer
from scout_gym.world.arrays import Image
from scout_gym.world.camera import Intrinsics
from scout_gym.world.scene import Scene

DEFAULT_MAX_MB = 40
_FRAME_PX_AN_MB, _ROOM_PX_AN_MB = 10e6, 1e6
"""The pixels that a file has room for: over all frames, and over one picture of each task."""
_QUICK_SHARE = 0.25  # Of those.
_MOST_FRAME_PX, _MOST_ROOM_PX, LEAST_PX = 512, 720, 128
_QUALITY = 70


@dataclass(frozen=True)
class Quality:
    """The longer side of a frame and of a picture of a room."""

    frame_px: int
    room_px: int
    quick: bool

    @classmethod
    def of(cls, frames: int, tasks: int, quick: bool, max_mb: float = DEFAULT_MAX_MB) -> "Quality":
        def side(px_an_mb: float, count: int, most: int) -> int:
            each_px = px_an_mb * max_mb * (_QUICK_SHARE if quick else 1) / max(count, 1)
            return max(min(math.isqrt(int(each_px)) // 16 * 16, most), LEAST_PX)

        frame_px = side(_FRAME_PX_AN_MB, frames, _MOST_FRAME_PX)
        return cls(frame_px, side(_ROOM_PX_AN_MB, tasks, _MOST_ROOM_PX), quick)

    def url(self, image: Image) -> str:
        """WebP is half the size of JPEG, and takes ten times as long."""
        file, kind = io.BytesIO(), "jpeg" if self.quick else "webp"
        PIL.Image.fromarray(image).save(file, kind, quality=_QUALITY, method=2)
        return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"

    def renderer(self, scene: Scene, width: int, height: int, focal_px: float = 0.0) -> Rasterizer:
        return Rasterizer(scene, Intrinsics(width, height, focal_px))

    @property
    def room_size(self) -> tuple[int, int]:
        return self.room_px, self.room_px * 3 // 4
