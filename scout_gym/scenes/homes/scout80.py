"""The fixed suite, stored as layouts so that no change to the generator can move it."""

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

SUITE_FILE = Path(__file__).with_name("scout80.jsonl.gz")


def scout80_names() -> tuple[str, ...]:
    """The names of the suite's homes, such as `kitchen_03`."""
    return tuple(_lines())


def stored_layout(name: str) -> Layout:
    return json.loads(_lines()[name])[1]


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
def _lines() -> dict[str, str]:
    """Each home's line by its name. Parsing all 80 would take longer than building one."""
    try:
        text = gzip.decompress(SUITE_FILE.read_bytes()).decode()
    except (OSError, EOFError, zlib.error) as cause:
        raise SceneError(f"{SUITE_FILE} is missing or damaged ({cause}). Reinstall scout-gym.") from None
    return {line.split('"', 2)[1]: line for line in text.splitlines()}
