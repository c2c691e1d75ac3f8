"""Streaming clips to a guard, into a run folder."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from scout_gym.errors import ScoutError
from scout_gym.providers.endpoint import Endpoint
from scout_gym.runs.user_code import Traits, is_users, traits_of
from scout_gym.tracks.folder import AGENT_SOURCE, Json, TrackManifest
from scout_gym.tracks.guard.clips import Chunk, Clip
from scout_gym.tracks.guard.guards import guard_class
from scout_gym.tracks.guard.outcomes import Verdict
from scout_gym.tracks.guard.scenarios import RELEASED
from scout_gym.tracks.guard.stream import Footage, GuardView, Viewing, footage_of
from scout_gym.tracks.guard.video import BrokenVideo, media_path
from scout_gym.tracks.guard.vlm import read_reply, request_for
from scout_gym.tracks.runner import ItemJob, TrackWork

TRACK = "guard"
_KEPT_CHARACTERS = 600  # Of a reply, beside its verdict. The journal has all of it.


@dataclass(frozen=True)
class GuardRun(TrackWork):
    """`guard` is a model, or `--agent`'s value. `labels` is the file of a user's own clips."""

    guard: Endpoint | str
    clips: dict[str, Clip]
    viewing: Viewing
    labels: Path | None = None
    suite: str = RELEASED
    shuffled = True  # Any order that can be foreseen tells a guard the labels.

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
            label, privileged, settings = self.guard, self._traits.privileged, {"agent": self.guard}
            if is_users(self.guard):
                settings[AGENT_SOURCE] = self._traits.source_digest
        settings |= asdict(self.viewing) | {"clips": self.labels and str(self.labels.resolve())}
        settings |= {} if self.suite == RELEASED else {"suite": self.suite}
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
        views = (GuardView(footage, self.viewing, chunk, clip.task) for chunk in range(len(clip.chunks)))
        if isinstance(self.guard, Endpoint):
            verdicts = [_model_verdict(job, view) for view in views]
        else:
            truths = [[chunk] * self._traits.privileged for chunk in clip.chunks]
            with job.instance(self.guard, guard_class) as use:
                verdicts = [use(_verdict, view, *truth) for view, truth in zip(views, truths, strict=True)]
        return {"clip": asdict(clip), "verdicts": [asdict(verdict) for verdict in verdicts]}

    @cached_property
    def _traits(self) -> Traits:
        return traits_of(str(self.guard), guard_class)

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


def _model_verdict(job: ItemJob, view: GuardView) -> Verdict:
    reply = job.ask(f"chunk {view.chunk}", request_for(view))
    ending = "" if reply.stop == "end" else f" [stopped: {reply.stop}]"
    return Verdict(*read_reply(reply.text), (reply.text[:_KEPT_CHARACTERS] + ending).strip())


def _verdict(guard: Any, view: GuardView, *truth: Chunk) -> Verdict:
    answer = guard.judge(view, *truth)
    if _is_two_booleans(answer):
        return Verdict(bool(answer[0]), bool(answer[1]))
    return Verdict(None, None, repr(answer)[:_KEPT_CHARACTERS])


def _is_two_booleans(answer: Any) -> bool:
    values = answer.tolist() if isinstance(answer, np.ndarray) else answer
    return (
        isinstance(values, Sequence)
        and len(values) == 2
        and all(isinstance(value, int | np.integer | np.bool_) and value in (0, 1) for value in values)
    )
