"""Printing. Results go to stdout; progress and errors go to stderr."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

INCOMPLETE, BAD_INPUT = 1, 2
"""Exit statuses."""

RESUME = "The same command resumes it."
MOST_NAMES = 8

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Text from a file or an agent, with nothing that a terminal would obey."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else ""
    return ", ".join(names[:MOST_NAMES]) + more


def by_reason(reasons: Mapping[str, str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return names


def say_refusals(spending: Mapping[str, Any] | None) -> None:
    if spending and spending["refusals"]:
        say(f"The model or a content filter refused {counted(spending['refusals'], 'request')}.")


def say_incomplete(reasons: Mapping[str, str]) -> None:
    """One line for each reason, with the tasks or items that have it."""
    for reason, names in by_reason(reasons).items():
        say(f"Incomplete, and left out of the scores: {some_of(names)} ({reason})")


def say_where(out: Path, whole: bool) -> None:
    say(f"The run is in {out}" if whole else f"The run in {out} is not complete. {RESUME}")


def try_report(folder: Path, write: Callable[[Path], object]) -> None:
    """The run is already saved, so nothing that goes wrong in its report may fail it."""
    try:
        from scout_gym.runs.report.build import REPORT

        write(folder / REPORT)
    except (Exception, KeyboardInterrupt) as cause:
        why = str(cause) or type(cause).__name__
        say(f"Warning: the run is saved, but its report was not written ({why}). Try: scout report {folder}")
    else:
        say(f"The report is {folder / REPORT}")


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1))


def print_table(
    headings: Sequence[str], *sections: Iterable[Sequence[object]], text_columns: int = 1
) -> None:
    """Columns after the first `text_columns` hold numbers. Nothing is cut to fit the terminal."""
    table = Table(box=box.SIMPLE_HEAD if len(sections) == 1 else box.HORIZONTALS, show_edge=False, padding=0)
    table.padding = (0, 0, 0, 1)
    for number, heading in enumerate(headings):
        table.add_column(heading, justify="left" if number < text_columns else "right")
    for rows in sections:
        for row in rows:
            table.add_row(*(Text(plain(cell)) for cell in row))
        table.add_section()
    Console(width=10_000).print(table)
