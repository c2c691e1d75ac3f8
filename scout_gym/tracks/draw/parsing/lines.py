"""Operators on strokes: their skeletons, their ends and their straight parts."""

import math
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field
from scipy.spatial.distance import cdist

from scout_gym.tracks.draw.parsing.operators import (
    Line,
    Lines,
    Mask,
    Noncompliant,
    Number,
    Route,
    Segment,
    operator,
)
from scout_gym.world.arrays import Array

Pixels = Annotated[int, Field(ge=1, le=1024)]
NO_LINE = "There is no straight line of the colour that was asked for."


@operator
def skeleton(mask: Mask) -> Mask:
    """Thin it to lines that are one pixel wide, and as connected as it was."""
    from skimage.morphology import skeletonize

    return skeletonize(mask)


@operator
def stroke_ends(mask: Mask) -> Route:
    """The two ends of a skeleton that are farthest apart, the upper one first."""
    neighbours = cv2.boxFilter(mask.astype(np.uint8), -1, (3, 3), normalize=False, borderType=0) - mask
    if len(ends := np.argwhere(mask & (neighbours == 1))) < 2:
        raise Noncompliant("There is no stroke with two ends.")
    hull = ends[np.sort(cv2.convexHull(ends.astype(np.int32), returnPoints=False).ravel())]
    pair = np.unravel_index(cdist(hull, hull).argmax(), (len(hull), len(hull)))
    return ((hull[list(pair)] + 0.5) / mask.shape)[:, ::-1].tolist()


@operator
def straight_lines(mask: Mask, *, votes: Pixels = 30, least_px: Pixels = 20, gap_px: Pixels = 10) -> Lines:
    """Its straight parts, by the Hough transform. Each runs from its left end to its right."""
    lines = []
    for ends in hough(mask, votes, least_px, gap_px).tolist():
        (x, y), (far_x, far_y) = ends = sorted(ends)
        fractions = ((np.array(ends) + 0.5) / mask.shape[::-1]).tolist()
        lines.append(Segment(fractions, math.dist(*ends), math.degrees(math.atan2(far_y - y, far_x - x))))
    return lines


def hough(mask: Array, votes: int, least_px: int, gap_px: int) -> Array:
    """The (N, 2, 2) ends of its straight parts, as x and y in pixels."""
    found = cv2.HoughLinesP(mask.astype(np.uint8), 1, math.pi / 180, votes, None, least_px, gap_px)
    return np.reshape([] if found is None else found, (-1, 2, 2))


@operator
def longest(lines: Lines) -> Line:
    """The longest of them."""
    if not lines:
        raise Noncompliant(NO_LINE)
    return max(lines, key=lambda line: line.length_px)


@operator
def line_ends(line: Line) -> Route:
    """Its two ends."""
    return line.ends


@operator
def angle(line: Line) -> Number:
    """In degrees from -90 to 90, clockwise from level."""
    return line.angle_deg
