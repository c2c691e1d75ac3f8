"""A track's run folder: `run.json` lists independent items, and `journal.jsonl` holds what came of them."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from scout_gym._version import __version__
from scout_gym.errors import ScoutError
from scout_gym.providers.budget import Charge
from scout_gym.providers.messages import Reply
from scout_gym.runs.folder import MANIFEST, WAY_OUT, default_place, track_of
from scout_gym.runs.formats import FORMAT_VERSION, read_model
from scout_gym.runs.journal import JOURNAL, Journal
from scout_gym.runs.spending import Spending

Json = dict[str, Any]


class TrackManifest(BaseModel):
    model_config = ConfigDict(extra="allow")
    format_version: int = FORMAT_VERSION
    package_version: str = __version__
    track: str
    label: str
    """Who is evaluated, as tables name them."""
    privileged: bool = False
    settings: Json
    """Each key is the command line's option of the same name, but for `command` and `agent_source`.

    One that is missing was None.
    """
    max_cost: float | None = None
    items: dict[str, str]
    """From each item's id to a hash of its content."""


class Paid(BaseModel):
    """A model's reply to one of an item's requests."""

    kind: Literal["reply"] = "reply"
    item: str
    step: str
    reply: Reply


class Lost(BaseModel):
    """An attempt that failed, and what it may have cost."""

    kind: Literal["lost"] = "lost"
    item: str
    charge: Charge


class Finished(BaseModel):
    """An item's result, or why the provider left it to be resumed. The last one of an item counts."""

    kind: Literal["result"] = "result"
    item: str
    result: Json | None = None
    error: str | None = None


Entry = Paid | Lost | Finished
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


def charges(entries: list[Entry]) -> list[Charge]:
    return [
        entry.charge if isinstance(entry, Lost) else Charge.of(entry.reply)
        for entry in entries
        if not isinstance(entry, Finished)
    ]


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


def check_resumable(folder: Path, fresh: TrackManifest, begun: set[str]) -> None:
    """Raises ScoutError unless what the folder holds of the items `begun` can stand in the run `fresh`."""
    if not (folder / MANIFEST).exists():
        return
    if (track := track_of(folder)) != fresh.track:
        raise ScoutError(f"{folder} holds a run of `scout {track or 'run'}`. {WAY_OUT}")
    if not begun:
        return
    stored = read_model(folder / MANIFEST, TrackManifest)
    now = json.loads(json.dumps(fresh.settings))
    if (command := stored.settings.get("command")) != now.get("command"):
        raise ScoutError(f"{folder} holds a run of `scout {track} {command or 'run'}`. {WAY_OUT}")
    changes = [
        "the agent's file has changed"
        if key == "agent_source"
        else f"--{key.replace('_', '-')} was {json.dumps(then)} and is now {json.dumps(now.get(key))}"
        for key in {**stored.settings, **now}
        if (then := stored.settings.get(key)) != now.get(key)
    ]
    if not changes:
        for item in sorted(begun & set(stored.items)):
            if fresh.items.get(item) != stored.items[item]:
                how = "has changed since it was run" if item in fresh.items else "is now left out"
                changes = [f"{item} {how}"]
                break
    if changes:
        raise ScoutError(f"{folder} holds a run with other settings: {'; '.join(changes)}. {WAY_OUT}")


def default_folder(manifest: TrackManifest, paid: bool) -> Path:
    """The same for the same command. If replies are `paid` for, it does not depend on the items."""
    label = manifest.label.rstrip("/").rpartition("/")[2].rpartition(":")[2]
    return default_place(label, [manifest.settings, None if paid else manifest.items], f"{manifest.track}-")
