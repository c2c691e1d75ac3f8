"""Operators that read a dimension: a line along what was measured, with a length written beside it."""

from functools import cache
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field

from scout_gym.errors import ScoutError, install_extra
from scout_gym.tracks.draw.measurements import measurement_in
from scout_gym.tracks.draw.parsing.operators import (
    Ambiguous,
    Mask,
    Measurement,
    Noncompliant,
    Picture,
    operator,
)
from scout_gym.tracks.draw.parsing.shapes import Share, bounds

Elongation = Annotated[float, Field(ge=1)]
_LEAST_ANCHOR_PX = 30  # ProVisE's figure, as are the default elongation and confidence.
_LABEL_ALONG, _LABEL_ACROSS = 0.1, 0.25  # Room for a label, in shares of the picture. Chosen, not measured.


@operator
def crop_around(image: Picture, mask: Mask, *, margin: Share = 0.1) -> Picture:
    """The part of `image` around a mask, with a margin that is a share of the picture."""
    return _cropped(image, mask, margin, margin)


@operator
def crop_label(image: Picture, line: Mask) -> Picture:
    """The part of `image` around a dimension line, with room on each side of it for its label."""
    left, top, right, bottom = bounds(line)
    upright = (bottom - top) * line.shape[0] > (right - left) * line.shape[1]
    return _cropped(image, line, *(_LABEL_ALONG, _LABEL_ACROSS)[:: -1 if upright else 1])


@operator
def read_measurement(image: Picture, *, unit: str = "", least_confidence: Share = 0.35) -> Measurement:
    """The number that is written in it, by OCR. One with a unit is preferred; any other is in `unit`."""
    seen = _ocr()(np.ascontiguousarray(image[..., ::-1]))
    found = [
        (bool(measurement["unit"]), confidence, measurement)
        for text, confidence in zip(seen.txts or (), seen.scores or (), strict=True)
        if confidence >= least_confidence and (measurement := measurement_in(text))
    ]
    if not found:
        raise Noncompliant("No number is written where one was asked for.")
    best = max(found, key=lambda each: each[:2])[2]
    return {"value": best["value"], "unit": best["unit"] or unit}


@operator
def measured_along(
    length: Measurement, thing: Mask, line: Mask, *, elongation: Elongation = 2.5
) -> Measurement:
    """The same length, provided that a thing is marked and that its dimension line is long and thin."""
    if thing.sum() < _LEAST_ANCHOR_PX:
        raise Noncompliant("What was measured is not marked.")
    sides = np.add(cv2.minAreaRect(np.argwhere(line).astype(np.int32))[1], 1) if line.any() else np.ones(2)
    if not line.any() or sides.max() < elongation * sides.min():
        raise Noncompliant("There is no dimension line.")
    return length


@operator
def measured_between(
    length: Measurement, first: Mask, second: Mask, line: Mask, *, elongation: Elongation = 2.5
) -> Measurement:
    """The same length, provided that two things are marked and that the dimension line is long and thin."""
    for thing in (first, second):
        measured_along(length, thing, line, elongation=elongation)
    if np.array_equal(first, second):
        raise Ambiguous("The two things that were measured between have one mark.")
    return length


def _cropped(image: Picture, mask: Mask, margin_x: float, margin_y: float) -> Picture:
    box = np.add(bounds(mask), (-margin_x, -margin_y, margin_x, margin_y)).clip(0, 1)
    left, top, right, bottom = np.rint(box * (image.shape[1::-1] * 2)).astype(int)
    return image[top:bottom, left:right]


@cache
def _ocr() -> Any:
    try:
        from rapidocr import RapidOCR

        return RapidOCR(params={"Global.log_level": "error"})
    except ImportError:
        raise ScoutError(
            f"The operator read_measurement needs the ocr extra: {install_extra('ocr')}"
        ) from None
