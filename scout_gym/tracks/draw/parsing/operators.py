"""The table of operators, and the values that they take and give.

A function's annotations give its keywords' ranges and its inputs' types. The word in each `Annotated` is the
type by which graphs are checked.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_type_hints

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, create_model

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

    @classmethod
    def of(cls, mask: Array, connectivity: int = 8) -> "Components":
        found = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=connectivity)
        count, labels, stats, centres = found
        return cls(labels, np.arange(1, count), stats[1:, :4], stats[1:, 4], centres[1:])

    def where(self, kept: Any) -> "Components":
        parts = {name: getattr(self, name)[kept] for name in ("ids", "boxes", "areas", "centres")}
        return replace(self, **parts)

    @property
    def mask(self) -> Array:
        return np.isin(self.labels, self.ids)


class Segment(NamedTuple):
    ends: Sequence[Sequence[float]]
    length_px: float
    angle_deg: float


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
Line = Annotated[Segment, "line"]
Lines = Annotated[Sequence[Segment], "lines"]
Measurement = Annotated[dict[str, Any], "measurement"]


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


_Function = TypeVar("_Function", bound=Callable[..., Any])


class Operator(NamedTuple):
    function: Callable[..., Any]
    inputs: dict[str, str]
    output: str
    parameters: type[BaseModel]

    def described(self) -> str:
        """One line, for the planner."""
        inputs = ", ".join(f"{name}: {kind}" for name, kind in self.inputs.items())
        parameters = [
            f"{name} {'|'.join(schema.get('enum', [])) or schema['type']}"
            + (f" = {schema['default']}" if "default" in schema else "")
            for name, schema in self.parameters.model_json_schema()["properties"].items()
        ]
        purpose = (self.function.__doc__ or "").partition("\n")[0]
        also = f" Params: {', '.join(parameters)}." if parameters else ""
        return f"{self.function.__name__}({inputs}) -> {self.output}. {purpose}{also}"


OPERATORS: dict[str, Operator] = {}


def operator(function: _Function, table: dict[str, Operator] = OPERATORS, called: str = "") -> _Function:
    """Frozen protocols name operators, so a released one keeps its name and its behaviour."""
    hints, inputs = get_type_hints(function, include_extras=True), {}
    keywords: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            keywords[name] = hints[name], ... if parameter.default is parameter.empty else parameter.default
        else:
            inputs[name] = hints[name].__metadata__[0]
    config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
    parameters = create_model(function.__name__, __config__=config, **keywords)
    output = hints["return"].__metadata__[0]
    table[called or function.__name__] = Operator(function, inputs, output, parameters)
    return function
