"""`journal.jsonl`: what has been paid for. Each entry is on disk before the work goes on."""

import json
import os
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from scout_gym.errors import ScoutError
from scout_gym.runs.formats import FORMAT_VERSION, check_version

JOURNAL = "journal.jsonl"

_Entry = TypeVar("_Entry")


class Journal(Generic[_Entry]):
    """One entry a line, of the type that `adapter` describes. Reading changes nothing on disk.

    A crash can tear only the last line, which is then ignored, and is written over by the next entry.
    """

    def __init__(self, path: Path, adapter: TypeAdapter[_Entry]) -> None:
        self.path, self._adapter = path, adapter
        self.entries: list[_Entry] = []
        content = path.read_bytes() if path.exists() else b""
        *lines, tail = content.split(b"\n")
        self._size, self._separator = len(content) - len(tail), b""
        for number, line in enumerate(lines, 1):
            if line.strip():
                self.entries.append(self._read(line, number))
        if _is_json(tail):  # Whole but for its line end.
            self.entries.append(self._read(tail, len(lines) + 1))
            self._size, self._separator = len(content), b"\n"

    def append(self, entry: _Entry) -> None:
        row = {"format_version": FORMAT_VERSION, **self._adapter.dump_python(entry, mode="json")}
        line = self._separator + json.dumps(row).encode() + b"\n"
        with self.path.open("ab") as file:
            file.truncate(self._size)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._size, self._separator = self._size + len(line), b""
        self.entries.append(entry)

    def _read(self, line: bytes, number: int) -> _Entry:
        try:
            row: Any = json.loads(line)
            check_version(self.path, row)
            return self._adapter.validate_python(row)
        except ScoutError:
            raise
        except (ValueError, RecursionError) as cause:
            fault = cause.errors()[0]["msg"] if isinstance(cause, ValidationError) else "not valid JSON"
            raise ScoutError(
                f"{self.path}, line {number}, is damaged ({fault}). "
                "Delete that line and all after it, and the task goes on from there."
            ) from None


def _is_json(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
