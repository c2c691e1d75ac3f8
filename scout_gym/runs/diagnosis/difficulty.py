"""What makes a target hard, whatever the agent: how new it is, and how much of it other things hide."""

import math
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from scout_gym.render import Rasterizer
from scout_gym.scenes import library
from scout_gym.scenes.homes.layout import look_of
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.scene import Scene

NOVELTIES = ("seen in training", "unseen model", "unseen style", "unseen category")
_LENS = Intrinsics(64, 64)
_BEARINGS_DEG = range(30, 360, 60)
_DISTANCE_M = 0.6  # From a target's centre to each viewpoint, on the level, besides its longest side.


class Difficulty(NamedTuple):
    novelty: str
    """One of `NOVELTIES`, compared with the objects of `train` and `hard-train`."""
    occlusion: float
    """The share of its outline that other objects cover, from six places around it at the start's height."""


_known: WeakKeyDictionary[Scene, dict[str, Difficulty]] = WeakKeyDictionary()


def difficulties(scene: Scene) -> dict[str, Difficulty]:
    """By target id. A scene that is no generated home has only unseen models."""
    if scene not in _known:
        layout: Any = scene.layout
        models = (
            {placed["id"]: look_of(layout, placed)["model"] for placed in layout["targets"]} if layout else {}
        )
        renderer = Rasterizer(scene, _LENS, antialias=False)
        _known[scene] = {
            instance.id: Difficulty(_novelty(models.get(instance.id)), _occlusion(scene, renderer, number))
            for number, instance in enumerate(scene.instances)
            if instance.role == "target"
        }
    return _known[scene]


def _novelty(name: str | None) -> str:
    if name is None:
        return NOVELTIES[1]
    model, (names, styles) = library.catalogue()[name], _trained_on()
    if name in names:
        return NOVELTIES[0]
    if model.category not in styles:
        return NOVELTIES[3]
    return NOVELTIES[2] if model.style and model.style not in styles[model.category] else NOVELTIES[1]


@cache
def _trained_on() -> tuple[set[str], dict[str, set[str]]]:
    """The names of the models, and each category's styles."""
    models = {**library.edition(1).models, **library.edition("2_train").models}
    styles: dict[str, set[str]] = {}
    for model in models.values():
        styles.setdefault(model.category, set()).add(model.style)
    return set(models), styles


def _occlusion(scene: Scene, renderer: Rasterizer, number: int) -> float:
    """What walls hide does not count, so a viewpoint in the next room adds nothing."""
    target = scene.instances[number]
    alone = Rasterizer(replace(scene, instances=(target,)), _LENS, antialias=False)
    is_object = np.array([instance.role != "structure" for instance in scene.instances] + [False])
    (x, y, _), distance_m = target.centre, _DISTANCE_M + np.ptp(target.box, axis=0).max()
    shown = hidden = 0
    for angle in map(math.radians, _BEARINGS_DEG):
        eye = x + distance_m * math.cos(angle), y + distance_m * math.sin(angle), scene.camera_start.z
        pose = Pose.looking_at(eye, target.centre)
        ids = renderer.labels(pose).ids[alone.labels(pose).ids == 0]
        shown += int((ids == number).sum())
        hidden += int((is_object[ids] & (ids != number)).sum())
    return hidden / (shown + hidden) if shown else 1.0
