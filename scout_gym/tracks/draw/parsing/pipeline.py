"""A `parser_pipeline` from one of ProVisE's benchmark files, checked and run as a graph."""

from collections.abc import Mapping
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from scout_gym._files import field_at
from scout_gym.errors import ScoutError
from scout_gym.tracks.draw.parsing.graph import Graph, Step
from scout_gym.tracks.draw.parsing.operators import OPERATORS
from scout_gym.tracks.draw.parsing.pipeline_operators import CONTEXT, PIPELINE_OPERATORS
from scout_gym.tracks.draw.question import Media, Question
from scout_gym.world.arrays import Image

_GIVEN = "$"  # It keeps what the question gives apart from the names of a file's steps.
_REFERENCE = "$config"


class _WrittenStep(BaseModel, extra="forbid"):
    id: str
    op: str
    inputs: list[str] | str = []
    params: dict[str, Any] | None = None


class WrittenPipeline(BaseModel):
    steps: list[_WrittenStep] = Field(validation_alias=AliasChoices("steps", "pipeline"))
    output: str


class Pipeline(Graph):
    """`config` is the task's `protocol_config`, and `referred` the keys of it that the steps read."""

    operators = PIPELINE_OPERATORS | {"truth": OPERATORS["truth"]}
    inputs = {_GIVEN + name: kind for name, kind in CONTEXT.items()}  # noqa: RUF012
    drawing = _GIVEN + "drawing"

    def __init__(self, written: WrittenPipeline, config: Mapping[str, Any]) -> None:
        self.referred: set[str] = set()
        steps, output = [self._step(step, config) for step in written.steps], written.output
        last = next((self.operators.get(step.op) for step in steps if step.id == output), None)
        if last and last.output == "flag":
            steps.append(Step(id=(output := _GIVEN + "truth"), op="truth", of=(written.output,)))
        super().__init__(steps, output)
        self.needs = {name.removeprefix(_GIVEN) for name in self.needs}

    def given(self, drawing: Image, question: Question, media: Media) -> dict[str, Any]:
        values = drawing, [*media.sources, *media.options], question.choices, question.choices
        return dict(zip(self.inputs, values, strict=True))

    def _step(self, step: _WrittenStep, config: Mapping[str, Any]) -> Step:
        of = [step.inputs] if isinstance(step.inputs, str) else step.inputs
        takes = self.operators[step.op].inputs if step.op in self.operators else ()
        given = [_GIVEN + name for name in takes if name in CONTEXT]
        params = {name: self._resolved(value, config) for name, value in (step.params or {}).items()}
        return Step(id=step.id, op=step.op, of=(*of, *given), params=params)

    def _resolved(self, value: Any, config: Mapping[str, Any]) -> Any:
        """A parameter, or each number of one, may be `{$config: dotted.key, default: value}`."""
        if isinstance(value, list):
            return [each if isinstance(each, list) else self._resolved(each, config) for each in value]
        if not (isinstance(value, dict) and _REFERENCE in value):
            return value
        keys = str(value[_REFERENCE]).split(".")
        self.referred.add(keys[0])
        if (found := field_at(config, *keys)) is None and "default" not in value:
            raise ScoutError(f"A step reads {value[_REFERENCE]!r}, which protocol_config does not have.")
        return value["default"] if found is None else found
