"""The mapper: detections in, a box for each entity out. It neither chooses views nor calls tools."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scout_gym.errors import ScoutError
from scout_gym.mapping.detection import Detection
from scout_gym.mapping.kernels import records
from scout_gym.mapping.kernels.loading import load_sightings
from scout_gym.mapping.kernels.tracks import FIRST_TRACK
from scout_gym.mapping.kernels.update import ADD, REFINE, START, update_map
from scout_gym.task.calls import Json
from scout_gym.world.arrays import Array


class Estimates(NamedTuple):
    """What is known of each entity, in the order of `list_entities`. Rows with no views mean nothing."""

    views: Array
    """(N,) frames that showed it. 0 is still missing; with 1, its depth is a guess."""
    centres_m: Array
    """(N, 3) in the task frame."""
    sizes_m: Array
    """(N, 3) along `axes`."""
    face_sigmas_m: Array
    """(N, 2, 3) standard errors of the low and the high face on each axis."""
    axes: Array
    """(3, 3) columns in the task frame: the walls' two directions, as far as is known, and the vertical."""

    @property
    def doubts(self) -> Array:
        """(N,) from 0 for well fixed to 1 for missing: roughly the IoU that is still to be won."""
        errors = (self.face_sigmas_m.mean(axis=1) / np.maximum(self.sizes_m, 1e-3)).sum(axis=1)
        return np.where(self.views > 0, errors / (errors + 0.5), 1.0)


class Mapper:
    """Tells twins apart across frames, and fits a box to each object's outlines.

    Args:
        listing: the result of `list_entities`.
        intrinsics: the result of `get_camera_intrinsics`.
        up: the vertical in the task frame, which is the direction of a `move_camera` up.
        noise_px: the detector's usual error at an edge.
    """

    def __init__(self, listing: Json, intrinsics: Json, up: Sequence[float], noise_px: float = 0.5) -> None:
        if not noise_px > 0:
            raise ScoutError(f"noise_px must be above 0, not {noise_px!r}.")
        self.ids: list[str] = [entity["id"] for entity in listing["entities"]]
        self.intrinsics, self.radius_m = intrinsics, listing["target_radius_m"]
        self.captures: list[Json] = []
        names = [entity["category"] for entity in listing["entities"]]
        self._codes = {name: code for code, name in enumerate(dict.fromkeys(names))}
        self._sightings = np.zeros(256, records.SIGHTING)
        self._tracks = np.zeros(256 + FIRST_TRACK, records.TRACK)
        self._categories = np.zeros(len(self._codes), records.CATEGORY)
        self._entities = np.zeros(len(names), records.ENTITY)
        self._entities["category"] = [self._codes[name] for name in names]
        self._state = state = np.zeros(1, records.STATE)
        state["width"], state["height"] = intrinsics["width"], intrinsics["height"]
        state["focal_px"], state["noise_px"] = intrinsics["fx"], noise_px
        state["radius_m"], state["axes"] = self.radius_m, level_axes(up)
        self._count = 0
        self._run(START)

    def add(self, capture: Json, detections: Sequence[Detection]) -> None:
        """Take in a frame. `capture` has the `frame` and `pose` that `capture_image` gave."""
        listed = [d for d in detections if d.category in self._codes and d.confidence > 0]
        if listed:
            first, end = self._count, self._count + len(listed)
            self._reserve(end)
            self._load(self._sightings[first:end], capture, listed)
            self._count = end
            self._run(ADD, len(listed))
        self.captures.append(capture)

    def estimates(self, refine: bool = False) -> Estimates:
        """The map so far. `refine` fits lopsided shapes such as chairs better, at several times the cost."""
        if refine:
            self._run(REFINE)
        entities, axes = self._entities, self._axes.copy()
        centres_m, sizes_m = entities["centre"] @ axes.T, 2 * entities["half_size"]
        return Estimates(entities["views"].copy(), centres_m, sizes_m, entities["face_sigma"].copy(), axes)

    def frames_of(self, entity: int) -> list[int]:
        """The positions in `captures` of the frames that showed an entity, by its position in `ids`."""
        sightings, track = self._sightings[: self._count], self._entities["track"][entity]
        return [] if track == records.NONE else sightings["frame"][sightings["track"] == track].tolist()

    @property
    def _axes(self) -> Array:
        return self._state["axes"][0]

    def _load(self, sightings: Array, capture: Json, detections: list[Detection]) -> None:
        pose = np.array([*capture["pose"]["camera_to_task_rotation"], capture["pose"]["xyz_m"]], float)
        try:
            shapes = [_middles(d.box) if d.outline is None else d.outline for d in detections]
            rows = [
                (self._codes[d.category], d.confidence, d.outline is not None, len(shape))
                for d, shape in zip(detections, shapes, strict=True)
            ]
            points = np.ascontiguousarray(np.concatenate(shapes), float)
            usable = points.shape[1:] == (2,) and all(map(len, shapes))
        except (TypeError, ValueError):
            usable = False
        if not (
            usable
            and load_sightings(sightings, len(self.captures), pose, self._axes, np.array(rows, float), points)
        ):
            raise ScoutError(
                f"A detection in {capture['frame']} cannot be used. A box is four finite numbers "
                "(left, top, right, bottom), and an outline is None or an (N, 2) array of them."
            )

    def _run(self, job: int, count: int = 0) -> None:
        memory = self._sightings, self._tracks, self._categories, self._entities, self._state
        update_map(job, count, *memory)

    def _reserve(self, count: int) -> None:
        """A sighting starts one track at most, so the two grow together."""
        if count > len(self._sightings):
            self._sightings = np.concatenate([self._sightings, np.zeros(count, records.SIGHTING)])
            self._tracks = np.concatenate([self._tracks, np.zeros(count, records.TRACK)])


def level_axes(up: Sequence[float]) -> Array:
    """Columns in the task frame: the start's level heading, its left, and the vertical."""
    length = math.hypot(*up)
    if not 0 < length < math.inf or abs(up[1]) > 0.05 * length:
        raise ScoutError(f"up must be the vertical in the task frame, whose y is 0, not {up!r}.")
    x, z = up[0] / math.hypot(up[0], up[2]), up[2] / math.hypot(up[0], up[2])
    return np.array([[z, 0, x], [0, 1, 0], [-x, 0, z]], float)


def _middles(box: Sequence[float]) -> Array:
    """Of a box's sides: the only points known to be near the object."""
    left, top, right, bottom = box
    u, v = (left + right) / 2, (top + bottom) / 2
    return np.array([(right, v), (u, bottom), (left, v), (u, top)], float)
