"""Running a track's items into its folder. The same call resumes it, and pays for no reply twice."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from random import SystemRandom
from typing import Any, NamedTuple

from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import Halt, ProviderError
from scout_gym.providers.messages import Reply, Request
from scout_gym.runs.folder import AGENT_EDITED, MANIFEST, locked, write_manifest
from scout_gym.runs.model_pool import ModelPool, SpendLimits, Watcher
from scout_gym.runs.spending import charges
from scout_gym.runs.user_code import Finder, instance_of
from scout_gym.runs.workers import Abandoned, WorkerFailed
from scout_gym.tracks.folder import (
    AGENT_SOURCE,
    Entry,
    Finished,
    ItemLost,
    Json,
    Paid,
    TrackManifest,
    open_journal,
    resumed,
)

_BROKEN = "is left to resume"


class _ItemAttempt(NamedTuple):
    item: str
    fault: str


class _Log:
    """The journal, for many threads."""

    def __init__(self, folder: Path) -> None:
        self._journal, self._lock = open_journal(folder), threading.Lock()
        self.entries = self._journal.entries
        self.replies = {(e.item, e.step): e.reply for e in self.entries if isinstance(e, Paid)}

    def append(self, entry: Entry) -> None:
        with self._lock:
            self._journal.append(entry)


@dataclass(frozen=True)
class ItemJob:
    """One item of the run in `folder`."""

    item: str
    folder: Path
    _pool: ModelPool
    _log: _Log
    _time_limit_s: float | None

    def instance(self, name: str, find: Finder) -> AbstractContextManager[Callable[..., Any]]:
        """Of a guard or a drawer, as `instance_of` gives it."""
        return instance_of(name, find, self._time_limit_s, lambda: self._pool.stop.cause)

    def check_stop(self) -> None:
        """For long work that asks no model, so that Ctrl-C need not wait for it."""
        if self._pool.stop.cause:
            raise Abandoned

    def ask(
        self, step: str, request: Request, role: str = "model", keep: Callable[[Reply], None] | None = None
    ) -> Reply:
        """The saved reply to this step of the item, or else a new one. Raises ProviderError.

        `keep` is handed a new reply before it is saved, to store the images that a journal leaves out.
        """
        if saved := self._log.replies.get((self.item, step)):
            return saved
        client = self._pool.client(role)
        reply = client.ask(request, lambda charge: self._log.append(ItemLost(item=self.item, charge=charge)))
        if keep:
            keep(reply)
        self._log.append(Paid(item=self.item, step=step, reply=reply.model_copy(update={"images": []})))
        return reply


class TrackWork(ABC):
    """What one of a track's commands does."""

    shuffled = False
    """Whether the items are taken in an order that is new in every run."""

    @abstractmethod
    def manifest(self) -> TrackManifest: ...

    @abstractmethod
    def work(self, job: ItemJob) -> Json: ...

    def is_outdated(self, item: str, result: Json) -> bool:
        """Whether a stored result must be worked out again, from the replies that are saved."""
        return False


def run_items(
    fresh: TrackManifest,
    track: TrackWork,
    out: Path,
    watcher: Watcher,
    models: Mapping[str, Endpoint],
    limits: SpendLimits,
    workers: int,
    time_limit_s: float | None,
) -> None:
    """Save a result for each item that `out` has none for, on `workers` threads.

    An item whose work raises ProviderError or WorkerFailed is named, and is left to be resumed. Any other
    exception ends the run.
    """
    with ExitStack() as stack:
        pool = stack.enter_context(closing(ModelPool(models, limits, watcher)))
        if not (out / MANIFEST).exists():
            pool.connect()
        stack.enter_context(locked(out))
        log = _Log(out)
        manifest = resumed(out, fresh, {entry.item for entry in log.entries if not _is_failure(entry)})
        if manifest.settings.get(AGENT_SOURCE) != fresh.settings.get(AGENT_SOURCE):
            watcher.note(AGENT_EDITED)
        write_manifest(out, manifest.model_copy(update={"max_cost": limits.max_cost}))
        pool.budget.add(*charges(log.entries))

        last = {entry.item: entry for entry in log.entries if isinstance(entry, Finished)}
        done = {item: end.result for item, end in last.items() if end.result is not None}
        waiting = [item for item in manifest.items if item not in done or track.is_outdated(item, done[item])]
        if track.shuffled:
            SystemRandom().shuffle(waiting)
        # Items that broke before go last, so that a few which always do cannot hold up the rest.
        waiting.sort(key=last.__contains__)
        watcher.start(len(manifest.items) - len(waiting), len(manifest.items))

        def attempt(item: str) -> _ItemAttempt | None:
            result, error, fault = None, None, ""
            try:
                result = track.work(ItemJob(item, out, pool, log, time_limit_s))
            except Abandoned:
                return None
            except Halt as cause:
                pool.stop.set(cause)
                return None
            except ProviderError as cause:
                error, fault = str(cause), f"{_BROKEN}: {cause}"
            except WorkerFailed as cause:
                error, fault = f"failed: {str(cause).splitlines()[-1]}", f"failed: {cause}"
            log.append(Finished(item=item, result=result, error=error))
            return _ItemAttempt(item, fault)

        ends = pool.run(attempt, waiting, workers, lambda end: bool(end and end.fault.startswith(_BROKEN)))
        for end in filter(None, stack.enter_context(closing(ends))):
            watcher.advance(end.item, pool.spent_usd, fault=end.fault)


def _is_failure(entry: Entry) -> bool:
    return isinstance(entry, ItemLost) or (isinstance(entry, Finished) and entry.result is None)
