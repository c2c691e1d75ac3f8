"""The mask detector, made as fallible as one likes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scout_gym.mapping.detection import EXACT_NOISE_PX, Detection
from scout_gym.mapping.masks import MaskDetector
from scout_gym.task.access import Truth
from scout_gym.task.conditions import checked_amount
from scout_gym.world.arrays import Array, Image


@dataclass(frozen=True)
class NoisyMasks:
    """A detector factory. It is privileged, since its detectors read the renderer's instance masks.

    Attributes:
        edge_px: the standard deviation of each side of a detection's box; the outline stretches with it.
        miss_rate: the chance that a visible object is not reported.
        confusion_rate: the chance that a detection gets a category drawn from the list.
    """

    edge_px: float = 0.0
    miss_rate: float = 0.0
    confusion_rate: float = 0.0
    privileged = True

    def __post_init__(self) -> None:
        checked_amount("edge_px", self.edge_px, 100)
        checked_amount("miss_rate", self.miss_rate, 1)
        checked_amount("confusion_rate", self.confusion_rate, 1)

    def __call__(self, categories: Sequence[str], seed: int, truth: Truth) -> "MaskDetector | _Disturbed":
        exact = MaskDetector(truth)
        return exact if self == NoisyMasks() else _Disturbed(exact, self, categories, seed)


class _Disturbed:
    privileged = True

    def __init__(self, exact: MaskDetector, noise: NoisyMasks, categories: Sequence[str], seed: int) -> None:
        self._exact, self._noise, self._categories = exact, noise, categories
        self._rng = np.random.default_rng(seed)
        self.noise_px = float(np.hypot(EXACT_NOISE_PX, noise.edge_px))

    def __call__(self, frame: str, image: Image) -> list[Detection]:
        noise, rng, corner = self._noise, self._rng, np.array(image.shape[1::-1])
        detections = []
        for category, box, outline, _ in self._exact(frame, image):
            if outline is None or rng.random() < noise.miss_rate:
                continue
            if rng.random() < noise.confusion_rate:
                category = self._categories[int(rng.integers(len(self._categories)))]
            old: Array = np.reshape(box, (2, 2))
            # A side at the frame's edge stays there: that is how the mapper knows that the object goes on.
            shifts = rng.normal(0, noise.edge_px, (2, 2)) * ((old > 0) & (old < corner))
            new = np.sort(old + shifts, axis=0).clip(0, corner)
            stretched = new[0] + (outline - old[0]) * (new[1] - new[0]) / (old[1] - old[0])
            detections.append(Detection(category, tuple(new.ravel().tolist()), stretched))
        return detections
