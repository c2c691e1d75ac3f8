"""A scene as the files that habitat-sim loads: unlit, in the world frame, with our light in its vertices.

habitat-sim has no transparency, so what is see-through goes into layers that are drawn in later passes.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scout_gym.render.habitat.cutouts import cut
from scout_gym.render.packing import CLEAR_ALPHA, SOLID_ALPHA
from scout_gym.render.parts import Part, instance_parts, merged
from scout_gym.world.glb import UNLIT, GlbFile, Json
from scout_gym.world.mesh import Texture
from scout_gym.world.scene import Scene

_FILTERS = {"magFilter": 9729, "minFilter": 9985}  # Bilinear, from the nearest mip level, like ours.


def bake(scene: Scene, stem: Path) -> dict[str, Any]:
    """Write a file for each layer in use. The result is JSON for `Engine.load`."""
    layers: dict[str, dict[tuple[int, Texture | None], list[Part]]] = {}
    for number, instance in enumerate(scene.instances):
        for whole in instance_parts(instance, scene.lighting, backs=True):
            for layer, part in _layered(whole):
                if part:  # Colours are in the vertices, so parts with one texture share a draw call.
                    layers.setdefault(layer, {}).setdefault((number, part.material.texture), []).append(part)
    files = {}
    for layer, groups in layers.items():
        path = stem.with_name(f"{stem.name}_{layer}.glb")
        path.write_bytes(_glb([merged(parts) for parts in groups.values()]))
        files[layer] = {"path": str(path), "ids": [number for number, _ in groups]}
    return {"layers": files, "background": [float(value) for value in scene.lighting.background]}


def _layered(part: Part) -> Iterator[tuple[str, Part | None]]:
    match part.material.alpha_mode:
        case "opaque":
            yield "solid", part
        case "mask":
            yield "solid", cut(part, part.material.alpha_cutoff)
        case "overlay":
            yield "overlay", part
        case "blend":
            yield "solid", cut(part, SOLID_ALPHA / 255)
            yield "glass", cut(part, CLEAR_ALPHA / 255)


def _glb(parts: list[Part]) -> bytes:
    """One node a part, in their order."""
    file = GlbFile(_FILTERS, compression=0)

    def material(texture: Texture | None) -> int:
        surface: Json = {"baseColorTexture": {"index": file.texture(texture)}} if texture else {}
        return file.once(
            "materials", texture, lambda: {"pbrMetallicRoughness": surface, "extensions": {UNLIT: {}}}
        )

    nodes = []
    for part in parts:
        # Floats, since light may take a colour past white. Nothing converts them from display values.
        attributes = {
            "POSITION": file.positions(part.positions),
            "COLOR_0": file.accessor(part.colours, "<f4"),
        }
        if part.material.texture:
            attributes["TEXCOORD_0"] = file.accessor(part.uvs, "<f4")
        primitive = {
            "attributes": attributes,
            "indices": file.indices(part.triangles),
            "material": material(part.material.texture),
        }
        nodes.append(file.add("nodes", {"mesh": file.add("meshes", {"primitives": [primitive]})}))
    file.add("scenes", {"nodes": nodes})
    return file.to_bytes()
