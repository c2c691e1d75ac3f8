"""glTF's physically based materials and their textures, reduced to what the renderer draws."""

import io
import warnings
from typing import NamedTuple

import numpy as np
from PIL import Image

from scout_gym.errors import install_extra
from scout_gym.scenes.gltf import schema
from scout_gym.scenes.gltf.colour import to_display
from scout_gym.scenes.gltf.document import Document
from scout_gym.scenes.gltf.extras import MaterialExtras, read_extras
from scout_gym.world.arrays import Array
from scout_gym.world.glb import WRAPS
from scout_gym.world.limits import MAX_FRAME_PX
from scout_gym.world.mesh import AlphaMode, Material, Texture, Wrap

ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
# There are no reflections to show clear glass by, so it keeps some of its colour.
_CLEAR_GLASS_OPACITY = 0.25
_BLACK = 0.02  # A linear colour this dark is taken for black. Set by eye, like the next.
_SELF_LIT = 0.5  # Emission this bright is drawn unlit.
MAX_IMAGE_PIXELS = 2**27
MAX_TEXELS = 2**29
_BASIS_MAGIC = (b"\xabKTX 20\xbb", b"sB")
# Pillow knows formats whose decoders start other programs, so name the ones that scenes use.
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "BMP", "GIF", "DDS", "TIFF", "TGA")


class ConvertedMaterial(NamedTuple):
    """A material, and the use of its texture, which says what a mesh's UVs must be."""

    material: Material
    use: schema.TextureUse | None = None


class Materials:
    """A file's materials, each converted once. Without `textured`, no image is opened."""

    def __init__(self, document: Document, textured: bool) -> None:
        self._document = document
        self._textures = Textures(document) if textured else None
        self._converted: dict[int | None, ConvertedMaterial] = {None: ConvertedMaterial(Material())}

    def get(self, index: int | None) -> ConvertedMaterial:
        if index is not None and index not in self._converted:
            self._converted[index] = self._convert(index)
        return self._converted[index]

    def _convert(self, index: int) -> ConvertedMaterial:
        source = self._document.item(self._document.gltf.materials, index, "materials")
        ours = read_extras(self._document, MaterialExtras, source.extras, f"materials[{index}]")
        extensions = source.extensions
        factor, use = (
            source.pbrMetallicRoughness.baseColorFactor,
            source.pbrMetallicRoughness.baseColorTexture,
        )
        if diffuse := extensions.KHR_materials_pbrSpecularGlossiness:
            factor, use = diffuse.diffuseFactor, diffuse.diffuseTexture
        linear, opacity = np.array(factor[:3], float), float(np.clip(factor[3], 0, 1))

        unlit = extensions.KHR_materials_unlit is not None
        glow = np.multiply(source.emissiveFactor, extensions.KHR_materials_emissive_strength.emissiveStrength)
        if not unlit and glow.max() > 0:
            glow_use = source.emissiveTexture
            if glow_use is None:
                linear, unlit = linear + glow, bool(glow.max() >= _SELF_LIT)
            elif linear.max() <= _BLACK or (use and use.index == glow_use.index and glow.max() >= _SELF_LIT):
                # Baked scenes and screens: the picture is all emission. Other maps only mark small lights.
                linear, use, unlit = glow, glow_use, True
            linear = linear / max(1.0, linear.max())

        alpha_mode = ours.alpha_mode or ALPHA_MODES[source.alphaMode]
        transmission = min(1.0, extensions.KHR_materials_transmission.transmissionFactor)
        if transmission > 0 and alpha_mode != "mask":
            covered = 1.0 if alpha_mode == "opaque" else opacity
            alpha_mode, opacity = "blend", covered * (1 - transmission * (1 - _CLEAR_GLASS_OPACITY))

        texture = self._textures.get(use.index) if use and self._textures else None
        material = Material(
            colour=ours.colour or tuple(to_display(linear).tolist()),
            texture=texture,
            opacity=opacity,
            alpha_mode=alpha_mode,
            alpha_cutoff=source.alphaCutoff,
            double_sided=source.doubleSided,
            unlit=unlit,
            name=source.name or "",
        )
        return ConvertedMaterial(material, use if texture else None)


class Textures:
    """A file's textures, each decoded once."""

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
            document.folder.log.warn(f"{document.path.name} has a texture with no image; it is left out.")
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
            self._document.folder.log.warn(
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
