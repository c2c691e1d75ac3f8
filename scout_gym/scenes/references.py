"""Scene references: `SUITE/NAME`, or the path of a scene file. Loaders are imported when first needed."""

import numbers
import os
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from scout_gym.errors import SceneError, SceneWarning, did_you_mean
from scout_gym.scenes.cache import FileCache, bytes_of
from scout_gym.scenes.folder import LoadLog, absolute, names_in_folder, stamp_of
from scout_gym.scenes.habitat.files import SCENE_SUFFIX, scene_files_in
from scout_gym.scenes.selection import Options, narrowed_layout
from scout_gym.scenes.suites import (
    FILE_KINDS,
    SUITES,
    PathLike,
    find_suite,
    is_scene_file,
    suite_of,
    unknown_reference,
)
from scout_gym.world.scene import Scene

References = PathLike | Sequence[PathLike]

_ENDLESS_DRAWS = 10**9
_scenes: FileCache[Scene] = FileCache(max_entries=256, max_bytes=2**30)


def load_scene(
    reference: PathLike,
    *,
    camera_start: Sequence[float] | None = None,
    target_count: int | None = None,
    data: PathLike | None = None,
    distractors: bool = False,
    scale: float | None = None,
    up: str | None = None,
) -> Scene:
    """Load a scene. Recent scenes are cached until one of their files changes.

    Args:
        reference: `SUITE/NAME`, such as `val/3`, or the path of a `.glb`, `.gltf`, `.obj`, `.ply` or
            Habitat `.scene_instance.json` file.
        camera_start: `(x, y, z, yaw_deg, pitch_deg)` in the world frame, in place of the scene's own.
        target_count: keep only this many targets, those nearest the start. A Habitat scene keeps 40
            by default.
        data: the folder of the published data set, for `paper80`; by default `$SCOUT_DATA`, or else what
            `scout data download` fetched.
        distractors: also draw objects that are not targets.
        scale: for a file, the metres in one of its units, such as 0.01 for centimetres.
        up: for a file, its axis that points up: "y" by default, or "x", "z", "-x", "-y" or "-z".

    Raises:
        SceneError: the scene is unknown, damaged or past a limit.
    """
    return load_with(reference, Options.parse(camera_start, target_count, distractors, scale, up), data)


def load_with(reference: PathLike, options: Options, data: PathLike | None) -> Scene:
    """`load_scene`, for callers that also choose the reading."""
    text = _text(reference)
    suite, name = suite_of(text), text.partition("/")[2]
    place = "" if suite else _anchored(text)
    if suite and suite.source == "downloaded":
        from scout_gym.scenes.paper.index import default_data

        data = default_data() if data is None else data
        place = _anchored(_text(data, "data")) if data else ""
    key = text, place, options
    if cached := _scenes.get(key):
        return cached[0]

    if suite and not name:
        example = "0" if suite.is_endless else suite.scene_names(data)[0]
        raise SceneError(
            f"{suite.name!r} is a suite. Name one of its scenes, such as '{suite.name}/{example}'."
        )
    check_reference(text, data)
    check_frame(text, options)
    log = LoadLog(options.reading)
    if suite is None:
        from scout_gym.scenes.own.task import OwnScene

        scene = OwnScene(absolute(text), options, log).scene()
    elif suite.source == "downloaded":
        from scout_gym.scenes.paper.task import load_task

        scene = load_task(name, data, options, log)
    else:
        from scout_gym.scenes import homes

        home = homes.load_home(suite.name, name, options.distractors)
        if options.camera_start is None and options.target_count is None:
            return home  # Homes have a cache of their own.
        layout = narrowed_layout(home, options.camera_start or home.camera_start, options.target_count)
        scene = homes.build_home(layout, options.distractors)
    for message in scene.warnings:
        warnings.warn(message, SceneWarning, stacklevel=3)
    _scenes.put(key, scene, log, bytes_of(instance.mesh for instance in scene.instances))
    return scene


def list_scenes(suite: PathLike, *, data: PathLike | None = None) -> list[str]:
    """The references in a suite, or in a folder of Habitat scenes. `train` has no end, and is refused."""
    suite = _text(suite, "suite").rstrip("/")
    if _is_folder(suite):
        folder = absolute(suite)
        if files := scene_files_in(folder):
            return [os.path.join(suite, path.relative_to(folder)) for path in files]  # noqa: PTH118
        raise SceneError(f"{folder} is a folder with no {SCENE_SUFFIX} that has objects. Name a scene file.")
    return [f"{suite}/{name}" for name in find_suite(suite).scene_names(data)]


