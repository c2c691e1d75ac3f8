"""Where an env's scenes come from: its `scene`, and the keywords that shape each one."""

import copy
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from scout_gym.envs.starts import random_start
from scout_gym.errors import SceneError
from scout_gym.scenes.references import ScenePool, load_with
from scout_gym.scenes.selection import Options, narrowed_layout, nearest_with_supports
from scout_gym.scenes.suites import suite_of
from scout_gym.world.camera import Pose
from scout_gym.world.limits import MAX_TARGETS
from scout_gym.world.scene import Scene

SCENE_KEYWORDS = ("scene", "camera_start", "target_count", "distractors")
"""They leave the spaces alone, so they can change between episodes."""
_CACHED_SCENES = 32  # Of `Scene` objects that a user gave, so that a reset need not build one again.


class SceneSource:
    """Draws scenes with a generator, and from nothing else. The keywords are `SpatialScout-v0`'s."""

    def __init__(self, scene: Any, data: Any, **keywords: Any) -> None:
        self._data = data
        self._latest: Scene | None = None
        self._set_keywords(keywords)
        self._choices = self._checked(scene)

    def changed(self, keyword: str, value: Any) -> "SceneSource":
        """A source with one of `SCENE_KEYWORDS` replaced. A bad value raises, and changes nothing."""
        other = copy.copy(self)
        other._latest = None
        if keyword == "scene":
            other._choices = self._checked(value)
        else:
            other._set_keywords(self._keywords | {keyword: value})
        return other

    def draw(self, rng: np.random.Generator, *scene: Any) -> Scene:
        """From its own `scene`, or from the one that is given."""
        source = self._checked(*scene) if scene else self._choices
        if callable(source):
            source = self._returned(source(rng))
        if not isinstance(source, Scene):
            drawn = self._loaded(source.draw(rng), rng)
        elif source is self._latest:  # Playing an episode's scene again: the keywords have been applied.
            drawn = started_at(source, random_start(source, rng)) if self._is_random else source
        else:
            start = random_start(source, rng) if self._is_random else self._options.camera_start
            drawn = adapted(source, self._options._replace(camera_start=start))
        self._latest = drawn
        return drawn

    def _set_keywords(self, keywords: dict[str, Any]) -> None:
        start = keywords["camera_start"]
        if isinstance(start, str) and start != "random":
            raise SceneError(
                f'camera_start must be "random" or five numbers (x, y, z, yaw_deg, pitch_deg), not {start!r}.'
            )
        self._keywords, self._is_random = keywords, isinstance(start, str)
        self._options = Options.parse(**keywords | {"camera_start": None if self._is_random else start})

    def _checked(self, scene: Any) -> Any:
        return scene if isinstance(scene, Scene) or callable(scene) else ScenePool(scene, data=self._data)

    def _returned(self, scene: Any) -> Scene | ScenePool:
        try:
            return scene if isinstance(scene, Scene) else ScenePool(scene, data=self._data)
        except SceneError as cause:
            raise SceneError(f"The scene function must return a Scene or a reference. {cause}") from None

    def _loaded(self, reference: str, rng: np.random.Generator) -> Scene:
        options = self._options
        if not self._is_random:
            return load_with(reference, options, self._data)
        if options.target_count is None:
            whole = load_with(reference, options, self._data)
            return started_at(whole, random_start(whole, rng))
        # Which targets are kept depends on the start, so that must be clear of them all.
        is_home = (suite := suite_of(reference)) and suite.source != "downloaded"
        whole = load_with(
            reference, options._replace(target_count=None if is_home else MAX_TARGETS), self._data
        )
        return adapted(whole, options._replace(camera_start=random_start(whole, rng)), is_loaded=True)


def started_at(scene: Scene, start: Pose) -> Scene:
    if start == scene.camera_start:
        return scene
    layout = scene.layout and {**scene.layout, "camera_start": list(start)}
    return replace(scene, camera_start=start, layout=layout)


@lru_cache(maxsize=_CACHED_SCENES)
def adapted(scene: Scene, options: Options, is_loaded: bool = False) -> Scene:
    """A `Scene` as `load_scene`'s keywords would have made it. `is_loaded` says that most of them did."""
    if not is_loaded and (options.scale or options.up):
        raise SceneError(
            f"scale and up are for reading a file, and {scene.name} is a Scene that has been read. "
            "Give them to load_scene."
        )
    scene, whole = started_at(scene, options.camera_start or scene.camera_start), scene
    count = options.target_count if (options.target_count or MAX_TARGETS) < len(scene.targets) else None
    if count is None and (is_loaded or not options.distractors):
        return scene
    if (
        scene.layout is not None
        and (drawn := options.distractors if is_loaded else _as_built(whole)) is not None
    ):
        from scout_gym.scenes.homes.builder import build

        if count is None and drawn:
            return scene
        layout: Any = narrowed_layout(scene, scene.camera_start, count)  # Sound, since it has been built.
        home = build(layout, drawn or options.distractors)
        return replace(scene, instances=home.instances, layout=home.layout)
    if count is not None:
        return _narrowed(scene, count, options.distractors)
    if not any(instance.role == "distractor" for instance in scene.instances):
        raise SceneError(
            f"distractors=True has nothing to draw, since {scene.name} is a Scene that holds none. "
            "Give it to load_scene instead."
        )
    return scene


@lru_cache(maxsize=_CACHED_SCENES)
def _as_built(home: Scene) -> bool | None:
    """The `distractors` with which its layout builds this very scene, or None if it has been edited since."""
    from scout_gym.scenes.homes import build_home

    layout = {**(home.layout or {}), "camera_start": list(home.camera_start)}
    return next((drawn for drawn in (False, True) if build_home(layout, drawn).digest == home.digest), None)


def _narrowed(scene: Scene, count: int, distractors: bool) -> Scene:
    """As for a file: the other targets go, unless they hold one up or `distractors` keeps them."""
    others = [instance for instance in scene.instances if instance.role == "distractor"]
    kept, supports = nearest_with_supports(scene.targets, others, scene.camera_start, count)
    instances = [
        replace(one, role="distractor") if one.role == "target" and one not in kept else one
        for one in scene.instances
        if one.role != "target" or one in kept or one in supports or distractors
    ]
    return replace(scene, instances=tuple(instances), layout=None)
