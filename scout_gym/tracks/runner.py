"""Running a track's items into its folder. The same call resumes it, and pays for no reply twice."""

import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from scout_gym._files import write_json
from scout_gym.providers.failures import Halt, ProviderError
from scout_gym.providers.messages import Reply, Request
from scout_gym.runs.folder import MANIFEST, locked
from scout_gym.runs.settings import Allowance
from scout_gym.runs.threads import in_threads
from scout_gym.tracks.folder import (
    Entry,
    Finished,
    Json,
    Lost,
    Paid,
    TrackManifest,
    charges,
    check_resumable,
    open_journal,
)
from scout_gym.tracks.models import Model, Panel


class AgentCrashed(Exception):
    """A user's code raised. The message holds its traceback, and the run can be resumed."""


class Watcher(Protocol):
    def note(self, message: str) -> None: ...
    def start(self, done: int, total: int) -> None: ...
    def advance(self, item: str, error: str | None, run_usd: float | None) -> None: ...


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
class Job:
    """One item of the run in `folder`."""

    item: str
    folder: Path
    _panel: Panel
    _log: _Log

    def ask(
        self, step: str, request: Request, role: str = "model", keep: Callable[[Reply], None] | None = None
    ) -> Reply:
        """The saved reply to this step of the item, or else a new one. Raises ProviderError.

        `keep` is handed a new reply before it is saved, to store the images that a journal leaves out.
        """
        if saved := self._log.replies.get((self.item, step)):
            return saved
        client = self._panel.client(role)
        reply = client.ask(request, lambda charge: self._log.append(Lost(item=self.item, charge=charge)))
        if keep:
            keep(reply)
        self._log.append(Paid(item=self.item, step=step, reply=reply.model_copy(update={"images": []})))
        return reply


def run_items(
    manifest: TrackManifest,
    work: Callable[[Job], Json],
    out: Path,
    watcher: Watcher,
    *,
    models: Mapping[str, Model] | None = None,
    allowance: Allowance | None = None,
    workers: int = 1,
) -> None:
    """Save `work`'s result for each item that `out` has none for. `workers` threads call it.

    An item whose `work` raises ProviderError is left to be resumed. Any other exception ends the run.
    """
    allowance = allowance or Allowance()
    with ExitStack() as stack:
        panel = stack.enter_context(closing(Panel(models or {}, allowance, watcher.note)))
        if not (out / MANIFEST).exists():
            panel.connect()  # A missing key or model leaves no folder behind.
        stack.enter_context(locked(out))
        log = _Log(out)
        check_resumable(out, manifest, {entry.item for entry in log.entries if not _is_failure(entry)})
        write_json(out / MANIFEST, manifest.model_dump() | {"max_cost": allowance.max_cost})
        panel.count(charges(log.entries))

        last = {entry.item: entry for entry in log.entries if isinstance(entry, Finished)}
        # Items that broke before go last, so that a few which always do cannot hold up the rest.
        waiting = [item for item in manifest.items if item not in last]
        waiting += [item for item in manifest.items if item in last and last[item].result is None]
        if waiting and panel.priced and allowance.max_cost is None:
            watcher.note("No --max-cost is set. Try a small --limit first, to see what an item costs.")
        watcher.start(len(manifest.items) - len(waiting), len(manifest.items))

        def attempt(item: str) -> Finished | None:
            try:
                end = Finished(item=item, result=work(Job(item, out, panel, log)))
            except Halt as cause:
                if not panel.halted and type(cause) is Halt:
                    watcher.note(str(cause))
                panel.halt(cause)
                return None
            except ProviderError as cause:
                end = Finished(item=item, error=str(cause))
            log.append(end)
            return end

        note = watcher.note if models else lambda message: None
        ends = in_threads(attempt, waiting, workers, panel, _is_failure, note)
        for end in filter(None, stack.enter_context(closing(ends))):
            watcher.advance(end.item, end.error, panel.budget.spent_usd if panel.priced else None)


def _is_failure(entry: Entry | None) -> bool:
    return isinstance(entry, Lost) or (isinstance(entry, Finished) and entry.result is None)
