"""The errors that a user's mistake raises. Each message names the cause and the way out."""

import difflib
import numbers
from collections.abc import Collection, Iterable
from typing import Any


class ScoutError(ValueError):
    """Input that cannot be used. The command line prints the message and exits with status 2."""


class SceneError(ScoutError):
    """A scene that is unknown, damaged or past a limit."""


class SceneWarning(UserWarning):
    """A scene that loads, but not exactly as its files describe it."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests near names, with a space before it; empty if none is near."""
    near = difflib.get_close_matches(name[:200], list(known), n=3, cutoff=0.6)
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""


def unknown_keys(given: Iterable[object], known: Iterable[str], place: str = "") -> list[str]:
    """A user's own keys. Raises ScoutError for one that is nearly a known key, since that would be lost."""
    keys, names = list(map(str, given)), list(known)
    unknown, absent = [key for key in keys if key not in names], [name for name in names if name not in keys]
    for key in unknown:
        if near := difflib.get_close_matches(key[:100].lower(), absent, n=1, cutoff=0.85):
            raise ScoutError(f"there is no key {place + key!r}. Did you mean {near[0]!r}?")
    return [place + key for key in unknown]


def install_extra(extra: str) -> str:
    """How to get an optional extra. The package is on no index, so its name would fetch a stranger's."""
    return f'pip install ".[{extra}]" in the scout_gym checkout'


def check_choice(keyword: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise ScoutError(f"{keyword} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def checked_count(keyword: str, value: Any, least: int, most: int) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or not least <= int(value) <= most:
        raise ScoutError(f"{keyword} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)
