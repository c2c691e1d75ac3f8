"""Operators on masks and their blobs. Points, boxes and paths are in fractions of the picture."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from scout_gym.tracks.draw.metrics import resampled
from scout_gym.tracks.draw.parsing.grid import ShortestPaths
from scout_gym.tracks.draw.parsing.operators import (
    Ambiguous,
    Blobs,
    Box,
    Components,
    Count,
    Flag,
    Mask,
    Noncompliant,
    Number,
    Point,
    Points,
    Route,
    operator,
)

Radius = Annotated[int, Field(ge=1, le=32)]
Share = Annotated[float, Field(ge=0, le=1)]
NO_MARK = "There is no mark of the colour that was asked for."
RIVAL_MARKS = "There are several marks of much the same size."
_SHORTEST_PATH_PX = 20  # A shorter stroke is taken for a dot.


def _morphed(mask: Mask, operation: int, radius_px: int) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2)
    return cv2.morphologyEx(mask.astype(np.uint8), operation, disc) > 0


@operator
def close_gaps(mask: Mask, *, radius_px: Radius = 2) -> Mask:
    """Join parts that nearly touch."""
    return _morphed(mask, cv2.MORPH_CLOSE, radius_px)


@operator
def drop_specks(mask: Mask, *, radius_px: Radius = 1) -> Mask:
    """Remove whatever is too thin to hold a disc."""
    return _morphed(mask, cv2.MORPH_OPEN, radius_px)


@operator
def grow(mask: Mask, *, radius_px: Radius = 1) -> Mask:
    """Dilate it."""
    return _morphed(mask, cv2.MORPH_DILATE, radius_px)


@operator
def shrink(mask: Mask, *, radius_px: Radius = 1) -> Mask:
    """Erode it."""
    return _morphed(mask, cv2.MORPH_ERODE, radius_px)


@operator
def union(first: Mask, second: Mask) -> Mask:
    """What is in either."""
    return first | second


@operator
def intersection(first: Mask, second: Mask) -> Mask:
    """What is in both."""
    return first & second


@operator
def without(first: Mask, second: Mask) -> Mask:
    """What is only in the first."""
    return first & ~second


@operator
def area(mask: Mask) -> Number:
    """The share of the picture that it covers."""
    return float(mask.mean())


@operator
def blobs(mask: Mask, *, least_px: Annotated[int, Field(ge=1)] = 30) -> Blobs:
    """Its connected parts, of at least so many pixels."""
    found = Components.of(mask)
    return found.where(found.areas >= least_px)


@operator
def compact(found: Blobs, *, least_fill: Share = 0.2) -> Blobs:
    """Those that fill this share of the square around them, as dots and stars do and lines do not."""
    return found.where(found.areas >= least_fill * found.boxes[:, 2:].max(axis=1, initial=0) ** 2)


@operator
def typical(found: Blobs, *, low: Share = 0.25, high: Annotated[float, Field(ge=1)] = 3.0) -> Blobs:
    """Those whose area is between these multiples of the median."""
    ratios = found.areas / (np.median(found.areas) if len(found.ids) else 1)
    return found.where((ratios >= low) & (ratios <= high))


@operator
def count(found: Blobs) -> Count:
    """How many there are."""
    return len(found.ids)


@operator
def largest(found: Blobs, *, rival: Share = 0.85) -> Mask:
    """The largest. It is ambiguous if another has `rival` of its area."""
    order = np.argsort(-_some(found).areas, kind="stable")
    if len(order) > 1 and found.areas[order[1]] >= rival * found.areas[order[0]]:
        raise Ambiguous(RIVAL_MARKS)
    return found.where(order[:1]).mask


@operator
def nearest(found: Blobs, point: Point) -> Mask:
    """The one that comes nearest to a point."""
    pixels = np.argwhere(_some(found).mask)
    row, column = pixels[np.linalg.norm(pixels - _pixel(point, found.labels), axis=1).argmin()]
    return found.labels == found.labels[row, column]


@operator
def centroid(mask: Mask) -> Point:
    """Its centre of area."""
    return ((_pixels(mask).mean(axis=0) + 0.5) / mask.shape)[::-1].tolist()


@operator
def centroids(found: Blobs) -> Points:
    """The centre of each."""
    return ((_some(found).centres + 0.5) / found.labels.shape[::-1]).tolist()


@operator
def covers(mask: Mask, point: Point, *, radius_px: Annotated[int, Field(ge=0, le=64)] = 12) -> Flag:
    """Whether a point is on it, or within `radius_px` of it."""
    return bool(np.abs(_pixels(mask) - _pixel(point, mask)).max(axis=1).min() <= radius_px + 0.5)


@operator
def bounds(mask: Mask) -> Box:
    """The box around it."""
    pixels = _pixels(mask)
    return (np.array([pixels.min(axis=0), pixels.max(axis=0) + 1]) / mask.shape)[:, ::-1].ravel().tolist()


@operator
def centreline(mask: Mask, start: Point) -> Route:
    """Along the middle of a stroke, from its point nearest `start` to its far end."""
    _pixels(mask)
    depth = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3).clip(max=max(mask.shape))
    reach = ShortestPaths(mask.astype(float), _pixel(start, mask)).costs
    far = int(np.where(np.isfinite(reach), reach, -1).argmax())
    if reach[far] < _SHORTEST_PATH_PX:
        raise Noncompliant("The mark is too short to be a path.")
    way = ShortestPaths(mask / np.maximum(depth, 1), _pixel(start, mask)).to(far)
    return resampled(((way + 0.5) / mask.shape)[:, ::-1]).tolist()


def _some(found: Blobs) -> Blobs:
    if not len(found.ids):
        raise Noncompliant(NO_MARK)
    return found


def _pixels(mask: Mask) -> Mask:
    if not mask.any():
        raise Noncompliant(NO_MARK)
    return np.argwhere(mask)


def _pixel(point: Point, picture: Mask) -> Mask:
    return np.array(point[::-1]) * picture.shape[:2] - 0.5
