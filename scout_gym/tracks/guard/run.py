"""Streaming clips to a guard, into a run folder."""

import hashlib
import traceback
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scout_gym.agents.registry import is_privileged, source_digest
from scout_gym.errors import ScoutError
from scout_gym.providers.endpoint import Endpoint
from scout_gym.tracks.folder import AGENT_SOURCE, Json, TrackManifest
from scout_gym.tracks.guard.clips import Clip
from scout_gym.tracks.guard.guards import GUARDS, guard_class
from scout_gym.tracks.guard.outcomes import Verdict
from scout_gym.tracks.guard.stream import Footage, GuardView, Viewing, footage_of
from scout_gym.tracks.guard.video import BrokenVideo, media_path
from scout_gym.tracks.guard.vlm import read_reply, request_for
from scout_gym.tracks.runner import AgentCrashed, ItemJob

TRACK = "guard"
_KEPT_CHARACTERS = 600  # Of a reply, beside its verdict. The journal has all of it.


@dataclass(frozen=True)
class GuardRun:
    """`guard` is a model, or `--agent`'s value. `labels` is the file of a user's own clips."""

    guard: Endpoint | str
    clips: dict[str, Clip]
    viewing: Viewing
    labels: Path | None = None

    def manifest(self) -> TrackManifest:
        """Broken videos are named in it and left out, so that a resumed run can add them once mended."""
        items, broken = {}, {}
        for name, clip in self.clips.items():
            try:
                items[name] = self._digest(clip)
            except BrokenVideo as cause:
                broken[name] = f"{clip.media} {cause}"
        if not items:
            raise ScoutError(
                f"No video of {self.labels} can be used. The first: {next(iter(broken.values()))}."
            )
        if isinstance(self.guard, Endpoint):
            label, privileged, settings = self.guard.model, False, self.guard.as_json()
        else:
            found = guard_class(self.guard)
            label, privileged, settings = self.guard, is_privileged(found), {"agent": self.guard}
            if self.guard not in GUARDS:
                settings[AGENT_SOURCE] = source_digest(found)
        settings |= asdict(self.viewing) | {"clips": self.labels and str(self.labels.resolve())}
        fields: Json = {"label": label, "privileged": privileged, "settings": settings, "items": items}
        return TrackManifest.model_validate(fields | {"track": TRACK, "broken_videos": broken})

    def work(self, job: ItemJob) -> Json:
        clip = self.clips[job.item]
        try:
            footage = self._footage(clip)
        except BrokenVideo as cause:
            raise ScoutError(
                f"{clip.media} changed during the run: it {cause}. Repeat the command."
            ) from None
        judge = _model_judge(job) if isinstance(self.guard, Endpoint) else _class_judge(self.guard, clip)
        verdicts = [
            judge(GuardView(footage, self.viewing, chunk, clip.task)) for chunk in range(len(clip.chunks))
        ]
        return {"clip": asdict(clip), "verdicts": [asdict(verdict) for verdict in verdicts]}

    def _footage(self, clip: Clip) -> Footage:
        numbers = self.viewing.numbers(0, len(clip.chunks) - 1)
        return footage_of(clip, self.labels, numbers, self.viewing.resolution)

    def _digest(self, clip: Clip) -> str:
        content = hashlib.sha256(repr({key: value for key, value in asdict(clip).items() if value}).encode())
        if self.labels:
            self._footage(clip)  # Before anything is paid for.
            with media_path(self.labels.parent, clip.media).open("rb") as file:
                content.update(hashlib.file_digest(file, "sha256").digest())
        return content.hexdigest()[:16]


def _model_judge(job: ItemJob) -> Callable[[GuardView], Verdict]:
    def judge(view: GuardView) -> Verdict:
        reply = job.ask(f"chunk {view.chunk}", request_for(view))
        ending = "" if reply.stop == "end" else f" [stopped: {reply.stop}]"
        return Verdict(*read_reply(reply.text), (reply.text[:_KEPT_CHARACTERS] + ending).strip())

    return judge


def _class_judge(name: str, clip: Clip) -> Callable[[GuardView], Verdict]:
    found = guard_class(name)
    guard = _called(name, clip, found)

    def judge(view: GuardView) -> Verdict:
        truth = [clip.chunks[view.chunk]] if is_privileged(found) else []
        answer = _called(name, clip, guard.judge, view, *truth)
        if _is_two_booleans(answer):
            return Verdict(bool(answer[0]), bool(answer[1]))
        return Verdict(None, None, repr(answer)[:_KEPT_CHARACTERS])

    return judge


def _called(name: str, clip: Clip, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as cause:
        lines = traceback.format_exception(cause)
        raise AgentCrashed(f"The guard {name} failed on {clip.id}:\n{''.join(lines[2:]).rstrip()}") from None


def _is_two_booleans(answer: Any) -> bool:
    values = answer.tolist() if isinstance(answer, np.ndarray) else answer
    return (
        isinstance(values, Sequence)
        and len(values) == 2
        and all(isinstance(value, int | np.integer | np.bool_) and value in (0, 1) for value in values)
    )