def expand_references(
    references: References, *, data: PathLike | None = None, limit: int | None = None
) -> list[str]:
    """Suites and single references as a list of scenes, each once, the first `limit` of them.

    Every name and path is checked, and nothing is loaded.
    """
    if limit is not None and (not isinstance(limit, numbers.Integral) or limit < 1):
        raise SceneError(f"The limit must be a whole number of at least 1, not {limit!r}.")
    scenes: dict[str, str] = {}
    for text in _texts(references):
        if _is_endless(text) and limit is not None:
            found = [f"{text}/{number}" for number in range(limit)]
        else:
            found = _scenes_of(text, data)
        for scene in found:
            scenes.setdefault(_fixed(scene), scene)
    return list(scenes.values())[:limit]


class ScenePool:
    """What an env draws its scenes from: first one of the references given, then a scene within it."""

    def __init__(self, references: References, *, data: PathLike | None = None) -> None:
        self._choices = [
            text if _is_endless(text) else [_fixed(scene) for scene in _scenes_of(text, data)]
            for text in _texts(references)
        ]

    def draw(self, rng: np.random.Generator) -> str:
        """A reference for `load_scene`. It depends on `rng` alone."""
        scenes = self._choices[rng.integers(len(self._choices))]
        if isinstance(scenes, str):
            return f"{scenes}/{rng.integers(_ENDLESS_DRAWS)}"
        return scenes[rng.integers(len(scenes))]


def _is_endless(text: str) -> bool:
    return text in SUITES and SUITES[text].is_endless


def _scenes_of(text: str, data: PathLike | None) -> list[str]:
    if text in SUITES or _is_folder(text):
        return list_scenes(text, data=data)
    check_reference(text, data)
    return [text]


def check_frame(reference: str, options: Options) -> None:
    if suite_of(reference) and (options.scale or options.up):
        raise SceneError(
            f"scale and up are for scene files, and {reference} is already upright and in metres. To mix it "
            "with files, put them in each file's side file: `scout scenes inspect FILE --scale N --write`."
        )


def check_reference(text: str, data: PathLike | None) -> None:
    """Refuse a reference to one scene that is not there."""
    if suite := suite_of(text):
        return suite.check(text.partition("/")[2], data)
    path = absolute(text)
    exists = stamp_of(str(path)) is not None
    if is_scene_file(text) and not exists:
        near = did_you_mean(path.name, filter(is_scene_file, names_in_folder(path.parent)))
        raise SceneError(f"{path} does not exist.{near or ' Check the path.'}")
    if exists and path.is_dir():
        raise SceneError(f"{path} is a folder. Name one scene file in it.")
    if not is_scene_file(text):
        if exists:
            raise SceneError(f"{path} is not a {FILE_KINDS} file. Export it as glTF 2.0.")
        raise unknown_reference(text)
    return None


def _is_folder(text: str) -> bool:
    """A suite's name means the suite, whatever folders there are: `./val` is the folder."""
    return bool(text) and text.partition("/")[0] not in SUITES and os.path.isdir(absolute(text))  # noqa: PTH112


def _anchored(path: str) -> str:
    """A cheap key for where a path leads from the working folder."""
    return path if os.path.isabs(path) else f"{os.getcwd()}/{path}"  # noqa: PTH109, PTH117


def _fixed(text: str) -> str:
    """A reference that means the same from any working folder."""
    return str(absolute(text)) if is_scene_file(text) else text


def _text(value: Any, what: str = "A scene reference") -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not text or "\0" in text:
        raise SceneError(f"{what} must be a name or a path, not {value!r:.200}.")
    return text


def _texts(references: Any) -> list[str]:
    several = isinstance(references, Iterable) and not isinstance(references, str | bytes)
    texts = [_text(reference) for reference in (references if several else [references])]
    if not texts:
        raise SceneError("No scene was given. Name a suite such as 'val', a scene or a file.")
    return [text.rstrip("/") if text.rstrip("/") in SUITES else text for text in texts]
