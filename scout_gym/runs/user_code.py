"""A user's own agent, guard or drawer. Its module is imported only in workers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from scout_gym.agents.registry import is_privileged, is_saved_model, source_digest
from scout_gym.errors import ScoutError
from scout_gym.runs.workers import WorkerFailed, lent, traceback_of

Finder = Callable[[str], type[Any]]
"""From an option's value to its class. Raises ScoutError."""

_Result = TypeVar("_Result")
_instance: Any = None  # In a worker, that of the present item.


class Traits(NamedTuple):
    privileged: bool
    collisions: bool
    source_digest: str


def is_users(name: str) -> bool:
    """Whether it is `module:Class`, or a saved model, which holds pickles. Our own have plain names."""
    return ":" in name or is_saved_model(name)


def inspected(function: Callable[..., _Result], name: str, *more: Any) -> _Result:
    """`function(name, *more)`, which imports the class `name`. Raises ScoutError if that fails."""
    if not is_users(name):
        return function(name, *more)
    try:
        with lent() as worker:
            return worker.call(function, name, *more)
    except WorkerFailed as cause:
        raise ScoutError(f"{name} could not be imported. {str(cause).splitlines()[-1]}") from None


def traits_of(name: str, find: Finder) -> Traits:
    return inspected(_traits, name, find)


@contextmanager
def instance_of(
    name: str, find: Finder, limit_s: float | None, stopped: Callable[[], object]
) -> Iterator[Callable[..., Any]]:
    """A new instance, for one item. It yields `use(function, *arguments)`, to call `function(instance, ...)`.

    A user's stays in a worker, and is sent nothing but those arguments. Raises WorkerFailed and Abandoned.
    """
    if not is_users(name):
        ours = find(name)()
        yield lambda function, *arguments: function(ours, *arguments)
        return
    with lent(stopped) as worker:
        worker.call(_traits, name, find)  # A new worker's imports are not the item's time.
        worker.allow(limit_s)
        worker.call(_make, name, find)
        yield lambda function, *arguments: worker.call(_use, function, *arguments)


def _traits(name: str, find: Finder) -> Traits:
    found = find(name)
    return Traits(is_privileged(found), bool(getattr(found, "collisions", False)), source_digest(found))


def _make(name: str, find: Finder) -> None:
    global _instance
    _instance = None  # The last item's may hold most of a GPU.
    _instance = _use(lambda _: find(name)())


def _use(function: Callable[..., _Result], *arguments: Any) -> _Result:
    try:
        return function(_instance, *arguments)
    except (ScoutError, OSError) as cause:  # From the user's code, these too are faults of the one item.
        raise WorkerFailed(traceback_of(cause)) from None
