"""Suites that are stored as layouts, so that no change to a generator can move them."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from scout_gym.errors import SceneError
from scout_gym.scenes.homes.builder import build
from scout_gym.scenes.homes.layout import Layout


def suite_file(suite: str) -> Path:
    return Path(__file__).with_name(f"{suite}.jsonl.gz")


def stored_names(suite: str) -> list[str]:
    return list(_lines(suite))


def stored_layout(suite: str, name: str) -> Layout:
    return json.loads(_lines(suite)[name])[1]


def encode(layouts: dict[str, Layout]) -> bytes:
    """The suite's file: a line of JSON, `[name, layout]`, for each home."""
    lines = (json.dumps(entry, separators=(",", ":")) + "\n" for entry in layouts.items())
    return gzip.compress("".join(lines).encode(), mtime=0)


def suite_digest(layouts: Iterable[Layout]) -> str:
    """A hash of the layouts and of all that is built from them: meshes, textures, poses and light."""
    content = hashlib.sha256()
    for layout in layouts:
        content.update(json.dumps(layout, sort_keys=True).encode())
        for distractors in (False, True):
            content.update(build(layout, distractors).digest.encode())
    return content.hexdigest()


@cache
def _lines(suite: str) -> dict[str, str]:
    """Each home's line by its name. Parsing all 80 would take longer than building one."""
    path = suite_file(suite)
    try:
        text = gzip.decompress(path.read_bytes()).decode()
    except (OSError, EOFError, zlib.error) as cause:
        raise SceneError(f"{path} is missing or damaged ({cause}). Reinstall scout-gym.") from None
    return {line.split('"', 2)[1]: line for line in text.splitlines()}
