"""Reading files as people save them, and writing files so that a crash loses nothing."""

import json
import os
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


def read_json(path: Path, error: type[ScoutError] = ScoutError) -> Any:
    """The value in a JSON file, or `error` with its name and the line at fault."""
    text = read_text(path, error)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as cause:
        raise error(f"{path} is not valid JSON: {cause}.") from None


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
