"""Image files from models and users, which may be anything."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.ExifTags
import PIL.Image
import PIL.ImageOps

from scout_gym.providers.messages import Picture
from scout_gym.world.arrays import Array, Image

MAX_BYTES, MAX_PIXELS, MIN_SIDE_PX = 50_000_000, 40_000_000, 16
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp")
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP")
_SENT_PX = 1536  # The longest side of a picture that is sent to a model.


class BadImage(Exception):
    """Its message completes a sentence that begins with the file's name."""


def read_image(path: Path) -> Image:
    """Raises BadImage with a whole sentence."""
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_BYTES + 1))
    except OSError as cause:
        raise BadImage(f"{path.name} cannot be read: {cause.strerror}.") from None
    except BadImage as cause:
        raise BadImage(f"{path.name} {cause}") from None


def size_of(path: Path) -> tuple[int, int]:
    """The upright width and height, from the header alone. Raises BadImage."""
    try:
        with PIL.Image.open(path, formats=_FORMATS) as picture:
            on_its_side = picture.getexif().get(PIL.ExifTags.Base.Orientation) in (5, 6, 7, 8)
            return (picture.height, picture.width) if on_its_side else picture.size
    except (OSError, ValueError, PIL.Image.DecompressionBombError):
        raise BadImage(f"{path.name} is missing or corrupt") from None


def decode(data: bytes) -> Image:
    """Upright RGB, with black behind whatever is transparent. The size is checked before any decoding."""
    if len(data) > MAX_BYTES:
        raise BadImage(f"is over the limit of {MAX_BYTES // 10**6} MB.")
    too_large = BadImage(f"is over the limit of {MAX_PIXELS // 10**6} million pixels.")
    try:
        with warnings.catch_warnings(action="ignore"):
            picture: PIL.Image.Image = PIL.Image.open(io.BytesIO(data), formats=_FORMATS)
            if picture.width * picture.height > MAX_PIXELS:
                raise too_large
            if min(picture.size) < MIN_SIDE_PX:
                raise BadImage(f"is only {picture.width} x {picture.height} px.")
            picture = PIL.ImageOps.exif_transpose(picture)
            if picture.mode.startswith(
                "I"
            ):  # Sixteen bits, as depth maps often have. Pillow would clip them.
                picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            if picture.has_transparency_data:
                black = PIL.Image.new("RGBA", picture.size, "black")
                picture = PIL.Image.alpha_composite(black, picture.convert("RGBA"))
            return np.array(picture.convert("RGB"))
    except BadImage:
        raise
    except PIL.Image.DecompressionBombError:
        raise too_large from None
    except Exception:  # Pillow's decoders raise many kinds.
        raise BadImage("is corrupt, or is not a PNG, JPEG, WebP, GIF or BMP image.") from None


def png(image: Array) -> bytes:
    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "PNG", compress_level=1)
    return file.getvalue()


def suffix_of(data: bytes) -> str:
    return ".jpg" if data[:2] == b"\xff\xd8" else ".webp" if data[8:12] == b"WEBP" else ".png"


def to_send(image: Image) -> Picture:
    return Picture.jpeg(image, 95, _SENT_PX)


def resized(image: Array, width: int, height: int) -> Array:
    if image.shape[:2] == (height, width):
        return image
    shrinks = width <= image.shape[1] and height <= image.shape[0]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def fitted(image: Array, side_px: int) -> Array:
    """Scaled until its longer side is `side_px`."""
    height, width = image.shape[:2]
    scale = side_px / max(height, width)
    return resized(image, max(round(width * scale), 1), max(round(height * scale), 1))
