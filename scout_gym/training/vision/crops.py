"""Labelled crops of `train` homes. Most of a frame is bare wall, so crops are aimed at objects."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import find_objects

from scout_gym.mapping.vision.network import CELL_PX
from scout_gym.render.rasterizer import ZoomRasterizer
from scout_gym.scenes.homes import build_home, generate_layout
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose, clamp_pitch
from scout_gym.world.scene import Scene

# Chosen by hand on `train` and `val` homes.
CROP_PX, _CROPS_PER_HOME = 96, 48
_FOCALS_PX, _SPANS_PX = (105.0, 400.0), (20.0, 130.0)  # The ranges of lenses, and of the target's diagonal.
_EYE_HEIGHTS_M, _CLEARANCE_M = (0.7, 2.3), 0.1  # Above the floor, and away from walls and objects.
_TRIES, _EYES = 4, 24  # Attempts to get the target in view, and the eyes that each chooses from.
_SIZE_SLACK = 0.3  # Eyes that miss the wanted log span by less are equally good.
_JITTER = 0.25  # How far the target may be off the middle, as a share of the crop.
_AIMLESS_SHARE, _AIMLESS_PITCHES_DEG = 0.14, (-55, 20)  # Crops that look anywhere.
_HEAD_START = 3  # Added to each model's count of crops, so that unseen ones do not take them all.
_LEAST_PIXELS = 14  # An object that shows fewer is not labelled.
_SMALL_WINS, _FEW_CELLS_WEIGH = 0.7, 0.6  # Powers that favour small objects, in claims and in weights.
CELLS = CROP_PX // CELL_PX
_CELL_OF_PIXEL = np.add.outer(np.arange(CROP_PX) // CELL_PX * CELLS, np.arange(CROP_PX) // CELL_PX)
_CELL_MIDDLES_PX = (np.indices((CELLS, CELLS))[::-1].transpose(1, 2, 0) + 0.5) * CELL_PX


class Crop(NamedTuple):
    image: Image
    model: Array
    """(CELLS, CELLS) the number of the model in each cell, or -1."""
    weight: Array
    """(CELLS, CELLS) more for small objects, which have few cells."""
    span_px: Array
    offsets_px: Array
    """(CELLS, CELLS, 6) to the box's centre, and to the left, top, right and bottom of what shows."""
    listed: Array
    """(models,) whether the home lists each model's category."""


