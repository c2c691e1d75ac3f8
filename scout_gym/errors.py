"""The errors that a user's mistake raises. Each message names the cause and the way out."""

import difflib
from collections.abc import Iterable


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


def install_extra(extra: str) -> str:
    """How to get an optional extra. The package is on no index, so its name would fetch a stranger's."""
    return f'pip install ".[{extra}]" in the scout_gym checkout'
