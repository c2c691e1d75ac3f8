"""Printing. Results go to stdout; progress and errors go to stderr."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

INCOMPLETE, BAD_INPUT = 1, 2
"""Exit statuses."""

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Text from a file or an agent, with nothing that a terminal would obey."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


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
