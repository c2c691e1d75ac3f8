"""Reading files as people save them, and writing files so that a crash loses nothing."""

import io
import json
import os
import re
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import webencodings

from scout_gym.errors import ScoutError


def read_bytes(path: Path, error: type[ScoutError] = ScoutError) -> bytes:
    """The content of a file, or `error` with its name and the cause."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise error(f"{path} does not exist.") from None
    except OSError as cause:
        raise error(f"{path} cannot be read: {cause.strerror}.") from None


def read_text(path: Path, error: type[ScoutError] = ScoutError) -> str:
    """For formats whose parsers take no bytes: UTF-8, or UTF-16 with its mark. Every line ends in LF."""
    try:
        text, _ = webencodings.decode(read_bytes(path, error), "utf-8", errors="strict")
    except UnicodeDecodeError as cause:
        raise error(f"{path} is not UTF-8 text (byte {cause.start}). Save it as UTF-8.") from None
    if "\0" in text:
        raise error(f"{path} is not UTF-8 text (it has zero bytes). Save it as UTF-8.")
    return io.StringIO(text, newline=None).read()


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """The lines of a JSONL file that are not blank, numbered from 1."""
    text = read_text(path)
    if re.match(r"\s*\[\s*\{", text):
        raise ScoutError(
            f"{path} is a JSON array. Write one whole object a line, with no brackets or commas."
        )
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def read_json(path: Path, error: type[ScoutError] = ScoutError) -> Any:
    return parse_json(read_bytes(path, error), path, error)


def parse_json(content: bytes, path: Path, error: type[ScoutError] = ScoutError) -> Any:
    """The value in a JSON file's content, or `error` with the file's name and the place at fault."""
    try:
        return json.loads(content)
    except UnicodeDecodeError as cause:
        raise error(f"{path} is not UTF-8 text (byte {cause.start}). Save it as UTF-8.") from None
    except (ValueError, RecursionError) as cause:
        raise error(f"{path} is not valid JSON: {cause}. If it is truncated, restore it.") from None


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


def differences(
    then: Mapping[str, Any], now: Mapping[str, Any], phrases: Mapping[str, str] | None = None
) -> list[str]:
    """A phrase for each setting that has changed since it was stored, such as `--seed was 0 and is now 1`.

    Keys are the names of options, values are compared as JSON, and a missing one is None. `phrases` has
    the words for a key that is no option, or whose values are not worth showing.
    """
    now, phrases = json.loads(json.dumps(dict(now))), phrases or {}
    return [
        phrases.get(key)
        or f"--{key.replace('_', '-')} was {json.dumps(then.get(key))} and is now {json.dumps(now.get(key))}"
        for key in {**then, **now}
        if then.get(key) != now.get(key)
    ]


def field_at(value: Any, *keys: str) -> Any:
    """`value[key][key]...` of JSON from elsewhere, or None where there is no such thing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
