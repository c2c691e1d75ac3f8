"""What a question draws over its picture: in yellow edged with black, which no protocol's marker is."""

from collections.abc import Sequence

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from scout_gym.tracks.draw.questions.spec import Mark
from scout_gym.world.arrays import Array, Image

_YELLOW, _BLACK = (255, 225, 0), (0, 0, 0)
_FINE = 2  # Pillow's lines are not smoothed, so marks are drawn larger and scaled down.
_RING_PX, _DOT_PX, _HEAD_PX, _TEXT_PX = 12, 8, 13, 20


def with_marks(image: Image, marks: Sequence[Mark]) -> Image:
    if not marks:
        return image
    picture = Pillow.fromarray(image).convert("RGBA")
    layer = Pillow.new("RGBA", (picture.width * _FINE, picture.height * _FINE))
    pen = ImageDraw.Draw(layer)
    for colour, edge_px in ((_BLACK, _FINE), (_YELLOW, 0)):
        for mark in marks:
            _draw(pen, mark, np.array(mark.points) * layer.size, colour, edge_px)
    return np.array(Pillow.alpha_composite(picture, layer.reduce(_FINE)).convert("RGB"))


def _draw(pen: ImageDraw.ImageDraw, mark: Mark, points: Array, colour: tuple[int, ...], edge_px: int) -> None:
    width, label = 3 * _FINE + 2 * edge_px, points[0]
    if mark.kind in ("ring", "dot"):
        radius = (_RING_PX if mark.kind == "ring" else _DOT_PX) * _FINE + edge_px
        around = [*(points[0] - radius), *(points[0] + radius)]
        pen.ellipse(around, colour if mark.kind == "dot" else None, colour, width)
        label = points[0] - (0, (_RING_PX + 0.6 * _TEXT_PX) * _FINE)
    elif mark.kind == "box":
        pen.rectangle([*(points[0] - edge_px), *(points[1] + edge_px)], None, colour, width)
        label = np.array([points[:, 0].mean(), points[0, 1] - 0.6 * _TEXT_PX * _FINE])
    elif mark.kind != "tag":
        pen.line(points.ravel().tolist(), colour, width)
    if mark.kind == "arrow":
        back = (points[0] - points[1]) / np.linalg.norm(points[0] - points[1]) * _HEAD_PX * _FINE
        across = back[::-1] * (0.4, -0.4)
        pen.line([*(points[1] + back + across), *points[1], *(points[1] + back - across)], colour, width)
    if mark.text:
        font = ImageFont.load_default(_TEXT_PX * _FINE)
        pen.text(tuple(label), mark.text, colour, font, "mm", stroke_width=1 + 2 * edge_px)
