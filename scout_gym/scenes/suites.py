"""The named suites, and the scenes in each."""

import os
import re

from scout_gym.errors import SceneError, did_you_mean

SUITES = ("train", "val", "scout80", "paper80")
TRAIN_DRAWS = 10**9
_THE_SUITES = f"The suites are {', '.join(SUITES)}."
_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")

PathLike = str | os.PathLike[str]


def names_in(suite: str, data: PathLike | None) -> list[str]:
    """The names in a suite that has an end."""
    if suite == "train":
        raise SceneError(
            "The suite 'train' is endless (train/0, train/1, ...), so it cannot be listed. "
            "Name some of its scenes, give a limit (--limit), or use 'val'."
        )
    if suite == "paper80":
        from scout_gym.scenes.paper.index import task_names

        return task_names(data)
    if suite not in SUITES:
        raise SceneError(f"There is no suite {suite!r}.{did_you_mean(suite.lower(), SUITES)} {_THE_SUITES}")
    from scout_gym.scenes import homes

    return [str(n) for n in range(homes.VAL_SIZE)] if suite == "val" else list(homes.scout80_names())


def check_name(suite: str, name: str, data: PathLike | None) -> None:
    """Refuse a name that the suite lacks."""
    if suite == "train":
        if not _NUMBER.fullmatch(name):
            raise SceneError(f"There is no scene 'train/{name:.80}'. The suite has train/0, train/1, ...")
        return
    names = names_in(suite, data)
    if name not in names:
        advice = (
            f" It has val/0 to val/{len(names) - 1}." if suite == "val" else did_you_mean(name.lower(), names)
        )
        raise SceneError(
            f"The suite {suite!r} has no scene {name[:80]!r}.{advice} See `scout scenes list {suite}`."
        )


def unknown_reference(reference: str) -> SceneError:
    """The error for something that is neither a suite, nor in one, nor a scene file."""
    first, slash, _ = reference.partition("/")
    near = did_you_mean(first.lower(), SUITES)
    if not near and not slash and (home := did_you_mean(first.lower(), names_in("scout80", None))):
        near = f"{home[:-1]}, in the suite 'scout80'?"
    return SceneError(
        f"There is no scene or suite {reference[:200]!r}.{near} "
        f"Give SUITE/NAME, or the path of a .glb, .gltf or .scene_instance.json file. {_THE_SUITES}"
    )
