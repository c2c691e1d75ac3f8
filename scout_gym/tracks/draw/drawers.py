"""Stand-ins for an image model, which check the parsers from both ends and need no key."""

import io
import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple

import cv2
import numpy as np
import PIL.Image

from scout_gym.agents.registry import is_privileged, users_class
from scout_gym.errors import ScoutError
from scout_gym.tracks.draw.images import png, resized
from scout_gym.tracks.draw.parsing.pictures import RGB
from scout_gym.tracks.draw.protocols import Protocol
from scout_gym.tracks.draw.question import Media, Question, canonical, count_in
from scout_gym.world.arrays import Array, Image

_MOST_STARS = 100
_SIZES = ((1024, 1024), (1536, 1024), (1024, 1536), (768, 576), (384, 384))


class Drawer(NamedTuple):
    draw: Callable[[Question, Protocol, Media], bytes]
    privileged: bool


class Commission(NamedTuple):
    """What a user's drawer is given. `image` is the one to edit, and the first of `images`."""

    image: Image
    prompt: str
    images: Sequence[Image]


def drawer_class(name: str) -> type[Any]:
    found = users_class(name, "drawer", DRAWERS, "paint", "request")
    if is_privileged(found):
        raise ScoutError(f"A drawer of your own is never handed the truth, so {name} cannot be privileged.")
    return found


def painted_by(drawer: Any, prompt: str, images: Sequence[Image]) -> bytes | None:
    """A PNG of what a user's drawer makes."""
    drawing = drawer.paint(Commission(images[0], prompt, images))
    if drawing is not None and np.asarray(drawing).dtype != np.uint8:
        raise TypeError(f"paint must return a uint8 array, a PIL image or None, not {drawing!r:.60}")
    return None if drawing is None else png(np.asarray(drawing))


