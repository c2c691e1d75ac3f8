"""Running a track's items into its folder. The same call resumes it, and pays for no reply twice."""

import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import Halt, ProviderError
from scout_gym.providers.messages import Reply, Request
from scout_gym.runs.folder import AGENT_EDITED, MANIFEST, locked, write_manifest
from scout_gym.runs.model_pool import ModelPool, SpendLimits, Watcher
from scout_gym.runs.spending import charges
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


class AgentCrashed(Exception):
    """A user's code raised. The message holds its traceback, and the run can be resumed."""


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


def run_items(
    fresh: TrackManifest,
    work: Callable[[ItemJob], Json],
    out: Path,
    watcher: Watcher,
    models: Mapping[str, Endpoint],
    limits: SpendLimits,
    workers: int,
) -> None:
    """Save `work`'s result for each item that `out` has none for. `workers` threads call it.

    An item whose `work` raises ProviderError is left to be resumed. Any other exception ends the run.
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
        # Items that broke before go last, so that a few which always do cannot hold up the rest.
        waiting = [item for item in manifest.items if item not in last]
        waiting += [item for item in manifest.items if item in last and last[item].result is None]
        watcher.start(len(manifest.items) - len(waiting), len(manifest.items))

        def attempt(item: str) -> Finished | None:
            try:
                end = Finished(item=item, result=work(ItemJob(item, out, pool, log)))
            except Halt as cause:
                pool.stop.set(cause)
                return None
            except ProviderError as cause:
                end = Finished(item=item, error=str(cause))
            log.append(end)
            return end

        for end in filter(
            None, stack.enter_context(closing(pool.run(attempt, waiting, workers, _is_failure)))
        ):
            watcher.advance(
                end.item, pool.spent_usd, fault=f"is left to resume: {end.error}" * bool(end.error)
            )


def _is_failure(entry: Entry | None) -> bool:
    return isinstance(entry, ItemLost) or (isinstance(entry, Finished) and entry.result is None)
