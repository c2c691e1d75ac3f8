"""The stored form of a question: its words and answer, and how to render its pictures again."""

from typing import Any, Literal

from pydantic import BaseModel

FORMAT_VERSION = 1
SIDE_PX = 512


class Prop(BaseModel):
    """A model of the library, put into a home. `pose` is x, y, z of its underside's middle, and yaw_deg."""

    model: str
    pose: list[float]
    scale: float = 1.0


class Overlay(BaseModel):
    """Drawn over a picture. `points` are in fractions of it."""

    kind: Literal["ring", "dot", "box", "line", "arrow", "tag"]
    points: list[list[float]]
    text: str = ""


class Shot(BaseModel):
    pose: list[float] | None = None
    """The camera; None for the floor plan."""
    marks: list[Overlay] = []


class Spec(BaseModel):
    format_version: int = FORMAT_VERSION
    id: str = ""
    task: str = ""
    home: str
    hidden: list[str] = []
    props: list[Prop] = []
    shots: list[Shot]
    options: list[Shot] = []
    text: str
    choices: list[tuple[str, str]] = []
    answer: Any = None
    """None where the answer is the region of `subjects`."""
    places: list[list[float]] = []
    subjects: list[str] = []
    """The instances that a true drawing marks."""
    chance: float = 0.0
