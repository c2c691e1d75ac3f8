"""What a model's tasks have cost, from their journals."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from scout_gym.agents.vlm.entries import Entry, Exchange, Start
from scout_gym.errors import ScoutError
from scout_gym.providers.costs import Charge
from scout_gym.providers.messages import Usage
from scout_gym.runs.journal import JOURNAL, Journal

_ENTRY: TypeAdapter[Entry] = TypeAdapter(Entry)


class Spending(BaseModel):
    usage: Usage = Usage()
    cost_usd: float | None = 0.0
    """None if any part of it is unknown."""
    unconfirmed_usd: float = 0.0
    failed_requests: int = 0
    refusals: int = 0
    """Replies that the model or its provider's content filter refused to give."""

    @classmethod
    def of(cls, paid: Iterable[Charge]) -> "Spending":
        parts = (
            cls(**dict(charge), failed_requests=charge.failure is not None, refusals=charge.refused)
            for charge in paid
        )
        return sum(parts, cls())

    def __add__(self, other: "Spending") -> "Spending":
        return Spending(
            usage=self.usage + other.usage,
            cost_usd=None
            if self.cost_usd is None or other.cost_usd is None
            else self.cost_usd + other.cost_usd,
            unconfirmed_usd=self.unconfirmed_usd + other.unconfirmed_usd,
            failed_requests=self.failed_requests + other.failed_requests,
            refusals=self.refusals + other.refusals,
        )


def charges(entries: Iterable[object]) -> list[Charge]:
    """Of the entries that stand for a request, in a task's journal or a track's."""
    return [entry.charge for entry in entries if hasattr(entry, "charge")]


def task_journal(folder: Path) -> Journal[Entry]:
    """Empty for a script's task, or one that has not begun."""
    journal = Journal(folder / JOURNAL, _ENTRY)
    if saved_turns(journal) and not any(isinstance(entry, Start) for entry in journal.entries):
        raise ScoutError(f"{journal.path} has lost its first line. Delete {folder} to run that task again.")
    return journal


def saved_turns(journal: Journal[Entry]) -> int:
    return sum(isinstance(entry, Exchange) for entry in journal.entries)


def journal_scene_hash(journal: Journal[Entry]) -> str | None:
    """Of the scene that its turns were played on; None if it has none."""
    starts = [entry.scene_hash for entry in journal.entries if isinstance(entry, Start)]
    return starts[-1] if saved_turns(journal) else None


def spending_in(journal: Journal[Entry]) -> Spending:
    return Spending.of(charges(journal.entries))
