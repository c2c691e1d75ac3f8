"""A run that a client drives: its tasks in order, each saved call by call, so closing loses nothing."""

import io
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import PIL.Image

from scout_gym._files import write_atomic
from scout_gym.errors import ScoutError
from scout_gym.runs.folder import Manifest, locked, merged, read_manifest, write_manifest
from scout_gym.runs.job import TaskJob, record_of
from scout_gym.runs.replay import replay
from scout_gym.runs.settings import Settings
from scout_gym.runs.task_folder import discard_results, is_started, read_record, write_record, write_results
from scout_gym.runs.trace import TRACE, read_trace, trace_line
from scout_gym.task.calls import Json, ToolCall
from scout_gym.task.turns import CallRecord, Turns

HUMAN_AGENT = "human"
DISCONNECTED = "disconnected"
"""The ending of a task that is scored as it stands, and goes on if its client comes back."""


class LiveTask:
    """One task, which goes on from its trace. `state`, `take` and `picture` are all that the page is told."""

    def __init__(self, job: TaskJob, scene_hash: str | None) -> None:
        """`scene_hash` is that of the scene on which the task was begun."""
        self.job, self._started, self._trace = job, time.perf_counter(), job.folder / TRACE
        episode = job.settings.episode(job.settings.scene(job.reference, job.data))
        self.turns = Turns(episode, job.settings.max_turns, self._log)
        job.folder.mkdir(exist_ok=True)
        saved = self._trace.read_bytes() if self._trace.exists() else b""
        way_out = f"Delete {job.folder} to start that task again, or give another --out."
        if saved and scene_hash not in (None, episode.scene.digest):
            raise ScoutError(f"{job.folder} was begun on another scene than {job.reference}. {way_out}")
        write_atomic(self._trace, saved[: saved.rfind(b"\n") + 1])  # A kill may have cut the last row.
        try:
            for row, _ in replay(job.folder, episode):
                self.turns.used, self.turns.calls = row.get("turn", 0), self.turns.calls + 1
        except ScoutError as cause:
            raise ScoutError(f"{cause} {way_out}") from None

    def state(self) -> Json:
        return {"start_pose": self.turns.episode.start_pose, "rows": read_trace(self._trace)}

    def take(self, calls: Sequence[ToolCall]) -> list[Json]:
        return [result.data for result in self.turns.take(calls).results]

    def picture(self, frame: str) -> bytes | None:
        """A PNG of a frame that has been captured."""
        episode, file = self.turns.episode, io.BytesIO()
        if frame not in episode.frames:
            return None
        PIL.Image.fromarray(episode.renderer.rgb(episode.frames[frame])).save(file, "png", compress_level=1)
        return file.getvalue()

    def save(self) -> None:
        record = record_of(self.job, self.turns, time.perf_counter() - self._started)
        record.ending = self.turns.ending or DISCONNECTED
        write_results(self.job.folder, self.turns.episode)
        write_record(self.job.folder, record)

    def _log(self, record: CallRecord) -> None:
        with self._trace.open("ab") as trace:
            trace.write(trace_line(record))


class Session:
    """`attempt` is task `number`, counted from 1; it is None once every task is complete."""

    def __init__(self, out: Path, manifest: Manifest, settings: Settings, data: str | None) -> None:
        self._out, self._manifest, self.prompt_version = out, manifest, manifest.prompt_version
        self._jobs = [
            TaskJob(out / name, task.scene, settings, data) for name, task in manifest.tasks.items()
        ]
        self.total, self.number = len(self._jobs), 0
        self.attempt: LiveTask | None = None
        self.advance()

    def advance(self) -> None:
        """Once the open task has ended, save it and open the next."""
        while self.attempt is None or self.attempt.turns.ending:
            if self.attempt:
                self.attempt.save()
                self.attempt = None
            if self.number == self.total:
                return
            job, self.number = self._jobs[self.number], self.number + 1
            if (record := read_record(job.folder)) is None or record.ending == DISCONNECTED:
                entry = self._manifest.tasks[job.folder.name]
                self.attempt = LiveTask(job, entry.scene_hash)
                discard_results(job.folder)
                entry.scene_hash = self.attempt.turns.episode.scene.digest
                write_manifest(self._out, self._manifest)


@contextmanager
def open_session(
    settings: Settings, references: Sequence[str], out: Path, data: str | None
) -> Iterator[Session]:
    fresh = Manifest(settings=settings.as_json(), privileged=False)
    with locked(out):
        # A script's unfinished task may be thrown away, so `merged` would let this pass. A client's may not.
        if (stored := read_manifest(out)) and (changes := settings.differences(stored.settings)):
            raise ScoutError(
                f"{out} holds a run with other settings: {'; '.join(changes)}. Give another --out."
            )
        begun = [
            task.scene
            for name, task in (stored.tasks.items() if stored else ())
            if (out / name / TRACE).exists() and not is_started(out / name)
        ]
        manifest = merged(out, fresh, settings, list(dict.fromkeys([*references, *begun])))
        for name, entry in stored.tasks.items() if stored else ():
            if name in manifest.tasks and (out / name / TRACE).exists():
                manifest.tasks[name].scene_hash = entry.scene_hash
        write_manifest(out, manifest)
        yield Session(out, manifest, replace(settings, reading=manifest.scene_reading), data)
