"""The table of suites. Other code asks it about a suite, and never tests a suite's name."""

import os
import re
from typing import Literal, NamedTuple

from scout_gym.errors import SceneError, did_you_mean
from scout_gym.scenes.habitat.files import SCENE_SUFFIX

PathLike = str | os.PathLike[str]

_FILE_SUFFIXES = (".glb", ".gltf", ".obj", ".ply", SCENE_SUFFIX)
FILE_KINDS = f"{', '.join(_FILE_SUFFIXES[:-1])} or {SCENE_SUFFIX}"
_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")


class Suite(NamedTuple):
    """A named set of scenes.

    Attributes:
        source: `generated` homes are numbered, and each one's reference is its seed. `stored` homes are
            layouts in the package. `downloaded` scenes are the published tasks, in the user's data folder.
        generator_version: of a generated suite. Runs record it.
        size: of a generated suite that has an end.
        held_out: it is for reporting, and must not be trained on.
        split: for generator 2, the part of the model library that furnishes it.
    """

    name: str
    source: Literal["generated", "stored", "downloaded"]
    generator_version: int | None = None
    size: int | None = None
    held_out: bool = False
    split: str = ""

    @property
    def is_endless(self) -> bool:
        return self.source == "generated" and self.size is None

    def scene_names(self, data: PathLike | None = None) -> list[str]:
        if self.source == "downloaded":
            from scout_gym.scenes.paper.index import task_names

            return task_names(data)
        if self.source == "stored":
            from scout_gym.scenes.homes.stored import stored_names

            return stored_names(self.name)
        if self.size is None:
            raise SceneError(
                f"The suite {self.name!r} is endless ({self.name}/0, {self.name}/1, ...), so it cannot be "
                "listed. Name some of its scenes, give a limit (--limit), or use 'val'."
            )
        return [str(number) for number in range(self.size)]

    def check(self, name: str, data: PathLike | None = None) -> None:
        """Refuse a name that the suite lacks."""
        suite = self.name
        if self.is_endless:
            if not _NUMBER.fullmatch(name):
                raise SceneError(
                    f"There is no scene '{suite}/{name:.80}'. The suite has {suite}/0, {suite}/1, ..."
                )
        elif name not in (names := self.scene_names(data)):
            span = f" It has {suite}/0 to {suite}/{names[-1]}."
            advice = span if self.size else did_you_mean(name.lower(), names)
            raise SceneError(
                f"The suite {suite!r} has no scene {name[:80]!r}.{advice} See `scout scenes list {suite}`."
            )


SUITES = {
    suite.name: suite
    for suite in (
        Suite("train", "generated", generator_version=1),
        Suite("val", "generated", generator_version=1, size=200),
        Suite("scout80", "stored", held_out=True),
        Suite("hard-train", "generated", generator_version=2, split="train"),
        Suite("hard-val", "generated", generator_version=2, size=200, split="val"),
        Suite("hard-test", "generated", generator_version=2, held_out=True, split="test"),
        Suite("hard80", "stored", held_out=True),
        Suite("paper80", "downloaded", held_out=True),
    )
}
_THE_SUITES = f"The suites are {', '.join(SUITES)}."


def is_scene_file(reference: str) -> bool:
    return reference.lower().endswith(_FILE_SUFFIXES)


def suite_of(reference: str) -> Suite | None:
    """The suite that `SUITE` or `SUITE/NAME` names. `val/room.glb` is a file, and in none."""
    return None if is_scene_file(reference) else SUITES.get(reference.partition("/")[0])


def find_suite(name: str) -> Suite:
    if name not in SUITES:
        raise SceneError(f"There is no suite {name!r}.{did_you_mean(name.lower(), SUITES)} {_THE_SUITES}")
    return SUITES[name]


def unknown_reference(reference: str) -> SceneError:
    """The error for something that is neither a suite, nor in one, nor a scene file."""
    first, slash, _ = reference.partition("/")
    near = did_you_mean(first.lower(), SUITES)
    for suite in (suite for suite in SUITES.values() if suite.source == "stored"):
        if not near and not slash and (home := did_you_mean(first.lower(), suite.scene_names())):
            near = f"{home[:-1]}, in the suite {suite.name!r}?"
    return SceneError(
        f"There is no scene or suite {reference[:200]!r}.{near} "
        f"Give SUITE/NAME, or the path of a {FILE_KINDS} file. {_THE_SUITES}"
    )
