"""What a run keeps of each question: enough to score it and to show it, without the benchmark."""

from typing import Any, Literal

import cv2
import numpy as np
from pydantic import BaseModel, ValidationError

from scout_gym.errors import ScoutError
from scout_gym.tracks.draw.metrics import METRICS, kinds_for
from scout_gym.tracks.draw.parsing import Reading
from scout_gym.tracks.draw.question import Media, Question, canonical
from scout_gym.tracks.folder import TrackRun
from scout_gym.world.arrays import Array

Outcome = Literal["correct", "wrong", "parser", "noncompliance", "generation", "input", "unscored"]
OUTCOMES: dict[Outcome, str] = {
    "correct": "Correct",
    "wrong": "Wrong answer",
    "parser": "Parser could not tell",
    "noncompliance": "Did not comply",
    "generation": "No usable image or reply",
    "input": "Question's picture unusable",
    "unscored": "Read, with no verified metric",
}
_MOST_OUTLINES, _MOST_CORNERS = 40, 200

Outlines = list[list[list[float]]]


class Result(BaseModel):
    task: str
    level: str | None = None
    question: str
    choices: list[str] = []
    prompt: str = ""
    protocol: str | None = None
    """None for an answer in words."""
    sources: int = 0
    options: list[str] = []
    """The labels of the choices that are pictures."""
    metric: str | None = None
    """None in a result of the first release."""
    kind: str
    chance: float | None = None
    outcome: Outcome
    score: float | None
    """None where the metric is unverified."""
    note: str = ""
    reply: str | None = None
    prediction: Any = None
    answer: Any = None
    marks: Outlines = []
    target: Outlines = []


def judged(question: Question, media: Media | None, reading: Reading, **more: Any) -> Result:
    """A failure scores 0, and stays in the mean."""
    outcome: Outcome = reading.failure or "unscored"
    prediction, score = reading.prediction, 0.0 if question.metric in METRICS else None
    if media and not reading.failure and score is not None:
        score, correct = METRICS[question.metric].score(prediction, question, media)
        outcome = "correct" if correct else "wrong"
    if isinstance(prediction, str):
        prediction = canonical(prediction, question.choices)
    return Result(
        task=question.task,
        level=question.level,
        question=question.text,
        choices=list(map(str, question.choices)),
        sources=len(media.sources) if media else 0,
        options=[choice.label for choice in question.choices] if media and media.options else [],
        metric=question.metric,
        kind=kinds_for(question)[0],
        chance=question.chance,
        outcome=outcome,
        score=score,
        note=reading.note,
        prediction=None if isinstance(prediction, np.ndarray) else prediction,
        answer=question.answer,
        marks=_outlines(reading.marks),
        target=_outlines(media.target if media else None),
        **more,
    )


def results_of(run: TrackRun) -> dict[str, Result]:
    try:
        return {id: Result.model_validate(stored) for id, stored in run.results.items()}
    except ValidationError as cause:
        fault = cause.errors()[0]
        raise ScoutError(f"A result in {run.folder} is damaged at {fault['loc']}: {fault['msg']}.") from None


def _outlines(mask: Array | None) -> Outlines:
    """A mask's largest contours, coarsely, in fractions of the picture."""
    if mask is None:
        return []
    contours = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    outlines = []
    for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:_MOST_OUTLINES]:
        corners = cv2.approxPolyDP(contour, max(mask.shape) / 400, True)[:, 0]
        corners = corners[:: len(corners) // _MOST_CORNERS + 1]
        outlines.append(((corners + 0.5) / mask.shape[::-1]).round(3).tolist())
    return outlines
