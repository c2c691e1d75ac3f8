"""The protocol that a task's entry in `benchmark.yaml` gives: one of the pool, or one with its own parts."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from scout_gym.errors import ScoutError, did_you_mean, unknown_keys
from scout_gym.tracks.draw.parsing import Graph
from scout_gym.tracks.draw.parsing.pipeline import Pipeline, WrittenPipeline
from scout_gym.tracks.draw.protocols import Protocol, pool
from scout_gym.tracks.draw.question import Question
from scout_gym.tracks.draw.settings import PROTOCOL_METRIC_SETTINGS, TaskConfig, fault_in

PIPELINE = "agentic_parser_ops_protocol"
PUBLISHED_NAMES = {
    "instance_marker_count": "count",
    "dense_depth_ab": "depth",
    "direction_grid": "direction",
    "binary_color_presence": "binary",
    "label_code": "label",
    "agentic_point_marker": "point",
    "region_mask": "mask",
    "state_similarity": "state",
    "trajectory": "path",
    "agentic_vlm_protocol": "fallback",
    "generic_vlm_fallback": "fallback",
}
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\w+)\}")
_GUIDANCE = ("parse_prompt", "visual_evidence", "parser_observation")
_RECORDS = (
    *("metric", "metric_config", "parser_output_kind", "generated_protocol_id", "rationale", "anchor_count"),
    *("answer_format", "answer_recovery", "visual_strategy", "label_role", "fallback_preserved_generation"),
)
"""Keys of `protocol_config` in which ProVisE's builder repeats a setting or says what it did."""


class FileProtocol(Protocol):
    """Its instruction is the file's `prompt`, and its parser may be the file's `parser_pipeline`."""

    config: dict[str, Any] = {}  # noqa: RUF012
    """The keys of `protocol_config` that it was made from."""

    @cached_property
    def graph(self) -> Graph | None:
        if "parser_pipeline" in self.config:
            return _pipeline(self.config)
        return Graph(self.steps) if self.reader is None else None

    def prompt(self, question: Question) -> str:
        return _PLACEHOLDER.sub(lambda m: question.fields[m[1]] if m[1] else m[0][0], self.instruction)

    def placeholders(self) -> list[str]:
        return list(filter(None, _PLACEHOLDER.findall(self.instruction)))

    def check_instruction(self, question: Question) -> set[str]:
        for name in self.placeholders():
            if name not in question.fields:
                advice = did_you_mean(name, question.fields)
                raise ScoutError(
                    f"its prompt uses {{{name}}}, and the row has no metadata.{name}.{advice}".rstrip(".")
                )
        return {"start"} if "start_point" in self.placeholders() else set()

    def entry(self) -> dict[str, Any]:
        name = PIPELINE if "parser_pipeline" in self.config else self.name
        return {"protocol": name, "prompt": self.instruction, "protocol_config": self.config}


def protocol_in(entry: TaskConfig, place: str, unused: set[str]) -> Protocol | None:
    """None if it gives none. Settings that have no effect join `unused`. Raises ScoutError with a phrase."""
    config, name = entry.protocol_config or {}, (entry.protocol or "").strip().lower()
    if not name or (name == PIPELINE and "parser_pipeline" not in config):
        unused |= {f"{place}prompt"} if entry.prompt else set()
        return None
    base = Protocol(name="pipeline", instruction="") if name == PIPELINE else _from_pool(name, entry, place)
    prompt, own, parts = (entry.prompt or "").strip(), set[str](), dict[str, Any]()
    if "answer" in _PLACEHOLDER.findall(prompt):
        raise ScoutError(f"{place}prompt uses {{answer}}, which would tell the model the answer.")
    if "parser_pipeline" in config:
        if not prompt:
            raise ScoutError(f"{place}prompt is missing, and must say what the parser_pipeline looks for.")
        try:
            graph = _pipeline(config)
        except ScoutError as cause:
            raise ScoutError(f"{place}protocol_config.parser_pipeline: {cause}") from None
        own = {"parser_pipeline", *graph.referred}
        parts = {"name": "pipeline", "metric": "accuracy", "steps": graph.steps, "reader": None}
        parts |= {"summary": "", "invalid": ()}
    elif prompt and base.reader and name != "generic_vlm_fallback":  # Whose reader is told the question.
        own, parts = {*_GUIDANCE, "invalid_conditions"}, {"reader": _guidance(config) or base.reader}
    known = {
        *own,
        *_RECORDS,
        *PROTOCOL_METRIC_SETTINGS,
        *["labels", "layout"] * base.name.startswith("label"),
    }
    # No reader of ours sees the source, so only a wish that it should is unmet.
    wished = [key for key, value in config.items() if (key, value) != ("include_source_images", False)]
    unused |= set(unknown_keys(wished, known, f"{place}protocol_config."))
    if not prompt:
        return base
    kept = {key: value for key, value in config.items() if key in own}
    return FileProtocol.model_validate(base.model_dump() | parts | {"instruction": prompt, "config": kept})


def _from_pool(name: str, entry: TaskConfig, place: str) -> Protocol:
    name = PUBLISHED_NAMES.get(name, name)
    if name == "label" and "hstrip" in f"{entry.prompt_variant} {entry.protocol_config}":
        name = "label_slots"
    if name not in pool():
        names = [*pool(), *PUBLISHED_NAMES, PIPELINE]
        advice = did_you_mean(name, names) or f" The pool has {', '.join(pool())}."
        raise ScoutError(f"{place}protocol is the unknown protocol {name!r}.{advice}")
    return pool()[name]


def _pipeline(config: Mapping[str, Any]) -> Pipeline:
    try:
        return Pipeline(WrittenPipeline.model_validate(config["parser_pipeline"]), config)
    except ValidationError as cause:
        raise ScoutError(f"{fault_in(cause)}.") from None


def _guidance(config: Mapping[str, Any]) -> str:
    """What the file tells the fallback's reader to look for."""
    sentences = [str(config[key]).strip() for key in _GUIDANCE if config.get(key)]
    if invalid := config.get("invalid_conditions"):
        conditions = invalid if isinstance(invalid, list) else [invalid]
        sentences.append(f"It is not an answer if: {'; '.join(str(c).rstrip('.') for c in conditions)}.")
    return "\n".join(sentences)
