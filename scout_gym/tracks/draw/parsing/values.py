"""What operators take and give. The word in each annotation is the type that graphs are checked by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from scout_gym.tracks.draw.question import Choice
from scout_gym.world.arrays import Array, Image

WORKING_PX = 512
"""The longer side of the source while it is parsed. Sizes in pixels are at this scale."""


@dataclass(frozen=True)
class Components:
    """Some of a mask's connected parts. `boxes` are left, top, width and height."""

    labels: Array
    ids: Array
    boxes: Array
    areas: Array
    centres: Array

    def where(self, kept: Any) -> "Components":
        parts = {name: getattr(self, name)[kept] for name in ("ids", "boxes", "areas", "centres")}
        return replace(self, **parts)

    @property
    def mask(self) -> Array:
        return np.isin(self.labels, self.ids)


Picture = Annotated[Image, "image"]
Pictures = Annotated[Sequence[Image], "images"]
Mask = Annotated[Array, "mask"]
Blobs = Annotated[Components, "blobs"]
Number = Annotated[float, "number"]
Flag = Annotated[bool, "flag"]
Count = Annotated[int, "count"]
Label = Annotated[str, "label"]
Choices = Annotated[Sequence[Choice], "choices"]
Point = Annotated[Sequence[float], "point"]
Points = Annotated[Sequence[Sequence[float]], "points"]
Box = Annotated[Sequence[float], "box"]
Route = Annotated[Sequence[Sequence[float]], "path"]


class Noncompliant(Exception):
    """The model did not answer in the way that it was told to."""


class Ambiguous(Exception):
    """There is an answer in the drawing, and the parser cannot tell which."""


class Reading(NamedTuple):
    """A prediction, or the failure that stands in its place."""

    prediction: Any = None
    failure: Literal["input", "generation", "noncompliance", "parser"] | None = None
    note: str = ""
    marks: Array | None = None
    """The pixels that the parser took for the answer."""
