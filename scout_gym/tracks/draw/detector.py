"""A detector that points by drawing: an image model paints each kind of thing in a colour of its own."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from scout_gym.mapping.detection import Detection
from scout_gym.task.access import Truth
from scout_gym.tracks.draw.images import fitted
from scout_gym.tracks.draw.parsing.alignment import align, match_colours
from scout_gym.tracks.draw.parsing.operators import WORKING_PX
from scout_gym.tracks.draw.parsing.pictures import RGB, Colour, new_colour
from scout_gym.tracks.draw.parsing.shapes import blobs
from scout_gym.world.arrays import Image

_LEAST_PURITY = 100  # With six colours about, a faint one is a blend of two others.
_LEAST_PX = 16  # A smaller blob is taken for noise.
_PIXEL_CORNERS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])


class PaintRequest(NamedTuple):
    """One image to be made. `name` is unique in an episode."""

    name: str
    frame: str
    image: Image
    colours: Mapping[Colour, str]

    @property
    def prompt(self) -> str:
        paints = "; ".join(
            f"every {category.replace('_', ' ')} {colour} (#{bytes(RGB[colour]).hex().upper()})"
            for colour, category in self.colours.items()
        )
        return (
            f"Edit this image. Paint over whatever can be seen of these things, in flat, pure colour: "
            f"{paints}. Where two of one kind touch, leave a thin gap between them. Some kinds may not be in "
            "the image. Change nothing else."
        )


class DrawingDetector:
    """A `Detector` that has an image model paint over the `categories`, six of them in each image.

    `paint` gets an object with `image` and `prompt`. It returns the edited RGB image, at any size, or None.
    """

    noise_px = (
        1.5  # The error of an edge that the mapper is told to expect. No measurement of it is on record.
    )

    def __init__(self, categories: Iterable[str], paint: Callable[[PaintRequest], Image | None]) -> None:
        names, self._paint = list(dict.fromkeys(categories)), paint
        self._batches = [dict(zip(RGB, names[n:], strict=False)) for n in range(0, len(names), len(RGB))]

    def __call__(self, frame: str, image: Image) -> list[Detection]:
        source, found = fitted(image, WORKING_PX), []
        scale = max(image.shape) / WORKING_PX
        for number, colours in enumerate(self._batches):
            if (drawing := self._paint(PaintRequest(f"{frame}-{number}", frame, image, colours))) is None:
                continue
            aligned = align(drawing, source)
            under = match_colours(source, aligned)
            for colour, category in colours.items():
                if not (painted := new_colour(aligned, under, colour=colour, least=_LEAST_PURITY)).any():
                    continue
                parts = blobs(painted, least_px=_LEAST_PX)
                for id, (left, top, width, height) in zip(parts.ids, parts.boxes, strict=True):
                    own = (parts.labels[top : top + height, left : left + width] == id).astype(np.uint8)
                    hull = cv2.convexHull(cv2.findNonZero(own)).reshape(-1, 1, 2)
                    corners = (hull + _PIXEL_CORNERS).reshape(-1, 2) + np.array([left, top])
                    box = np.array([left, top, left + width, top + height]) * scale
                    found.append(Detection(category, box.tolist(), corners * scale))
        return found


def true_painting(request: PaintRequest, truth: Truth) -> Image:
    """What a perfect model would return. It is privileged."""
    ids, image = truth.labels(request.frame).ids, request.image.copy()
    colours = {category: RGB[colour] for colour, category in request.colours.items()}
    instances = truth.scene.instances
    kinds = [i.category if i.role != "structure" and i.category in colours else None for i in instances]
    codes = np.array(
        [0 if kind is None else 1 + list(colours).index(kind) for kind in kinds] + [0], np.uint8
    )[ids]
    gaps = np.zeros(ids.shape, bool)
    for code in np.unique(codes[codes > 0]):
        own, near = codes == code, np.ones((3, 3), np.uint8)
        highest = cv2.dilate(np.where(own, ids, -1).astype(np.int16), near)
        lowest = cv2.erode(np.where(own, ids, len(instances)).astype(np.int16), near)
        gaps |= own & (highest != lowest)
    painted = (codes > 0) & ~gaps
    image[painted] = np.array(list(colours.values()))[codes[painted] - 1]
    return image