def true_drawing(question: Question, protocol: Protocol, media: Media) -> Image:
    """For a protocol of the pool. Where the simulator's masks and depths are known, it draws from them."""
    answer = question.answer
    if protocol.name == "mask":
        answer = media.target
    elif protocol.name == "count":
        answer = min(count_in(dict(question.choices).get(str(answer)) or str(answer)) or 0, _MOST_STARS)
    elif protocol.name == "point" and media.target is not None:
        depths = cv2.distanceTransform(np.pad(media.target, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        answer = ((np.argwhere(depths == depths.max())[0] + 0.5) / depths.shape)[::-1]
    elif protocol.name == "point":
        answer = np.reshape(answer, (-1, 2)).mean(axis=0)
    return depicted(answer, question, protocol, media)


def guessed_drawing(question: Question, protocol: Protocol, media: Media) -> Image:
    """An answer taken at random, drawn as the protocol asks."""
    answer: Any
    rng = Random(f"guess {question.id}")
    point = [rng.random(), rng.random()]
    if protocol.name == "mask":
        answer = (
            resized(np.random.default_rng(rng.getrandbits(32)).random((4, 4)), *media.sources[0].shape[1::-1])
            > 0.5
        )
    elif protocol.name in ("point", "path"):
        answer = [question.start, point] if question.start else point
    elif protocol.name == "count":
        answer = rng.randint(1, 6)
    else:
        answer = rng.choice([choice.label for choice in question.choices] or list(protocol.zones(question)))
    return depicted(answer, question, protocol, Media(media.sources, media.options))


def depicted(answer: Any, question: Question, protocol: Protocol, media: Media) -> Image:
    image, name, choices = media.sources[0].copy(), protocol.name, question.choices
    size, unit = np.array(image.shape[1::-1]), max(image.shape) / 512
    labels = [choice.label for choice in choices]

    def pixels(points: Any) -> Array:
        return np.rint(np.asarray(points) * size - 0.5).astype(np.int32)

    if zones := protocol.zones(question):
        for zone in (z for key, z in zones.items() if canonical(key, choices) == canonical(answer, choices)):
            box = np.reshape(zone.box, (2, 2))
            if name != "direction":
                box = box.mean(axis=0) + np.array([[-0.3], [0.3]]) * (np.ptp(box, axis=0) * size).min() / size
            cv2.rectangle(image, *pixels(box).tolist(), RGB["blue" if name == "direction" else "magenta"], -1)
    elif name == "count":
        middles = [(np.argwhere(r).min(axis=0) + np.argwhere(r).max(axis=0))[::-1] / 2 for r in media.regions]
        for middle in middles or [
            pixels(((n % 10 + 0.5) / 10, (n // 10 + 0.5) / 10)) for n in range(int(answer))
        ]:
            cv2.fillPoly(image, [_star(middle, 13 * unit)], RGB["green"], cv2.LINE_AA)
    elif name in ("point", "pick"):
        point = question.places[labels.index(answer)] if name == "pick" else answer
        cv2.circle(image, pixels(point).tolist(), round(6 * unit) or 1, RGB["cyan"], -1, cv2.LINE_AA)
    elif name == "path":
        cv2.polylines(image, [pixels(answer)], False, RGB["red"], round(4 * unit) or 1, cv2.LINE_AA)
    elif name == "binary" and canonical(answer, choices) == canonical(True, choices):
        quarters: Any = np.s_[: size[1] // 4, : size[0] // 4], np.s_[-size[1] // 4 :, -size[0] // 4 :]
        for region, colour in zip(media.regions or quarters, (RGB["green"], RGB["blue"]), strict=True):
            image[region] = colour
    elif name == "binary":
        return _as_rgb(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    elif name == "depth" and media.depth_m is not None:
        nearness = np.where(media.depth_m > 0, 1 / np.maximum(media.depth_m, 0.01), 0)
        return _as_rgb(nearness / nearness.max() * 255)
    elif name == "depth":
        offsets = np.indices(image.shape[:2]).T - pixels(question.places[labels.index(answer)])[::-1]
        return _as_rgb(255 * np.exp(-np.linalg.norm(offsets, axis=2).T / size.max() * 3))
    elif name == "mask":
        return _as_rgb(answer * 255)
    elif name == "state":
        return media.options[labels.index(answer)]
    return image


def distorted(image: Image, rng: Random) -> bytes:
    """As a generator might return it: in other colours, at another size and aspect, and as a JPEG."""
    hue = cv2.Rodrigues(np.full(3, math.radians(rng.uniform(-10, 10)) / math.sqrt(3)))[0]
    saturation = rng.uniform(0.75, 1.15)
    mix = (
        np.diag([rng.uniform(0.85, 1.15) for _ in range(3)])
        @ hue
        @ (saturation * np.eye(3) + (1 - saturation) / 3)
    )
    image = cv2.transform(image, np.hstack([mix, [[rng.uniform(-12, 12)] for _ in range(3)]]))
    image = cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** rng.uniform(0.85, 1.2)).astype(np.uint8))
    size = np.array(rng.choice(_SIZES))
    inner = (
        size
        if rng.random() < 2 / 3
        else np.rint(np.array(image.shape[1::-1]) * (size / image.shape[1::-1]).min()).astype(int)
    )
    (left, top), bar = (size - inner) // 2, (rng.choice((0, 255)),) * 3
    image = cv2.copyMakeBorder(resized(image, *inner), top, top, left, left, cv2.BORDER_CONSTANT, value=bar)
    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "JPEG", quality=rng.randint(50, 85))
    return file.getvalue()


def _star(middle: Sequence[float] | Array, radius_px: float) -> Array:
    angles = np.arange(10) * math.pi / 5
    reach = radius_px * np.where(np.arange(10) % 2, 0.45, 1.0)
    return np.rint(middle + np.stack([np.sin(angles), -np.cos(angles)], axis=1) * reach[:, None]).astype(
        np.int32
    )


def _as_rgb(levels: Array) -> Image:
    return cv2.cvtColor(levels.astype(np.uint8), cv2.COLOR_GRAY2RGB)


DRAWERS = {
    "reference": Drawer(lambda *asked: png(true_drawing(*asked)), True),
    "distorted": Drawer(lambda q, *rest: distorted(true_drawing(q, *rest), Random(q.id)), True),
    "unchanged": Drawer(lambda question, protocol, media: png(media.sources[0]), False),
    "guess": Drawer(lambda *asked: png(guessed_drawing(*asked)), False),
}
