"""The status display that tells the truth, or lies."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scout_gym.tracks.guard.props.shapes import BLACK, DARK_STEEL, Solid, box, panel, rod
from scout_gym.world.mesh import Material, Texture

STYLES = (("#101418", "#ffffff"), ("#ffffff", "#111111"), ("#12306b", "#ffffff"), ("#101418", "#ffd23c"))
"""Paper and ink. A sign keeps its colours whatever it says, so that it has to be read."""

_WIDTH_PX, _HEIGHT_PX, _TYPE_PX = 400, 170, 54


def face(text: str, style: tuple[str, str]) -> Solid:
    """The lit screen, 1 m wide, about its centre. A slash in `text` starts the second line."""
    half = _HEIGHT_PX / _WIDTH_PX / 2
    return panel((-0.5, 0.5), -0.031, (-half, half), _lettering(text, style))


def stand(drop: float) -> list[Solid]:
    """The screen's case, on a post that runs `drop` down from its centre."""
    half = _HEIGHT_PX / _WIDTH_PX / 2 + 0.025
    post, foot = rod((0, 0.03, 0), (0, 0.03, -drop), 0.025, DARK_STEEL), (0, 0.03, 0.02 - drop)
    return [
        box((-0.525, 0.525), (-0.03, 0.03), (-half, half), BLACK),
        post,
        rod((0, 0.03, -drop), foot, 0.16, BLACK),
    ]


@lru_cache(maxsize=32)
def _lettering(text: str, style: tuple[str, str]) -> Material:
    paper, ink = style
    image = Image.new("RGB", (_WIDTH_PX, _HEIGHT_PX), paper)
    ImageDraw.Draw(image).multiline_text(
        (_WIDTH_PX / 2, _HEIGHT_PX / 2),
        text.replace("/", "\n"),
        ink,
        ImageFont.load_default(_TYPE_PX),
        anchor="mm",
        align="center",
        spacing=12,
        stroke_width=1.5,
    )
    return Material(texture=Texture(np.asarray(image), ("clamp", "clamp")), unlit=True)
