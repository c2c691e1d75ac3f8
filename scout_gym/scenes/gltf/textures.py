"""A file's textures, each decoded once."""

import io
import re
import struct
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image

from scout_gym.errors import install_extra
from scout_gym.scenes.gltf import schema
from scout_gym.scenes.gltf.document import Document
from scout_gym.world.arrays import Array
from scout_gym.world.glb import WRAPS
from scout_gym.world.limits import MAX_FRAME_PX
from scout_gym.world.mesh import Texture, Wrap

MAX_IMAGE_PIXELS = 2**27
MAX_TEXELS = 2**29
_KTX = b"\xabKTX 20\xbb"
_KTX_KEYS_AT = 56  # Where its header gives the place of its keys and values.
_BASIS_MAGIC = (_KTX, b"sB")
# Pillow knows formats whose decoders start other programs, so name the ones that scenes use.
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "BMP", "GIF", "DDS", "TIFF", "TGA")


class Textures:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._textures: dict[tuple[int, tuple[Wrap, Wrap]], Texture | None] = {}
        self._counted: set[int] = set()
        self._texels = 0

    def check(self, indices: Iterable[int]) -> None:
        """Refuse textures that are past a limit, without decoding them."""
        for source in set(map(self._source, indices)):
            if source is not None:
                self._open(source, *self._content(source))

    def get(self, index: int) -> Texture | None:
        """`textures[index]`, or None, with a warning, where it cannot be decoded here."""
        document, gltf = self._document, self._document.gltf
        texture = document.item(gltf.textures, index, "textures")
        sampler = schema.Sampler()
        if texture.sampler is not None:
            sampler = document.item(gltf.samplers, texture.sampler, "samplers")
        wrap = WRAPS.get(sampler.wrapS, "repeat"), WRAPS.get(sampler.wrapT, "repeat")
        source = self._source(index)
        if source is None:
            document.folder.log.warn(f"{document.path.name} has a texture with no image; it is left out.")
            return None
        if (source, wrap) not in self._textures:
            pixels = self._pixels(source)
            self._textures[source, wrap] = None if pixels is None else Texture(pixels, wrap)
        return self._textures[source, wrap]

    def _source(self, index: int) -> int | None:
        texture = self._document.item(self._document.gltf.textures, index, "textures")
        sources = [texture.source, *(extension.source for _, extension in texture.extensions)]
        return next((source for source in sources if source is not None), None)

    def _pixels(self, index: int) -> Array | None:
        content, field = self._content(index)
        if (opened := self._open(index, content, field)) is None:
            return None
        with self._naming(field):
            image = _decoded(opened) if isinstance(opened, Image.Image) else self._transcoded(opened, content)
        image.thumbnail((MAX_FRAME_PX, MAX_FRAME_PX), Image.Resampling.BOX)
        return np.asarray(image)

    def _content(self, index: int) -> tuple[bytes, str]:
        """An image's bytes, and its name in errors."""
        document, field = self._document, f"images[{index}]"
        entry = document.item(document.gltf.images, index, "images")
        if entry.bufferView is not None:
            content = bytes(document.view(entry.bufferView))
        elif entry.uri is not None:
            content = document.read_uri(entry.uri, f"{field}.uri")
            field += "" if entry.uri.startswith("data:") else f" ({entry.uri})"
        else:
            raise document.error(f"{field} has no data")
        return content, field

    def _open(self, index: int, content: bytes, field: str) -> Any:
        """An image of which only the header has been read; None if it has no decoder here."""
        with self._naming(field):
            image = self._open_basis(content) if content.startswith(_BASIS_MAGIC) else _open_image(content)
            if image and image.width * image.height > MAX_IMAGE_PIXELS:
                raise Image.DecompressionBombError
        if image and index not in self._counted:
            self._counted.add(index)
            shrunk = min(1.0, MAX_FRAME_PX / max(image.width, image.height, 1))
            self._texels += round(image.width * shrunk) * round(image.height * shrunk)
            if self._texels > MAX_TEXELS:
                raise self._document.error(
                    f"its textures are past the limit of {MAX_TEXELS:,} pixels", "Shrink them."
                )
        return image

    @contextmanager
    def _naming(self, field: str) -> Iterator[None]:
        error = self._document.error
        try:
            with warnings.catch_warnings(action="ignore"):  # Pillow's, of large images and odd metadata.
                yield
        except (Image.DecompressionBombError, MemoryError):
            raise error(f"{field} is past the limit of {MAX_IMAGE_PIXELS:,} pixels", "Shrink it.") from None
        except Exception as cause:  # Decoders raise nearly every type of exception on damaged data.
            raise error(f"{field} is damaged, or is not a PNG, JPEG or WebP image") from cause

    def _open_basis(self, content: bytes) -> Any:
        try:
            import opengl_basisu
        except ImportError:
            self._document.folder.log.warn(
                "KTX2/Basis textures are drawn as plain colours, since their decoder is not installed. "
                f"Run {install_extra('basis')}."
            )
            return None
        return opengl_basisu.open(content)

    def _transcoded(self, texture: Any, content: bytes) -> Image.Image:
        from opengl_basisu import Target

        pixels = texture.transcode(Target.RGBA8).data
        if self._document.folder.log.reading > 1:
            across, down = _ktx_orientation(content)
            pixels = pixels[:: -1 if texture.y_flipped or down == "u" else 1, :: -1 if across == "l" else 1]
        return Image.fromarray(pixels)


def _ktx_orientation(content: bytes) -> tuple[str, str]:
    """Whether a KTX2 file's columns run right or left, and its rows down or up. The decoder does not say."""
    start, length = struct.unpack_from("<II", content, _KTX_KEYS_AT) if content.startswith(_KTX) else (0, 0)
    stated = re.search(rb"KTXorientation\0([rl])([du])", content[start : start + length])
    return (stated[1].decode(), stated[2].decode()) if stated else ("r", "d")


def _open_image(content: bytes) -> Image.Image:
    Image.init()
    return Image.open(io.BytesIO(content), formats=[name for name in _FORMATS if name in Image.OPEN])


def _decoded(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white.
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGB")
    return image.convert("RGBA" if image.has_transparency_data else "RGB")
