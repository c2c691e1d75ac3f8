"""What the three networks together make of one photo, and the same as a detector for the mapper."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import softmax

from scout_gym.mapping.detection import Detection
from scout_gym.mapping.zero_shot.loading import DEFAULT_NETWORKS, NetworkNames
from scout_gym.mapping.zero_shot.networks import load_labeller, load_proposer, load_segmenter
from scout_gym.world.arrays import Array, Image

# Chosen by hand on `val` and `hard-val` homes.
SEARCH_PATCHES = 16  # Along each side of a photo.
_EVERY_PATCH = np.ones((SEARCH_PATCHES,) * 2, bool)
_LEAST_SCORE, _MOST_OVERLAP, _MOST_BOXES = 0.015, 0.5, 50  # For non-maximum suppression.
_DETECTED_SCORE, _MOST_DETECTED = 0.05, 8  # Of the boxes that a detector goes on to label and outline.
_BUILDING = ("door", "window", "wall", "floor")  # Never listed, and always in view.


def plain_name(category: str) -> str:
    """`Wall_cabinet_01` is a wall cabinet."""
    return " ".join(re.findall(r"[^\W\d_]+", category)).lower() or "thing"


def box_overlaps(boxes: Array, box: Array) -> Array:
    """The IoU of (..., 2 D) boxes with another, in D dimensions. Each is its low corner, then its high."""
    (lows, highs), (low, high) = np.split(boxes, 2, axis=-1), np.split(box, 2, axis=-1)
    shared = (np.minimum(highs, high) - np.maximum(lows, low)).clip(0).prod(axis=-1)
    return shared / ((highs - lows).prod(axis=-1) + (high - low).prod(axis=-1) - shared + 1e-12)


class Perception:
    """Scores and logits have a column for each of `names`, and then for other things that a box may hold."""

    def __init__(self, names: Sequence[str], networks: NetworkNames, rivals: Sequence[str] = ()) -> None:
        self.names = list(names)
        self._queries = list(dict.fromkeys([*names, *_BUILDING, *rivals]))
        self._propose, self.outline = load_proposer(networks.detector), load_segmenter(networks.segmenter)
        self._label = load_labeller(networks.labeller)

    def search(self, image: Image, patches: Array = _EVERY_PATCH) -> tuple[Array, Array]:
        """The boxes that may hold something listed, best first, and the detector's scores for them."""
        boxes, scores = self._propose(image, patches, self._queries)
        boxes = boxes.clip(0, image.shape[1::-1] * 2)
        rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
        best = scores[:, : len(self.names)].max(axis=1) * (rectangles[:, 2:] > 1).all(axis=1)
        kept = list(cv2.dnn.NMSBoxes(rectangles.tolist(), best.tolist(), _LEAST_SCORE, _MOST_OVERLAP))
        return boxes[kept[:_MOST_BOXES]], scores[kept[:_MOST_BOXES]]

    def label(self, image: Image, box: Array) -> Array:
        """The labeller's logits for what a box holds."""
        return self._label(image, box, self._queries)


class ZeroShotDetector:
    """Proposes boxes, labels each by a closer look, and outlines those that hold something listed."""

    privileged = False
    noise_px = 3.0
    """The usual error at an outline's edge, in a frame of 512 px."""

    def __init__(self, categories: Iterable[str], networks: NetworkNames = DEFAULT_NETWORKS) -> None:
        self._categories = {plain_name(category): category for category in categories}
        self._networks = networks
        Perception(list(self._categories), networks)  # A network that cannot be loaded is named at once.

    def __call__(self, frame: str, image: Image) -> list[Detection]:
        # The networks are not kept, so that an env with this detector can be pickled.
        perception, detections = Perception(list(self._categories), self._networks), []
        count, (boxes, scores) = len(perception.names), perception.search(image)
        for box, score in zip(boxes[:_MOST_DETECTED], scores, strict=False):
            if score[:count].max() < _DETECTED_SCORE:
                break
            chances = softmax(perception.label(image, box) + np.log(score + 1e-9))
            if (best := chances.argmax()) < count and (mask := perception.outline(image, box)).any():
                outline = cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8))).reshape(-1, 2) + 0.5
                category = self._categories[perception.names[best]]
                detections.append(Detection(category, box.tolist(), outline, float(chances[best])))
        return detections


@dataclass(frozen=True)
class ZeroShotFactory:
    """The explorer env's `detector="zero-shot"`."""

    detector: str = DEFAULT_NETWORKS.detector
    segmenter: str = DEFAULT_NETWORKS.segmenter
    labeller: str = DEFAULT_NETWORKS.labeller

    def __call__(self, categories: Iterable[str], seed: int) -> ZeroShotDetector:
        return ZeroShotDetector(categories, NetworkNames(self.detector, self.segmenter, self.labeller))
