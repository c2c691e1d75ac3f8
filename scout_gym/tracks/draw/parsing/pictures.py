"""Operators that find what was drawn on a picture."""

from functools import reduce
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from scout_gym.tracks.draw.images import resized
from scout_gym.tracks.draw.parsing.operators import Mask, Number, Picture, operator
from scout_gym.world.arrays import Array, Image

Colour = Literal["green", "blue", "magenta", "cyan", "red", "yellow"]
RGB: dict[Colour, tuple[int, int, int]] = {
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
    "magenta": (255, 0, 255),
    "cyan": (0, 255, 255),
    "red": (255, 0, 0),
    "yellow": (255, 255, 0),
}
_HUES = {
    "green": (35, 90),
    "blue": (100, 135),
    "magenta": (138, 175),
    "cyan": (78, 102),
    "red": (168, 12),
    "yellow": (20, 40),
}
"""From 0 to 179, as OpenCV has them."""
_NEARBY = np.ones((5, 5), np.uint8)  # The source is searched 2 px each way, since alignment is not exact.
_STRONGER = 40  # Levels by which a mark's purity must exceed the source's.
_LEAST_COLOURFULNESS = 5.0  # In levels. It keeps the ratio small where the source itself is grey.

Level = Annotated[int, Field(ge=1, le=255)]
Hsv = Annotated[list[Annotated[int, Field(ge=0, le=255)]], Field(min_length=3, max_length=3)]


def purity(image: Image, colour: Colour) -> Array:
    """From 0 to 255: how far the colour's own channels are above the others."""
    channels = list(zip(cv2.split(image), RGB[colour], strict=True))
    own = reduce(cv2.min, [channel for channel, full in channels if full])
    return cv2.subtract(own, reduce(cv2.max, [channel for channel, full in channels if not full]))


@operator
def new_colour(image: Picture, source: Picture, *, colour: Colour, least: Level = 60) -> Mask:
    """Where `image` has a colour that the aligned source lacks, or has more weakly.

    Comparing strengths, and not cutting out all that was green, keeps a green star on a green plant.
    """
    within = _between(cv2.cvtColor(image, cv2.COLOR_RGB2HSV)[..., 0], *_HUES[colour])
    now, before = purity(image, colour), cv2.dilate(purity(source, colour), _NEARBY)
    return within & (now >= least) & (cv2.subtract(now, before) > _STRONGER)


@operator
def in_hsv_range(image: Picture, *, low: Hsv, high: Hsv) -> Mask:
    """Where hue (0 to 179), saturation and value are within bounds. A low hue over the high one spans red."""
    hsv = cv2.cvtColor(image, cv2.COLOR_RGB2HSV)
    within = cv2.inRange(hsv, (0, *low[1:]), (255, *high[1:])) > 0
    return within & _between(hsv[..., 0], low[0], high[0])


def _between(hue: Array, low: int, high: int) -> Array:
    return (hue >= low) & (hue <= high) if low <= high else (hue >= low) | (hue <= high)


@operator
def changed(image: Picture, source: Picture, *, least: Level = 40) -> Mask:
    """Where `image` differs from everything nearby in the aligned source."""
    above = cv2.subtract(image, cv2.dilate(source, _NEARBY))
    below = cv2.subtract(cv2.erode(source, _NEARBY), image)
    return reduce(cv2.max, cv2.split(cv2.max(above, below))) >= least


@operator
def bright(image: Picture) -> Mask:
    """The white part of a black and white picture."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    white = grey > 127
    if white.all() or not white.any():
        return white
    # Halfway between its own two tones, so that a shift in them does not move the edge.
    return grey > (np.median(grey[white]) + np.median(grey[~white])) / 2


@operator
def two_tone(image: Picture) -> Number:
    """The share of the picture that is nearly black or nearly white."""
    channels = cv2.split(image)
    return float(((reduce(cv2.max, channels) < 64) | (reduce(cv2.min, channels) > 176)).mean())


@operator
def colour_kept(image: Picture, source: Picture) -> Number:
    """How colourful `image` is beside the source: near 1 for a copy, near 0 for greyscale, even if tinted."""
    return colourfulness(image) / max(colourfulness(source), _LEAST_COLOURFULNESS)


def colourfulness(image: Image) -> float:
    """The spread of the colours about the line that fits them best."""
    spreads = np.linalg.eigvalsh(np.cov(resized(image, 64, 64).reshape(-1, 3).T))
    return float(np.sqrt(max(spreads[:2].sum(), 0)))
