"""A track's run folder: `run.json` lists independent items, and `journal.jsonl` holds what came of them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from scout_gym._files import differences
from scout_gym.agents.vlm.entries import Lost
from scout_gym.errors import ScoutError
from scout_gym.providers.costs import Charge
from scout_gym.providers.messages import Reply
from scout_gym.runs.folder import MANIFEST, WAY_OUT, BaseManifest, check_resumable, default_place, track_of
from scout_gym.runs.formats import read_model
from scout_gym.runs.journal import JOURNAL, Journal
from scout_gym.runs.spending import Spending, charges

Json = dict[str, Any]
AGENT_SOURCE = "agent_source"
"""The setting that holds a hash of the file of a user's agent, as it was when the run began."""


class TrackManifest(BaseManifest):
    """Each key of `settings` is the option of the same name, but for `command` and `agent_source`."""

    track: str
    label: str
    """Who is evaluated, as tables name them."""
    items: dict[str, str]
    """From each item's id to a hash of its content."""


class Paid(BaseModel):
    """A model's reply to one of an item's requests."""

    kind: Literal["reply"] = "reply"
    item: str
    step: str
    reply: Reply

    @property
    def charge(self) -> Charge:
        return Charge.of(self.reply)


class ItemLost(Lost):
    item: str


class Finished(BaseModel):
    """An item's result, or why it is left to be resumed. The last one of an item counts."""

    kind: Literal["result"] = "result"
    item: str
    result: Json | None = None
    error: str | None = None


Entry = Paid | ItemLost | Finished
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


@dataclass
class TrackRun:
    """Items that are not complete are kept apart, with the reason, and never score zero."""

    folder: Path
    manifest: TrackManifest
    results: dict[str, Json] = field(default_factory=dict)
    incomplete: dict[str, str] = field(default_factory=dict)
    spending: Spending | None = None
    """None if no model was asked."""


def open_journal(folder: Path) -> Journal[Entry]:
    return Journal(folder / JOURNAL, _ENTRY)


def read_track_run(folder: Path, track: str) -> TrackRun:
    if (found := track_of(folder)) != track:
        holds = f"a run of `scout {found or 'run'}`" if (folder / MANIFEST).exists() else "no run"
        raise ScoutError(f"{folder} holds {holds}. Give a folder that `scout {track} run` wrote.")
    run = TrackRun(folder, read_model(folder / MANIFEST, TrackManifest))
    entries = open_journal(folder).entries
    last = {entry.item: entry for entry in entries if isinstance(entry, Finished)}
    for item in run.manifest.items:
        if (entry := last.get(item)) and entry.result is not None:
            run.results[item] = entry.result
        else:
            run.incomplete[item] = (entry and entry.error) or "not run yet"
    if paid := charges(entries):
        run.spending = Spending.of(paid)
    return run


def resumed(folder: Path, fresh: TrackManifest, begun: set[str]) -> TrackManifest:
    """The manifest to go on with. Raises ScoutError unless the items `begun` can stand in the run `fresh`."""
    if (folder / MANIFEST).exists() and (track := track_of(folder)) != fresh.track:
        raise ScoutError(f"{folder} holds a run of `scout {track or 'run'}`. {WAY_OUT}")
    if not begun:
        return fresh
    stored = read_model(folder / MANIFEST, TrackManifest)
    if (command := stored.settings.get("command")) != fresh.settings.get("command"):
        raise ScoutError(f"{folder} holds a run of `scout {fresh.track} {command or 'run'}`. {WAY_OUT}")
    settings = fresh.settings | {key: value for key, value in stored.settings.items() if key == AGENT_SOURCE}
    begun = begun & stored.items.keys()
    edited = sorted(item for item in begun & fresh.items.keys() if fresh.items[item] != stored.items[item])
    changes = differences(stored.settings, settings) or [
        f"{i} has changed since it was run" for i in edited[:1]
    ]
    check_resumable(folder, stored, fresh, changes, begun - fresh.items.keys())
    return fresh.model_copy(update={"settings": settings})


def default_folder(manifest: TrackManifest, paid: bool) -> Path:
    """The same for the same command. If replies are `paid` for, it does not depend on the items."""
    label = manifest.label.rstrip("/").rpartition("/")[2].rpartition(":")[2]
    return default_place(label, [manifest.settings, None if paid else manifest.items], f"{manifest.track}-")
