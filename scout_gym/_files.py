"""Reading files as people save them, and writing files so that a crash loses nothing."""

import json
import os
import re
import uuid
from pathlib import Path
from typing import Any

from scout_gym.errors import ScoutError


def decode_text(raw: bytes) -> str:
    """Text in UTF-8 or UTF-16, with or without a byte order mark. Raises UnicodeDecodeError."""
    return raw.decode(json.detect_encoding(raw))


def read_text(path: Path, error: type[ScoutError] = ScoutError) -> str:
    """The text of a file, or `error` with its name and the cause."""
    try:
        return decode_text(path.read_bytes())
    except FileNotFoundError:
        raise error(f"{path} does not exist.") from None
    except OSError as cause:
        raise error(f"{path} cannot be read: {cause.strerror}.") from None
    except UnicodeDecodeError as cause:
        raise error(f"{path} is not UTF-8 text (byte {cause.start}). Save it as UTF-8.") from None


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """The lines of a JSONL file that are not blank, numbered from 1."""
    text = read_text(path)
    if re.match(r"\s*\[\s*\{", text):
        raise ScoutError(
            f"{path} is a JSON array. Write one whole object a line, with no brackets or commas."
        )
    lines = re.split(
        r"\r\n|\r|\n", text
    )  # `splitlines` would also cut at characters that JSON text may hold.
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def read_json(path: Path, error: type[ScoutError] = ScoutError) -> Any:
    """The value in a JSON file, or `error` with its name and the line at fault."""
    text = read_text(path, error)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as cause:
        raise error(f"{path} is not valid JSON: {cause}.") from None


def check_empty(folder: Path) -> None:
    """Before an export, which must overwrite nothing. Hidden files do not count."""
    if folder.exists() and (not folder.is_dir() or any(p.name[0] != "." for p in folder.iterdir())):
        raise ScoutError(f"{folder} is not an empty folder. Give a new one.")


def write_atomic(path: Path, content: bytes) -> None:
    """Replace a file in one step: readers find the old content or the new, never a part."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as cause:
        raise OSError(cause.errno, cause.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    """Write a JSON file atomically."""
    write_atomic(path, json.dumps(value, indent=1, allow_nan=False).encode() + b"\n")
