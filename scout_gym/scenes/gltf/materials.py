"""glTF's physically based materials, reduced to the diffuse ones that the renderer draws."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from scout_gym.scenes.gltf import schema
from scout_gym.scenes.gltf.colour import to_display
from scout_gym.scenes.gltf.document import Document
from scout_gym.scenes.gltf.extras import MaterialExtras, read_extras
from scout_gym.scenes.gltf.textures import Textures
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import AlphaMode, Material, Texture

ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
# There are no reflections to show clear glass by, so it keeps some of its colour.
_CLEAR_GLASS_OPACITY = 0.25
_BLACK = 0.02  # A linear colour this dark is taken for black. Set by eye, like the next.
_SELF_LIT = 0.5  # Emission this bright is drawn unlit.
_DARK_SCREEN = 0.1  # A screen that is switched off is a dark grey.
_SHEEN_SHARE = 0.4  # Sheen shows only at grazing angles.
_LEAST_METAL = 0.25  # Other materials reflect about 0.04, and metals over 0.5.
_SOME, _NEARLY_ALL = 0.01, 0.9  # Shares of a texture.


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

    def check(self, indices: Iterable[int]) -> None:
        """Refuse materials whose base colours' images are past a limit, judging by their headers."""
        if self._textures:
            sources = (self._document.item(self._document.gltf.materials, i, "materials") for i in indices)
            self._textures.check(use.index for source in sources if (use := _base_colour(source)[1]))

    def _convert(self, index: int) -> ConvertedMaterial:
        source = self._document.item(self._document.gltf.materials, index, "materials")
        ours = read_extras(self._document, MaterialExtras, source.extras, f"materials[{index}]")
        extensions = source.extensions
        factor, use = _base_colour(source)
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
        converted = ConvertedMaterial(material, use if texture else None)
        if self._document.folder.log.reading > 1 and self._textures and not unlit and not ours.colour:
            for layer in _other_layers(source, glow):
                converted = _showing_through(converted, layer, self._textures)
        return converted


def _base_colour(source: schema.GltfMaterial) -> tuple[Sequence[float], schema.TextureUse | None]:
    if older := source.extensions.KHR_materials_pbrSpecularGlossiness:
        return older.diffuseFactor, older.diffuseTexture
    return source.pbrMetallicRoughness.baseColorFactor, source.pbrMetallicRoughness.baseColorTexture


class _Layer(NamedTuple):
    """Colour that is not in the base. It shows where it is over `least` and the base is under `dark`."""

    factor: Array
    use: schema.TextureUse | None
    dark: float = _BLACK
    least: float = 0.0


def _other_layers(source: schema.GltfMaterial, glow: Array) -> Iterator[_Layer]:
    sheen = source.extensions.KHR_materials_sheen
    if source.emissiveTexture:
        yield _Layer(glow, source.emissiveTexture, dark=_DARK_SCREEN)
    yield _Layer(_SHEEN_SHARE * np.array(sheen.sheenColorFactor), sheen.sheenColorTexture)
    if older := source.extensions.KHR_materials_pbrSpecularGlossiness:
        yield _Layer(np.array(older.specularFactor), older.specularGlossinessTexture, least=_LEAST_METAL)


def _showing_through(base: ConvertedMaterial, layer: _Layer, textures: Textures) -> ConvertedMaterial:
    """The material with its black parts in the layer's colour, as screens, velvet and metal need."""
    material = base.material
    if layer.factor.max() <= layer.least:
        return base
    if (
        base.use
        and layer.use
        and (base.use.texCoord, base.use.extensions) != (layer.use.texCoord, layer.use.extensions)
    ):
        return base  # Their texels do not line up.
    below = _texels(material.colour, material.texture)
    dark, least = 255 * to_display([layer.dark, layer.least])
    is_dark = below.max(axis=2) <= dark
    if is_dark.mean() < (_SOME if layer.use else _NEARLY_ALL):  # One colour would fill a picture's shadows.
        return base
    texture = textures.get(layer.use.index) if layer.use else None
    size = below.shape[1::-1] if material.texture else None
    above = _texels(to_display(layer.factor), texture, size)
    shows = is_dark & (above.max(axis=2) > np.maximum(below.max(axis=2), least))
    if not shows.any():
        return base
    pixels = np.where(shows[..., None], above, below)
    if (pattern := material.texture or texture) is None:
        return ConvertedMaterial(replace(material, colour=tuple((pixels[0, 0] / 255).tolist())))
    if material.texture:
        pixels = np.dstack([pixels, material.texture.pixels[..., 3]])
    mixed = replace(material, colour=(1.0, 1.0, 1.0), texture=Texture(pixels, pattern.wrap))
    return ConvertedMaterial(mixed, base.use or layer.use)


def _texels(colour: ArrayLike, texture: Texture | None, size: tuple[int, ...] | None = None) -> Array:
    """(H, W, 3) display values of a texture times a colour. With no texture, it is one texel."""
    image = Image.fromarray(texture.pixels[..., :3]) if texture else Image.new("RGB", (1, 1), "white")
    levels = np.rint(np.outer(np.asarray(colour), np.arange(256))).astype(int).ravel().tolist()
    return np.asarray(image.resize((size[0], size[1]) if size else image.size).point(levels))
