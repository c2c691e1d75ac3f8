"""glTF's physically based materials, reduced to the diffuse ones that the renderer draws."""

from typing import NamedTuple

import numpy as np

from scout_gym.scenes.gltf import schema
from scout_gym.scenes.gltf.colour import to_display
from scout_gym.scenes.gltf.document import Document
from scout_gym.scenes.gltf.extras import MaterialExtras, read_extras
from scout_gym.scenes.gltf.textures import Textures
from scout_gym.world.mesh import AlphaMode, Material

ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
# There are no reflections to show clear glass by, so it keeps some of its colour.
_CLEAR_GLASS_OPACITY = 0.25
_BLACK = 0.02
_SELF_LIT = 0.5


class Look(NamedTuple):
    """A material, and the use of its texture, which says what a mesh's UVs must be."""

    material: Material
    use: schema.TextureUse | None = None


class Materials:
    """A file's materials, each converted once. Without `textured`, no image is opened."""

    def __init__(self, document: Document, textured: bool) -> None:
        self._document = document
        self._textures = Textures(document) if textured else None
        self._looks: dict[int | None, Look] = {None: Look(Material())}

    def get(self, index: int | None) -> Look:
        if index is not None and index not in self._looks:
            self._looks[index] = self._convert(index)
        return self._looks[index]

    def _convert(self, index: int) -> Look:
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
        return Look(material, use if texture else None)
