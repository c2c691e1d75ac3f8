"""Colours written as `#rrggbb`, and materials made from them."""

import numpy as np

from scout_gym.scenes.library._format import TINTABLE
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Material, Texture


def rgb(colour: str) -> Array:
    """(3,) display values from 0 to 1."""
    return np.array(list(bytes.fromhex(colour[1:7]))) / 255


def plain(colour: str, name: str = "", unlit: bool = False) -> Material:
    """An untextured material; `#rrggbbaa` gives glass."""
    red, green, blue = rgb(colour).tolist()
    opacity = int(colour[7:] or "ff", 16) / 255
    return Material(
        colour=(red, green, blue),
        opacity=opacity,
        alpha_mode="blend" if opacity < 1 else "opaque",
        unlit=unlit,
        name=name,
    )


BODY = plain("#f0f0f0", name=TINTABLE)


def to_bytes(picture: Array) -> Array:
    """A picture of values from 0 to 1 as uint8."""
    return np.rint(np.clip(picture, 0, 1) * 255).astype(np.uint8)


def textured(picture: Array, name: str = "") -> Material:
    """A material from an (H, W, 3) picture of values from 0 to 1."""
    return Material(texture=Texture(to_bytes(picture)), name=name)
