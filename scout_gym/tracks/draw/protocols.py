"""A protocol: how a model is told to draw, and how its drawing is read. The pool is in `protocols.toml`."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict

from scout_gym.errors import ScoutError
from scout_gym.tracks.draw.metrics import kinds_for
from scout_gym.tracks.draw.parsing import Graph, Step
from scout_gym.tracks.draw.parsing.zones import DIRECTIONS, MOST_CHOICES, Zone, zones_of
from scout_gym.tracks.draw.question import Question, canonical, digest_of

PLACEHOLDERS = ("question", "choices", "zones", "places", "start")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Protocol(BaseModel):
    """It has `steps`, or else `reader`: what the fallback's VLM is told to look for."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    name: str
    summary: str = ""
    instruction: str
    invalid: tuple[str, ...] = ()
    metric: str = "accuracy"
    """For rows that name none."""
    steps: tuple[Step, ...] = ()
    reader: str | None = None

    @cached_property
    def graph(self) -> Graph | None:
        return Graph(self.steps) if self.reader is None else None

    @cached_property
    def digest(self) -> str:
        return digest_of(self.model_dump(mode="json", exclude_defaults=True))

    def prompt(self, question: Question) -> str:
        """Users' text is put in once, and never read for placeholders itself."""
        places = zip(question.choices, question.places, strict=False)
        values = {
            "question": question.text,
            "choices": listed(question),
            "zones": "; ".join(f"{label} = {zone.name}" for label, zone in self.zones(question).items()),
            "places": "; ".join(f"{choice.label} is at {in_words(place)}" for choice, place in places),
            "start": in_words(question.start) if question.start else "",
        }
        template = self.instruction if question.choices else self.instruction.replace("{choices}\n", "")
        return _PLACEHOLDER.sub(lambda match: values[match[1]], template)

    def zones(self, question: Question) -> dict[str, Zone]:
        """Where each answer is marked, if that is how this protocol works."""
        last, choices = self.steps[-1] if self.steps else None, question.choices
        if last and last.op == "choice_zone":
            zones = zones_of(last.params["layout"], len(choices))
            return dict(zip((choice.label for choice in choices), zones, strict=True))
        if last and last.op == "direction_cell":
            labels = [choice.label for choice in choices]
            return {
                d: zone for d, zone in DIRECTIONS.items() if not labels or canonical(d, choices) in labels
            }
        return {}

    def placeholders(self) -> list[str]:
        """Those of `Question.fields` that its instruction uses."""
        return []

    def entry(self) -> dict[str, Any]:
        """As a task of `benchmark.yaml` gives it."""
        return {"protocol": self.name}

    def lacks_places(self, question: Question) -> bool:
        """Whether the reader must find them. ProVisE's depth rows may only mark them on the source."""
        return self.name == "depth" and not question.places

    def check_instruction(self, question: Question) -> set[str]:
        """Gives what it needs of the question, or raises as `check` does."""
        used = set(_PLACEHOLDER.findall(self.instruction))
        if unknown := sorted(used - set(PLACEHOLDERS)):
            raise ScoutError(
                f"its instruction uses {{{unknown[0]}}}, and may use only {', '.join(PLACEHOLDERS)}"
            )
        return used

    def check(self, question: Question, may_locate: bool = False) -> None:
        """Raises ScoutError, with a phrase, if it cannot serve this question."""
        used = self.check_instruction(question)
        if not (graph := self.graph):
            return
        if graph.kind not in kinds_for(question):
            raise ScoutError(f"it reads a {graph.kind}, which the metric {question.metric} cannot score")
        count, last = len(question.choices), self.steps[-1]
        located = may_locate and self.lacks_places(question)
        missing = {
            "choices": count < 2 and "two choices",
            "options": not question.has_options and "a picture for each choice",
            "places": len(question.places) != max(count, 1) and "evaluation.coordinates, one for each choice",
            "start": not question.start and "a path to start from",
        }
        for name in sorted((graph.needs | used) - ({"places"} if located else set())):
            if missing.get(name) and (name in graph.needs or name != "choices"):
                raise ScoutError(f"it needs {missing[name]}")
        if last.op == "choice_zone" and count > (most := MOST_CHOICES[last.params["layout"]]):
            raise ScoutError(f"it has room for {most} choices, not {count}")
        words: Any = {"direction_cell": DIRECTIONS, "truth": ("true", "false")}.get(last.op)
        if words and not {c.label for c in question.choices} <= {
            canonical(w, question.choices) for w in words
        }:
            raise ScoutError(f"its choices must be among {', '.join(words)}")


def listed(question: Question) -> str:
    return f"Choices: {'; '.join(map(str, question.choices))}." if question.choices else ""


def in_words(point: Sequence[float]) -> str:
    return f"{point[0]:.0%} of the width from the left and {point[1]:.0%} of the height from the top"


@cache
def pool() -> Mapping[str, Protocol]:
    tables = tomllib.loads((files("scout_gym.tracks.draw") / "protocols.toml").read_text("utf-8"))
    return {name: Protocol(name=name, **table) for name, table in tables.items()}