class HomeCrops:
    """Crops of one home, through zoom lenses, from where a person could stand. Each model is a class."""

    def __init__(self, scene: Scene, models: Sequence[str]) -> None:
        layout: Any = scene.layout
        targets, rooms = scene.targets, {t["id"]: t["room"] for t in layout["targets"]}
        self.models, self._listed = map(np.array, self._classes(scene, models))
        self._rooms_m = np.array([room["box"] for room in layout["rooms"]])
        self._room_of = [rooms[t.id] for t in targets]
        self._boxes_m = np.array([t.box for t in targets])
        self._centres_m = self._boxes_m.mean(axis=1)
        self._diagonals_m = np.array([np.linalg.norm(np.ptp(t.mesh.positions, axis=0)) for t in targets])
        numbers = {t.id: number + 1 for number, t in enumerate(targets)}
        self._label_of = np.array([numbers.get(i.id, 0) for i in scene.instances] + [0])
        self._renderer = ZoomRasterizer(scene, Intrinsics(CROP_PX, CROP_PX))

    def _classes(self, scene: Any, names: Sequence[str]) -> tuple[list[int], list[bool]]:
        """Each target's class, and whether each class could be in this home."""
        looks = scene.layout["looks"]
        classes = [names.index(looks[target.category]["model"]) for target in scene.targets]
        return classes, [name.rpartition("_")[0] in looks for name in names]

    def crop(self, target: int | None, rng: np.random.Generator) -> Crop | None:
        for _ in range(_TRIES):
            pose, focal_px = self._view(target, rng)
            self._renderer.zoom(focal_px)
            labels = self._label_of[self._renderer.labels(pose).ids]
            if target is None or np.count_nonzero(labels == target + 1) >= 2 * _LEAST_PIXELS:
                return self._labelled(pose, focal_px, labels)
        return None

    def _view(self, target: int | None, rng: np.random.Generator) -> tuple[Pose, float]:
        room = self._rooms_m[rng.integers(len(self._rooms_m)) if target is None else self._room_of[target]]
        floor_m = room[:2] + _CLEARANCE_M, room[2:] - _CLEARANCE_M
        eyes_m = rng.uniform((*floor_m[0], _EYE_HEIGHTS_M[0]), (*floor_m[1], _EYE_HEIGHTS_M[1]), (_EYES, 3))
        if target is None:
            pose = Pose._make([*eyes_m[0], rng.uniform(0, 360), rng.uniform(*_AIMLESS_PITCHES_DEG)])
            return pose, math.exp(rng.uniform(*np.log(_FOCALS_PX)))
        buried = self._buried(eyes_m)
        distances_m = np.linalg.norm(eyes_m - self._centres_m[target], axis=1)
        focals_px = math.exp(rng.uniform(*np.log(_SPANS_PX))) * distances_m / self._diagonals_m[target]
        possible_px = focals_px.clip(*_FOCALS_PX)
        best = int((np.abs(np.log(focals_px / possible_px)).clip(min=_SIZE_SLACK) + 9 * buried).argmin())
        pose = Pose.looking_at(eyes_m[best], self._centres_m[target])
        yaw_deg, pitch_deg = np.degrees(rng.uniform(-_JITTER, _JITTER, 2) * CROP_PX / possible_px[best])
        pose = pose._replace(
            yaw_deg=pose.yaw_deg + yaw_deg, pitch_deg=clamp_pitch(pose.pitch_deg + pitch_deg)
        )
        return pose, float(possible_px[best])

    def _buried(self, eyes_m: Array) -> Array:
        low, high = self._boxes_m[:, 0] - _CLEARANCE_M, self._boxes_m[:, 1] + _CLEARANCE_M
        return ((eyes_m[:, None] > low) & (eyes_m[:, None] < high)).all(axis=2).any(axis=1)

    def _labelled(self, pose: Pose, focal_px: float, labels: Array) -> Crop:
        count = len(self.models) + 1
        cover = np.bincount((_CELL_OF_PIXEL * count + labels).ravel(), minlength=CELLS**2 * count)
        cover = cover.reshape(CELLS, CELLS, count)[..., 1:]
        areas = cover.sum(axis=(0, 1))
        ahead_m = pose.to_camera(self._centres_m)
        depths_m = ahead_m[:, 0].clip(min=0.2)
        # A small object wins a cell from what it stands on, even if it covers less of it.
        claims = cover * ((cover >= _LEAST_PIXELS // 2) & (areas >= _LEAST_PIXELS))
        claims = claims / self._diagonals_m**_SMALL_WINS
        owner, owned = claims.argmax(axis=2), claims.max(axis=2) > 0
        sides_px = np.zeros((count - 1, 4))
        for number, found in enumerate(find_objects(labels)):
            if found:
                sides_px[number] = found[1].start, found[0].start, found[1].stop, found[0].stop
        centres_px = CROP_PX / 2 - focal_px * ahead_m[:, 1:] / depths_m[:, None]
        spans_px = focal_px * self._diagonals_m / depths_m
        cells = np.bincount(owner[owned], minlength=count - 1).clip(min=3)
        # What is mostly outside the crop or hidden cannot be told, and would only add noise.
        weights = cells**-_FEW_CELLS_WEIGH * (4 * np.sqrt(areas) / spans_px).clip(max=1)
        return Crop(
            self._renderer.rgb(pose),
            np.where(owned, self.models[owner], -1),
            (weights[owner] * owned).astype(np.float32),
            spans_px[owner].astype(np.float32),
            (np.hstack([centres_px, sides_px])[owner] - np.tile(_CELL_MIDDLES_PX, 3)).astype(np.float32),
            self._listed,
        )


def crops(
    models: Sequence[str], aimed: Array, rng: np.random.Generator, kind: type[HomeCrops] = HomeCrops
) -> Iterator[Crop]:
    """Without end. `aimed` counts each model's crops, and those with the fewest come up most."""
    while True:
        home = kind(build_home(generate_layout(f"train/{rng.integers(10**9)}")), models)
        for _ in range(_CROPS_PER_HOME):
            odds = 1 / (_HEAD_START + aimed[home.models].astype(float))
            target = int(rng.choice(len(odds), p=odds / odds.sum()))
            if crop := home.crop(None if rng.random() < _AIMLESS_SHARE else target, rng):
                aimed[home.models[target]] += 1
                yield crop
