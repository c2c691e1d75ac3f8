"""Drawing tools. A picture is (H, W, 3) floats from 0 to 1; a mask is (H, W)."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

from scout_gym.world.arrays import Array
from scripts.library.colours import rgb

Box = tuple[float, float, float, float]

_OVERSAMPLING = 3


def grid(height: int, width: int) -> tuple[Array, Array]:
    """u and v, from 0 to 1, at the centre of each pixel."""
    u, v = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    return u, v


def noise(rng: np.random.Generator, shape: tuple[int, ...], blur_px: float | tuple[float, float]) -> Array:
    """Tileable noise of mean 0 and deviation 1."""
    field = gaussian_filter(rng.standard_normal(shape), blur_px, mode="wrap")
    return (field - field.mean()) / field.std()


def clouds(rng: np.random.Generator, shape: tuple[int, ...], blur_px: float) -> Array:
    """Tileable noise with detail at four scales."""
    return sum((noise(rng, shape, blur_px / 2.5**k) * 0.8 * 0.5**k for k in range(4)), np.zeros(shape))


def mix(under: Array, over: Array, mask: Array) -> Array:
    """`over` where the mask is 1, `under` where it is 0."""
    weight = np.clip(mask, 0, 1)[..., None]
    return under * (1 - weight) + over * weight


def wood(colour: str, seed: int = 0) -> Array:
    """A board whose grain runs along u."""
    rng, shape = np.random.default_rng(seed), (128, 128)
    grain = 0.035 * noise(rng, shape, (0.6, 18)) + 0.03 * noise(rng, shape, (3, 30))
    return rgb(colour) * (1 + grain[..., None])


class Canvas:
    """Smooth-edged shapes and text. Coordinates run from 0 to 1, from the top left."""

    def __init__(self, height: int, width: int, colour: str) -> None:
        self._image = Image.new("RGB", (width * _OVERSAMPLING, height * _OVERSAMPLING), colour)
        self._draw = ImageDraw.Draw(self._image)

    def rectangle(self, box: Box, colour: str) -> None:
        self._draw.rectangle(self._pixels(box), colour)

    def ellipse(self, box: Box, colour: str) -> None:
        self._draw.ellipse(self._pixels(box), colour)

    def disc(self, u: float, v: float, radius: float, colour: str) -> None:
        """A circle whose radius is a share of the width."""
        tall = radius * self._image.width / self._image.height
        self.ellipse((u - radius, v - tall, u + radius, v + tall), colour)

    def sector(self, box: Box, start_deg: float, end_deg: float, colour: str) -> None:
        self._draw.pieslice(self._pixels(box), start_deg, end_deg, colour)

    def polygon(self, points: Array, colour: str) -> None:
        self._draw.polygon(self._pixels(points), colour)

    def line(self, points: Array | Box, width: float, colour: str) -> None:
        self._draw.line(self._pixels(points), colour, round(width * self._image.width), joint="curve")

    def text(self, u: float, v: float, words: str, height: float, colour: str) -> None:
        """Centred on (u, v)."""
        font = ImageFont.load_default(height * self._image.height)
        x, y = self._pixels(np.array([u, v]))
        self._draw.text((x, y), words, colour, font, "mm", align="center", stroke_width=1)

    def picture(self) -> Array:
        return np.asarray(self._image.reduce(_OVERSAMPLING)) / 255

    def _pixels(self, points: Array | Box) -> list[float]:
        return (np.reshape(points, (-1, 2)) * self._image.size).ravel().tolist()
