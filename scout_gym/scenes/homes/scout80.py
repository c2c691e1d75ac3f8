"""The fixed suite, stored as layouts so that no change to the generator can move it."""

import gzip
import json
from functools import cache
from pathlib import Path

from scout_gym.scenes.homes.layout import Layout

SUITE_FILE = Path(__file__).with_name("scout80.jsonl.gz")


@cache
def _lines() -> dict[str, str]:
    """Each home's JSON by its name. A line is `[name, layout]`, and is parsed only when it is asked for."""
    if not SUITE_FILE.exists():
        return {}
    return {
        line.split('"', 2)[1]: line for line in gzip.decompress(SUITE_FILE.read_bytes()).decode().splitlines()
    }


def scout80_names() -> tuple[str, ...]:
    """The names of the suite's homes, such as `kitchen_03`."""
    return tuple(_lines())


def stored_layout(name: str) -> Layout:
    return json.loads(_lines()[name])[1]
