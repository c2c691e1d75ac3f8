"""Asking the planner, and refusing what it may not propose. It sees no answer, and it writes no code."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ValidationError

from scout_gym.errors import ScoutError, did_you_mean
from scout_gym.providers.messages import Picture, Request, UserMessage
from scout_gym.tracks.draw.images import to_send
from scout_gym.tracks.draw.metrics import kinds_for
from scout_gym.tracks.draw.parsing import OPERATORS, Step
from scout_gym.tracks.draw.parsing.graph import INPUTS
from scout_gym.tracks.draw.protocols import PLACEHOLDERS, Protocol, listed, pool
from scout_gym.tracks.draw.question import Media, Question
from scout_gym.tracks.draw.reader import object_in

_ANSWER_CODE = "choice_zone"
_STATED_ANSWER = re.compile(
    r"""(?i:answer is|answer:|always (?:choose|pick|select|answer))\s+(?:option )?["'(]?([\w-]+)"""
)
_SHOWN_SOURCES = 4
_BRIEF = """You design how an image model answers a spatial task by drawing, and how its drawing is read.
The drawing must show spatial evidence. A layout or a letter that merely encodes a choice is refused.
Reply with one JSON object. It has "reason" (a sentence), "decision", and what that decision needs:
- "reuse", with "protocol": a name from the pool.
- "build", with "instruction", "steps" and "invalid" (a list of sentences). Each step is {{"id", "op", \
"of", "params"}}, where "of" lists inputs or earlier steps. The last gives the prediction. Never write code.
- "fallback", with "instruction", "reader" and "invalid". A VLM then reads the drawing. It sees the choices \
and your "reader" text on what to look for, but never the source or the question.
- "unsupported", if no drawing could answer.
Prefer them in that order. An instruction serves every question of the task: it must contain {{question}}, \
and may use {placeholders}.

The pool:
{pool}

Inputs: {inputs}. Sizes are in pixels of a source 512 px across. `options` are the choices' pictures, \
`places` their coordinates, and `start` a path's.
Operators:
{operators}

The steps of `point`, as an example: {example}"""


class Proposal(BaseModel):
    decision: Literal["reuse", "build", "fallback", "unsupported"]
    reason: str = ""
    protocol: str | None = None
    instruction: str | None = None
    steps: list[Step] | None = None
    reader: str | None = None
    invalid: list[str] | None = None


def opening(samples: Sequence[tuple[Question, Media]]) -> Request:
    reusable = [p for p in pool().values() if p.graph and p.steps[-1].op != _ANSWER_CODE]
    brief = _BRIEF.format(
        placeholders=", ".join(f"{{{name}}}" for name in PLACEHOLDERS[1:]),
        pool="\n".join(f"{p.name}: {p.summary}" for p in reusable),
        inputs=", ".join(f"{name} ({kind})" for name, kind in INPUTS.items()),
        operators="\n".join(op.described() for name, op in OPERATORS.items() if name != _ANSWER_CODE),
        example=f"[{', '.join(step.model_dump_json() for step in pool()['point'].steps)}]",
    )
    content: list[str | Picture] = []
    for number, (question, media) in enumerate(samples, 1):
        has = {"options": question.has_options, "places": question.places, "start": question.start}
        facts = f"Its metric, {question.metric}, takes a {' or a '.join(kinds_for(question))}."
        facts += "".join(f" It has {name}." for name, there in has.items() if there)
        content.append(
            f"Sample {number} of the task {question.task!r}: {question.text} {listed(question)} {facts}"
        )
        content += map(to_send, media.sources[:_SHOWN_SOURCES])
    return Request(brief, [UserMessage(content)])


def proposal_in(reply: str) -> Proposal:
    """Raises ScoutError with what to tell the planner."""
    try:
        return Proposal.model_validate(object_in(reply, "decision"))
    except ValidationError as cause:
        fault = cause.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise ScoutError(
            f"The reply is not the JSON object that was asked for: {place}: {fault['msg']}."
        ) from None


def protocol_of(proposal: Proposal, questions: Sequence[Question]) -> Protocol:
    """Raises ScoutError with what to tell the planner, which never depends on an answer."""
    protocol = (
        _reused(proposal.protocol or "") if proposal.decision == "reuse" else _written(proposal, questions)
    )
    if any(step.op == _ANSWER_CODE for step in protocol.steps):
        raise ScoutError("It only encodes a choice by where a mark is, and shows no spatial evidence.")
    _ = protocol.graph
    for question in questions:
        try:
            protocol.check(question)
        except ScoutError as cause:
            raise ScoutError(f"It does not fit the task: {cause}.") from None
    return protocol


def _reused(name: str) -> Protocol:
    if name not in pool():
        raise ScoutError(f"The pool has no protocol {name!r:.60}.{did_you_mean(name, pool())}")
    return pool()[name]


def _written(proposal: Proposal, questions: Sequence[Question]) -> Protocol:
    builds, instruction = proposal.decision == "build", proposal.instruction or ""
    reader = None if builds else proposal.reader or pool()["fallback"].reader
    if "{question}" not in instruction:
        raise ScoutError("The instruction must contain {question}.")
    names = {word.casefold() for question in questions for choice in question.choices for word in choice}
    for stated in _STATED_ANSWER.findall(f"{instruction} {reader}"):
        if stated != "a" and (stated.isdecimal() or stated.casefold() in names):
            raise ScoutError("It states an answer.")
    if reader and ("{question}" in reader or any(q.text.casefold() in reader.casefold() for q in questions)):
        raise ScoutError("The reader may not be told the question.")
    return Protocol(
        name="built" if builds else "fallback",
        summary=proposal.reason,
        instruction=instruction,
        invalid=tuple(proposal.invalid or ()),
        metric=questions[0].metric,
        steps=tuple(proposal.steps or ()) if builds else (),
        reader=reader,
    )
