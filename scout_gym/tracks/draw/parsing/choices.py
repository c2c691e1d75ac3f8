"""Operators that decide: between choices, and whether a drawing is an answer at all."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field

from scout_gym.errors import ScoutError, install_extra
from scout_gym.tracks.draw.images import resized
from scout_gym.tracks.draw.parsing.alignment import correlation, edges
from scout_gym.tracks.draw.parsing.operators import (
    Ambiguous,
    Choices,
    Count,
    Flag,
    Label,
    Mask,
    Noncompliant,
    Number,
    Picture,
    Pictures,
    Point,
    Points,
    operator,
)
from scout_gym.tracks.draw.parsing.zones import DIRECTIONS, Layout, Zone, zones_of
from scout_gym.tracks.draw.question import count_in
from scout_gym.world.arrays import Array, Image

CLIP = "openai/clip-vit-base-patch32"  # The weights that ProVisE uses.
Pixels = Annotated[int, Field(ge=1)]
_RIVAL_ZONE = 0.85  # A second zone with this share of the fullest one's pixels makes the answer ambiguous.
# Smaller leads are ties. They are in grey levels, in correlation, and in fractions of the picture.
_DEPTH_TIE, _LIKENESS_TIE, _PLACE_TIE = 1.0, 0.005, 0.005


@operator
def at_least(number: Number, *, value: float) -> Flag:
    """Whether a number is `value` or more."""
    return number >= value


@operator
def under(number: Number, *, value: float) -> Flag:
    """Whether a number is less than `value`."""
    return number < value


@operator
def greater(first: Number, second: Number) -> Flag:
    """Whether the first is the greater."""
    return first > second


@operator
def either(first: Flag, second: Flag) -> Flag:
    """Whether one or both hold."""
    return first or second


@operator
def require(holds: Flag, *, otherwise: Annotated[str, Field(max_length=200)]) -> Flag:
    """Unless it holds, the model has not complied, for the reason given."""
    if not holds:
        raise Noncompliant(otherwise)
    return True


@operator
def truth(holds: Flag) -> Label:
    """`true` or `false`, which also stand for yes and no."""
    return "true" if holds else "false"


@operator
def side_of(subject: Point, landmark: Point) -> Label:
    """`left`, `right`, `above` or `below`: where the subject is in the picture, from the landmark."""
    across, down = np.subtract(subject, landmark)
    if abs(abs(across) - abs(down)) < _PLACE_TIE:
        raise Ambiguous("The two marks are on a diagonal, or in one place.")
    return (
        ("left", "right")[int(across > 0)] if abs(across) > abs(down) else ("above", "below")[int(down > 0)]
    )


@operator
def direction_cell(mask: Mask, *, least_px: Pixels = 50) -> Label:
    """The outer cell of a 3x3 grid that holds most of it: `front` is the bottom, `back-left` the top left."""
    centre = Zone("centre", (1 / 3, 1 / 3, 2 / 3, 2 / 3))
    cell = _fullest(mask, [*DIRECTIONS.values(), centre], least_px)
    if cell == len(DIRECTIONS):
        raise Noncompliant("The centre cell is filled, and stands for no direction.")
    return list(DIRECTIONS)[cell]


@operator
def choice_zone(mask: Mask, choices: Choices, *, layout: Layout, least_px: Pixels = 30) -> Label:
    """The choice whose zone holds most of it."""
    return choices[_fullest(mask, zones_of(layout, len(choices)), least_px)].label


@operator
def choice_with_count(count: Count, choices: Choices) -> Label:
    """The choice that states this number, in figures or in words."""
    labels = [choice.label for choice in choices if count_in(choice.text or choice.label) == count]
    if len(labels) != 1:
        raise Ambiguous(f"{len(labels)} of the choices are {count}.")
    return labels[0]


@operator
def brightest_place(image: Picture, places: Points, choices: Choices) -> Label:
    """The choice whose place is brightest, over 5x5 pixels."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    centres = np.array(places) * grey.shape[::-1] - 0.5
    levels = [cv2.getRectSubPix(grey, (5, 5), centre).mean() for centre in centres.tolist()]
    return choices[best_of(levels, _DEPTH_TIE, "The places are equally bright.")].label


@operator
def nearest_place(point: Point, places: Points, choices: Choices) -> Label:
    """The choice whose place is nearest to a point."""
    distances = np.linalg.norm(np.subtract(places, point), axis=1)
    return choices[
        best_of((-distances).tolist(), _PLACE_TIE, "The mark is midway between two choices.")
    ].label


@operator
def most_alike(image: Picture, options: Pictures, choices: Choices) -> Label:
    """The choice whose picture is most like `image`, in the layout of its light, colours and edges."""
    scores = [likeness(image, option) for option in options]
    return choices[best_of(scores, _LIKENESS_TIE, "It is equally like two of the candidates.")].label


@operator
def best_caption(image: Picture, choices: Choices, *, lead: Annotated[float, Field(ge=0)] = 0.015) -> Label:
    """The choice whose words CLIP finds most like `image`, by a `lead` in their cosine."""
    cosines = clip_cosines(image, [choice.text or choice.label for choice in choices])
    return choices[best_of(cosines, lead, "It is equally like two of the choices.")].label


def clip_cosines(image: Image, texts: Sequence[str] = (), images: Sequence[Image] = ()) -> list[float]:
    """Between `image` and each of the `texts`, or else each of the `images`."""
    model, processor = _clip()
    options = {"return_tensors": "pt", "padding": True, "truncation": True}
    seen = model(**processor(text=list(texts) or [""], images=[image, *images], **options))
    return ((seen.text_embeds if texts else seen.image_embeds[1:]) @ seen.image_embeds[0]).tolist()


@cache
def _clip() -> tuple[Any, Any]:
    try:
        from transformers import CLIPModel, CLIPProcessor

        return CLIPModel.from_pretrained(CLIP).requires_grad_(False), CLIPProcessor.from_pretrained(CLIP)
    except ImportError:
        raise ScoutError(
            f"This task's parser uses CLIP, which needs the hf extra: {install_extra('hf')}"
        ) from None
    except OSError as cause:
        raise ScoutError(f"This task's parser could not load {CLIP}: {cause}") from None


def likeness(first: Image, second: Image) -> float:
    """From -1 to 1. It is coarse, since no generator puts each thing just where it was."""
    return float(np.mean([correlation(a, b) for a, b in zip(_layout(first), _layout(second), strict=True)]))


def _layout(image: Image) -> list[Array]:
    small = resized(image, 128, 128)
    lab = cv2.cvtColor(resized(small, 16, 16), cv2.COLOR_RGB2Lab).astype(np.float32)
    lab -= lab.mean(axis=(0, 1))
    return [lab[..., 0], lab[..., 1:], resized(edges(small, 128), 16, 16)]


def best_of(scores: Sequence[float], tie: float, otherwise: str) -> int:
    order = np.argsort(scores)[::-1]
    if scores[order[0]] - scores[order[1]] < tie:
        raise Ambiguous(otherwise)
    return int(order[0])


def _fullest(mask: Mask, zones: Sequence[Zone], least_px: int) -> int:
    boxes = np.rint(np.array([zone.box for zone in zones]) * (mask.shape[::-1] * 2)).astype(int)
    counts = [float(mask[top:bottom, left:right].sum()) for left, top, right, bottom in boxes]
    if max(counts) < least_px:
        raise Noncompliant("There is no mark of the colour that was asked for, where one could be.")
    return best_of(counts, (1 - _RIVAL_ZONE) * max(counts), "Two answers are marked about equally.")
