"""Operators that read a dimension: a line along what was measured, with a length written beside it."""

import re
from collections.abc import Sequence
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
from scout_gym.tracks.folder import Json
from scout_gym.world.arrays import Array, Image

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
    return with_unit(written_in(image, least_confidence), unit)


@operator
def measured_along(
    length: Measurement, thing: Mask, line: Mask, *, elongation: Elongation = 2.5
) -> Measurement:
    """The same length, provided that a thing is marked and that its dimension line is long and thin."""
    check_dimension([thing], line, elongation)
    return length


@operator
def measured_between(
    length: Measurement, first: Mask, second: Mask, line: Mask, *, elongation: Elongation = 2.5
) -> Measurement:
    """The same length, provided that two things are marked and that the dimension line is long and thin."""
    check_dimension([first, second], line, elongation)
    return length


def written_in(image: Image, least_confidence: float, number: str = "") -> Json | None:
    """The surest measurement, among those with a unit if any has one. It begins where `number` matches."""
    seen = _ocr()(np.ascontiguousarray(image[..., ::-1]))
    found = [
        (bool(measurement["unit"]), confidence, measurement)
        for text, confidence in zip(seen.txts or (), seen.scores or (), strict=True)
        if confidence >= least_confidence
        and (match := re.search(number, text))
        and (measurement := measurement_in(text[match.start() :]))
    ]
    return max(found, key=lambda each: each[:2])[2] if found else None


def with_unit(found: Json | None, unit: str) -> Json:
    if not found:
        raise Noncompliant("No number is written where one was asked for.")
    return {"value": found["value"], "unit": found["unit"] or unit}


def check_dimension(
    things: Sequence[Array], line: Array, elongation: float, least_px: float = _LEAST_ANCHOR_PX
) -> None:
    if any(thing.sum() < least_px for thing in things):
        raise Noncompliant("What was measured is not marked.")
    sides = np.add(cv2.minAreaRect(np.argwhere(line).astype(np.int32))[1], 1) if line.any() else np.ones(2)
    if not line.any() or sides.max() < elongation * sides.min():
        raise Noncompliant("There is no dimension line.")
    if len(things) == 2 and np.array_equal(things[0], things[1]):
        raise Ambiguous("The two things that were measured between have one mark.")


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
            f"This task's parser reads text, which needs the ocr extra: {install_extra('ocr')}"
        ) from None
