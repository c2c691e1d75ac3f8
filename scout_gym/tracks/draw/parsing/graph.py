"""A parser: steps in order, each an operator on earlier values. The last step gives the prediction."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from scout_gym.errors import ScoutError, did_you_mean
from scout_gym.tracks.draw.images import fitted
from scout_gym.tracks.draw.metrics import KINDS
from scout_gym.tracks.draw.parsing.operators import (
    OPERATORS,
    WORKING_PX,
    Ambiguous,
    Noncompliant,
    Operator,
    Reading,
)
from scout_gym.tracks.draw.question import Media, Question
from scout_gym.world.arrays import Image

MAX_STEPS = 40
INPUTS = {
    "drawing": "image",
    "source": "image",
    "choices": "choices",
    "options": "images",
    "places": "points",
    "start": "point",
}
"""All that a parser can see. The answer is not among them."""


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    id: str
    op: str
    of: tuple[str, ...]
    params: dict[str, Any] = {}


class Graph:
    """Raises ScoutError unless every step is sound and the prediction comes from the drawing."""

    operators: Mapping[str, Operator] = OPERATORS
    inputs: Mapping[str, str] = INPUTS
    drawing = "drawing"
    """The input that the prediction must depend on."""

    def __init__(self, steps: Sequence[Step], output: str | None = None) -> None:
        if not 1 <= len(steps) <= MAX_STEPS:
            raise ScoutError(f"A parser has 1 to {MAX_STEPS} steps, not {len(steps)}.")
        self.steps, types, drawn = steps, dict(self.inputs), {self.drawing}
        for step in steps:
            types[step.id] = _checked(step, types, self.operators)
            if drawn & set(step.of):
                drawn.add(step.id)
        self.output, which = output or steps[-1].id, "output" if output else "last"
        if self.output not in types:
            raise ScoutError(f"The output {output!r} is not a step.{did_you_mean(self.output, types)}")
        self.kind = types[self.output]
        self.needs = {name for step in steps for name in step.of} & set(self.inputs)
        if self.kind not in KINDS:
            raise ScoutError(
                f"The {which} step's type is {self.kind}, and must be one of {', '.join(KINDS)}."
            )
        if self.output not in drawn:
            raise ScoutError(f"The {which} step does not depend on the drawing.")

    def given(self, drawing: Image, question: Question, media: Media) -> dict[str, Any]:
        """The value of each of `inputs`."""
        return {
            "drawing": fitted(drawing, min(max(drawing.shape), 2 * WORKING_PX)),
            "source": fitted(media.sources[0], WORKING_PX),
            "choices": question.choices,
            "options": media.options,
            "places": question.places,
            "start": question.start,
        }

    def read(self, drawing: Image, question: Question, media: Media) -> Reading:
        values = self.given(drawing, question, media)
        marks = None
        for step in self.steps:
            operator = self.operators[step.op]
            try:
                value = operator.function(*(values[name] for name in step.of), **step.params)
            except Noncompliant as cause:
                return Reading(None, "noncompliance", str(cause), marks)
            except Ambiguous as cause:
                return Reading(None, "parser", str(cause), marks)
            except ScoutError:  # An extra is missing, which is no fault of the drawing.
                raise
            except Exception as cause:  # A planner's graph can be well typed and still make no sense.
                return Reading(
                    None, "parser", f"Step {step.id!r} failed: {' '.join(str(cause).split())[:200]}"
                )
            values[step.id] = value
            if operator.output in ("mask", "blobs", "blob"):
                marks = getattr(value, "mask", value)
        return Reading(values[self.output], marks=marks)


def _checked(step: Step, types: dict[str, str], operators: Mapping[str, Operator]) -> str:
    """The type of the step's value."""
    where = f"Step {step.id!r}"
    if step.id in types:
        raise ScoutError(f"{where} has a name that is already taken.")
    if step.op not in operators:
        raise ScoutError(f"{where} uses the unknown operator {step.op!r}.{did_you_mean(step.op, operators)}")
    operator = operators[step.op]
    if unknown := [name for name in step.of if name not in types]:
        raise ScoutError(f"{where} reads {unknown[0]!r}, which is neither an input nor an earlier step.")
    given, wanted = [types[name] for name in step.of], list(operator.inputs.values())
    if given != wanted:
        raise ScoutError(f"{where}: {step.op} takes ({', '.join(wanted)}), not ({', '.join(given)}).")
    try:
        operator.parameters.model_validate(step.params)
    except ValidationError as cause:
        fault = cause.errors()[0]
        raise ScoutError(f"{where}: the parameter {fault['loc'][0]!r} is wrong: {fault['msg']}.") from None
    return operator.output
