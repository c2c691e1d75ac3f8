"""A file's textures, each decoded once."""

import io
import warnings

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
_BASIS_MAGIC = (b"\xabKTX 20\xbb", b"sB")
# Pillow knows formats whose decoders start other programs, so name the ones that scenes use.
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "BMP", "GIF", "DDS", "TIFF", "TGA")


class Textures:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._textures: dict[tuple[int, tuple[Wrap, Wrap]], Texture | None] = {}
        self._texels = 0

    def get(self, index: int) -> Texture | None:
        """`textures[index]`, or None, with a warning, where it cannot be decoded here."""
        document, gltf = self._document, self._document.gltf
        texture = document.item(gltf.textures, index, "textures")
        sampler = schema.Sampler()
        if texture.sampler is not None:
            sampler = document.item(gltf.samplers, texture.sampler, "samplers")
        wrap = WRAPS.get(sampler.wrapS, "repeat"), WRAPS.get(sampler.wrapT, "repeat")
        sources = [texture.source, *(extension.source for _, extension in texture.extensions)]
        source = next((source for source in sources if source is not None), None)
        if source is None:
            document.folder.reading.warn(f"{document.path.name} has a texture with no image; it is left out.")
            return None
        if (source, wrap) not in self._textures:
            pixels = self._pixels(source)
            self._textures[source, wrap] = None if pixels is None else Texture(pixels, wrap)
        return self._textures[source, wrap]

    def _pixels(self, index: int) -> Array | None:
        document, field = self._document, f"images[{index}]"
        entry = document.item(document.gltf.images, index, "images")
        if entry.bufferView is not None:
            content = bytes(document.view(entry.bufferView))
        elif entry.uri is not None:
            content = document.read_uri(entry.uri, f"{field}.uri")
            field += "" if entry.uri.startswith("data:") else f" ({entry.uri})"
        else:
            raise document.error(f"{field} has no data")
        try:
            image = self._transcode(content) if content.startswith(_BASIS_MAGIC) else _decode(content)
        except (Image.DecompressionBombError, MemoryError):
            raise document.error(
                f"{field} is past the limit of {MAX_IMAGE_PIXELS:,} pixels",
                "Shrink it.",
            ) from None
        except Exception as cause:  # Decoders raise nearly every type of exception on damaged data.
            raise document.error(f"{field} is damaged, or is not a PNG, JPEG or WebP image") from cause
        if image is None:
            return None
        image.thumbnail((MAX_FRAME_PX, MAX_FRAME_PX), Image.Resampling.BOX)
        self._texels += image.width * image.height
        if self._texels > MAX_TEXELS:
            raise document.error(f"its textures are past the limit of {MAX_TEXELS:,} pixels", "Shrink them.")
        return np.asarray(image)

    def _transcode(self, content: bytes) -> Image.Image | None:
        try:
            import opengl_basisu
        except ImportError:
            self._document.folder.reading.warn(
                "KTX2/Basis textures are drawn as plain colours, since their decoder is not installed. "
                f"Run {install_extra('basis')}."
            )
            return None
        texture = opengl_basisu.open(content)
        _check_size(texture.width, texture.height)
        return Image.fromarray(texture.transcode(opengl_basisu.Target.RGBA8).data)


def _decode(content: bytes) -> Image.Image:
    Image.init()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow warns of large images and odd metadata; we have limits.
        image = Image.open(io.BytesIO(content), formats=[name for name in _FORMATS if name in Image.OPEN])
        _check_size(*image.size)
        if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white.
            return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGB")
        return image.convert("RGBA" if image.has_transparency_data else "RGB")


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_IMAGE_PIXELS:
        raise Image.DecompressionBombError
