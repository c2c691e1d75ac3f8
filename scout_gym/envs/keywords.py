"""An env's keywords after it is made: as attributes that are never ignored, and in a saved model.

stable-baselines3 saves a model's action space, and writes that space's plain attributes into the file as
JSON. So each env notes its keywords on its action space, and `model.save` keeps them with no help.
"""

import inspect
import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import gymnasium
import numpy as np

from scout_gym.errors import ScoutError

NOTE = "scout_gym"
"""The attribute of an action space that holds the note."""
NOTE_VERSION = 1

_Class = TypeVar("_Class", bound=type)
_OWN_TO_GYMNASIUM = ("self", "env", "num_envs", "render_mode")
_INERT_WRAPPERS = gymnasium.wrappers.OrderEnforcing, gymnasium.wrappers.PassiveEnvChecker


class _KeywordAttribute:
    """It has no `__get__`, so reading one costs what reading any attribute does."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __set__(self, env: Any, value: Any) -> None:
        values, name = vars(env), self._name
        if "keywords" in values:  # The constructor has finished.
            if name in env.changeable:
                env.change_keyword(name, value)
            elif not is_same(value, values[name]):
                raise ScoutError(f"{name} is fixed once an env is made. Make a new env with another {name}.")
        values[name] = value


def is_same(one: Any, other: Any) -> bool:
    """Whether two values of a keyword are equal. Either may be an array."""
    return one is other or np.array_equal(np.array(one, object), np.array(other, object))


def keyword_attributes(*others: str) -> Callable[[_Class], _Class]:
    """Makes attributes of a constructor's keywords, and of `others`. The constructor ends with `keep`.

    Setting one that the class lists as `changeable` calls its `change_keyword`. Setting any other is refused.
    """

    def decorate(env_class: _Class) -> _Class:
        for name in (*keywords_of(env_class), *others):
            setattr(env_class, name, _KeywordAttribute(name))
        return env_class

    return decorate


def keywords_of(env_class: Any) -> list[str]:
    parameters = inspect.signature(env_class.__init__).parameters.values()
    return [p.name for p in parameters if p.kind != p.VAR_KEYWORD and p.name not in _OWN_TO_GYMNASIUM]


def keep(env: Any, values: Mapping[str, Any]) -> None:
    """Gives values to those of an env's keyword attributes that have none, and lists all as `keywords`."""
    own = vars(env)
    names = [name for name in values if isinstance(getattr(type(env), name, None), _KeywordAttribute)]
    own.update({name: values[name] for name in names if name not in own}, keywords=tuple(names))


def note_keywords(
    env: Any, env_id: str, names: Iterable[str], settings: dict[str, Any] | None = None
) -> None:
    """`names` are the attributes that make the env again. `settings` are those that `scout run` has too.

    The dict of `settings` is shared, so that a wrapper's note follows a curriculum on the env within it.
    """
    keywords, unknown = {}, []
    for name in names:
        try:
            keywords[name] = plain(env.get_wrapper_attr(name))
        except (TypeError, ValueError):  # A function, say.
            unknown.append(name)
    note = {"id": env_id, "keywords": keywords, "unknown": unknown, "settings": settings or {}}
    setattr(env.action_space, NOTE, {"format_version": NOTE_VERSION, **note})


def note_of(env: Any) -> dict[str, Any]:
    return getattr(env.action_space, NOTE)


def plain(value: Any) -> Any:
    """As JSON would hold it. Raises TypeError if it cannot."""
    return json.loads(json.dumps(value, default=_as_builtin))


def _as_builtin(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else os.path.abspath(value)  # noqa: PTH100


def refuse_inner_wrappers(name: str, env: gymnasium.Env[Any, Any], *allowed: type) -> None:
    """For a wrapper that calls the episode itself, and so would pass by any wrapper beneath it."""
    while isinstance(env, gymnasium.Wrapper):
        if type(env) not in (*_INERT_WRAPPERS, *allowed):
            raise ScoutError(
                f"{name} plays the episode itself, so the {type(env).__name__} beneath it would have no "
                f"effect. Put {type(env).__name__} around {name} instead."
            )
        env = env.env
