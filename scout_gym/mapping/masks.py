"""The privileged detector, which reads the renderer's instance masks."""

import numpy as np

from scout_gym.mapping.detection import DIRECTIONS, OUTLINE_POINTS, Detection
from scout_gym.mapping.kernels.outlines import trace_outlines
from scout_gym.task.access import Truth
from scout_gym.world.arrays import Array, Image
from scout_gym.world.scene import Scene

LEAST_PIXELS = 3  # Fewer have no outline to speak of.
_QUARTER = OUTLINE_POINTS // 4


def detectable(scene: Scene) -> Array:
    """Whether each instance is an object of a listed category."""
    listed = {target.category for target in scene.targets}
    return np.array([one.role != "structure" and one.category in listed for one in scene.instances])


class MaskDetector:
    """Gives the category and visible outline of each object of a listed category, and nothing else.

    Detections come in the order of their first pixels, so the order says nothing of which twin is which.
    """

    privileged = True

    def __init__(self, truth: Truth, least_pixels: int = LEAST_PIXELS) -> None:
        self._truth, self._least_pixels = truth, least_pixels
        instances = truth.scene.instances
        self._categories = [instance.category for instance in instances]
        self._wanted = detectable(truth.scene)
        self._places = np.empty(len(instances), np.int64)
        self._found = np.empty((len(instances), 2), np.int64)
        self._points = np.empty((len(instances), OUTLINE_POINTS, 2))

    def __call__(self, frame: str, image: Image) -> list[Detection]:
        ids = np.ascontiguousarray(self._truth.labels(frame).ids)
        count = trace_outlines(ids, self._wanted, DIRECTIONS, self._places, self._found, self._points)
        outlines = self._points[:count].copy()
        sides = zip(self._found[:count].tolist(), outlines[:, ::_QUARTER].tolist(), outlines, strict=True)
        return [
            Detection(self._categories[instance], (left[0], top[1], right[0], bottom[1]), outline)
            for (instance, pixels), (right, bottom, left, top), outline in sides
            if pixels >= self._least_pixels
        ]
