"""Turns: the budget, its reminders, and what happens to a reply without a call."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
import PIL.Image

from scout_gym.errors import ScoutError
from scout_gym.task.calls import ToolCall, ToolResult, refusal
from scout_gym.task.episode import Episode
from scout_gym.world.arrays import Image
from scout_gym.world.limits import MAX_CALLS_PER_TURN

DEFAULT_MAX_TURNS = 100
REMIND_AT_TURNS_LEFT = (10, 3)
MAX_IDLE_TURNS = 3

Ending = Literal["finished", "out_of_turns", "no_calls"]

NO_TURNS_LEFT = "The task is over: no turns are left."
TOO_MANY_CALLS = f"A turn may have {MAX_CALLS_PER_TURN} calls, and this had more. None of them ran."
_NUDGE = "Your reply called no tool. Go on with a tool call, or call finish_mapping if you are done."


class CallRecord(NamedTuple):
    turn: int
    """From 1."""
    call: ToolCall
    result: ToolResult
    late: bool
    """The episode had already finished."""


def thumbnail(frame: Image) -> Image:
    """A frame's mean colours in four rows and columns. Unlike a hash, it outlasts another CPU's rounding."""
    step = max(
        min(frame.shape[:2]) // 128, 1
    )  # So many pixels are enough, and take a tenth of a millisecond.
    return np.asarray(PIL.Image.fromarray(frame[::step, ::step]).resize((4, 4), PIL.Image.Resampling.BOX))


class Turn(NamedTuple):
    results: list[ToolResult]
    notice: str
    """A reminder or nudge for a model; often empty."""


def check_max_turns(max_turns: object) -> None:
    if max_turns is not None and (not isinstance(max_turns, int) or max_turns < 1):
        raise ScoutError(f"max_turns must be a whole number from 1, not {max_turns!r}.")


class Turns:
    """Plays an episode a turn at a time. Every adapter uses this, so the rules are the same for all."""

    def __init__(
        self,
        episode: Episode,
        max_turns: int | None = DEFAULT_MAX_TURNS,
        on_call: Callable[[CallRecord], None] | None = None,
    ) -> None:
        check_max_turns(max_turns)
        self.episode, self.max_turns, self.on_call = episode, max_turns, on_call
        self.used = self.calls = self._idle = 0

    @property
    def ending(self) -> Ending | None:
        """Why there are no more turns, or None while there are."""
        if self.episode.finished:
            return "finished"
        if self._idle >= MAX_IDLE_TURNS:
            return "no_calls"
        return "out_of_turns" if self.max_turns is not None and self.used >= self.max_turns else None

    def take(self, calls: Sequence[ToolCall], veto: Callable[[int], str | None] | None = None) -> Turn:
        """Run one reply's calls in order. After the end they are refused, and use no turn.

        `veto` is given each call's index just before it runs, and may return a reason to refuse it.
        """
        objection = None
        if self.ending is None:
            self.used += 1
            self._idle = 0 if calls else self._idle + 1
        elif not self.episode.finished:
            objection = NO_TURNS_LEFT
        if len(calls) > MAX_CALLS_PER_TURN:
            objection = TOO_MANY_CALLS
        results = [self._run(call, objection or (veto(n) if veto else None)) for n, call in enumerate(calls)]
        return Turn(results, self._notice())

    def _run(self, call: ToolCall, objection: str | None) -> ToolResult:
        late = self.episode.finished
        result = refusal(objection) if objection else self.episode.call(call.name, call.arguments)
        self.calls += 1
        if self.on_call:
            self.on_call(CallRecord(self.used, call, result, late))
        return result

    def _notice(self) -> str:
        if self.ending:
            return ""
        notices = [_NUDGE] if self._idle else []
        if self.max_turns is not None and (left := self.max_turns - self.used) in REMIND_AT_TURNS_LEFT:
            notices.append(f"{left} turns are left. Submit your best positions, then call finish_mapping.")
        return " ".join(notices)
