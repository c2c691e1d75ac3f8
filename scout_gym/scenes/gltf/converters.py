"""OBJ and PLY files as glTF in memory, so that one reader checks, confines and decodes all three."""

import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import numpy as np
import webencodings

from scout_gym.errors import SceneError
from scout_gym.scenes.folder import MAX_TEXT_BYTES, DataFolder
from scout_gym.scenes.gltf.accessors import as_fractions
from scout_gym.scenes.gltf.colour import to_linear
from scout_gym.scenes.gltf.document import MAX_NODES, meshes_library
from scout_gym.world.arrays import Array
from scout_gym.world.glb import GlbFile, Json
from scout_gym.world.limits import MAX_TRIANGLES

_DAMAGED = "it is truncated or damaged. Download or export it again."
_NO_FACES = "it has no faces. If it is a point cloud, make a mesh of it; if it is truncated, export it again."
_MAP_OPTIONS = re.compile(r"^(-\w+ ((on|off|[rgbmlz]|-?[\d.]+) )+)+")
_SKETCHUP_PATH = re.compile(r"Mesh\d+ (.*)Model")  # The groups that a mesh is in, the innermost first.
_LEAST_PLY_ROW_BYTES = 4


def obj_as_glb(path: Path, folder: DataFolder) -> bytes:
    """A node for each object, or in a file without objects for each group."""
    wavefront = meshes_library("scout_gym.scenes.wavefront", path, "it is an OBJ file")
    content = folder.read_bytes(path, MAX_TEXT_BYTES)
    _check_count(path, content.count(b"\nf "))
    text = _text(content)
    last = text[text.rfind("\n") + 1 :].split()
    if last[:1] in (["f"], ["v"]) and (len(last) < 4 or last[1].count("/") != last[-1].count("/")):
        raise SceneError(f"{path}: {_DAMAGED}")
    if not re.search(r"^\s?f\s", text, re.MULTILINE):
        raise SceneError(f"{path}: {_NO_FACES}")
    try:
        obj = wavefront.parse_obj(text, by_object=text.count("\no ") > 1)
    except (ValueError, IndexError, OverflowError):
        raise SceneError(f"{path}: {_DAMAGED}") from None
    if len(obj.parts) > MAX_NODES:
        raise SceneError(f"{path}: it has over the limit of {MAX_NODES:,} parts. Join the small ones.")

    mtl = _companion(obj.material_file, path, folder)
    mtl_text = _text(folder.read_bytes(mtl, MAX_TEXT_BYTES)) if mtl else ""
    stated, file = wavefront.parse_mtl(mtl_text), GlbFile()
    is_linear = "Blender" in mtl_text[:100]  # Other programs write colours as they are displayed.
    plain = {"Kd": "0.75"} if obj.colours is None else {}  # White would show no shading.
    materials = {
        name: file.add(
            "materials", _material(file, name, stated.get(name, plain), mtl or path, path, folder, is_linear)
        )
        for name in dict.fromkeys(material for _, material in obj.parts)
    }
    primitives: dict[tuple[tuple[str, ...], int], list[Json]] = {}
    order = np.argsort(obj.part_of, kind="stable")
    rows_of = np.split(order, np.cumsum(np.bincount(obj.part_of, minlength=len(obj.parts))))
    for (group, material), number, rows in zip(obj.parts, obj.objects, rows_of, strict=False):
        if len(rows):
            corners, normals, uvs = (
                of[rows].reshape(3 * len(rows), -1) for of in (obj.corners, obj.normals, obj.uvs)
            )
            colours = None if obj.colours is None else obj.colours[rows].reshape(-1, 3)
            nested = _SKETCHUP_PATH.fullmatch(group)
            names = (*nested[1].split()[::-1], group.split()[0]) if nested else (group,)
            primitive = {
                "attributes": _attributes(file, corners, normals, uvs, colours),
                "material": materials[material],
            }
            primitives.setdefault((names, number), []).append(primitive)
    return _with_nodes(file, primitives)


def ply_as_glb(path: Path, folder: DataFolder) -> bytes:
    """One node, named as the file is."""
    trimesh = meshes_library("trimesh", path, "it is a PLY file")
    content = folder.read_bytes(path)
    header, found, _ = content[: 2**16].partition(b"end_header")
    if not header.startswith(b"ply") or not found:
        raise SceneError(f"{path}: it is not a PLY file, or {_DAMAGED}")
    counts = {name: int(count) for name, count in re.findall(rb"element\s+(\S+)\s+(\d{1,18})", header)}
    if not counts.get(b"face"):
        raise SceneError(f"{path}: {_NO_FACES}")
    _check_count(path, counts[b"face"])
    rows = (
        content.count(b"\n", len(header)) if b"ascii" in header[:32] else len(content) // _LEAST_PLY_ROW_BYTES
    )
    if sum(counts.values()) > rows:
        raise SceneError(f"{path}: {_DAMAGED}")
    try:
        read = trimesh.exchange.ply.load_ply(io.BytesIO(content), skip_materials=True)
        faces = trimesh.geometry.triangulate_quads(read["faces"])
        if faces.min() < 0 or len(read["faces"]) < counts[b"face"]:
            raise IndexError
        positions, colours = read["vertices"], read.get("vertex_colors")
        normals, uvs = read.get("vertex_normals"), getattr(read.get("visual"), "uv", None)
        if faces.max() >= len(positions):
            raise IndexError
        # trimesh splits vertices along a texture's seams, but not their normals.
        normals = normals if normals is not None and len(normals) == len(positions) else None
        uvs = None if uvs is None else uvs * (1, -1) + (0, 1)
        colours = None if colours is None else as_fractions(colours)[:, :3]
        face_colours = read.get("face_colors")
        # They are of no use if polygons have become several triangles.
        if colours is None and face_colours is not None and len(face_colours) == len(faces):
            colours, corners = as_fractions(face_colours)[:, :3].repeat(3, axis=0), faces.ravel()
            positions, normals, uvs = (of if of is None else of[corners] for of in (positions, normals, uvs))
            faces = np.arange(faces.size)
    except Exception as cause:  # trimesh's errors have no common type.
        raise SceneError(
            f"{path}: it is truncated or damaged, or is binary and mixes triangles with other faces. "
            "Export it again, triangulated."
        ) from cause
    _check_count(path, faces.size // 3)
    file, image = GlbFile(), re.search(r"(?i)comment TextureFile (.+)", _text(header))
    material = _material(file, "", {"map_Kd": image[1].strip()} if image else {}, path, path, folder, False)
    primitive = {
        "attributes": _attributes(file, positions, normals, uvs, colours),
        "indices": file.indices(faces),
    }
    return _with_nodes(file, {((path.stem,), 0): [primitive | {"material": file.add("materials", material)}]})


CONVERTERS = {".obj": obj_as_glb, ".ply": ply_as_glb}


def _check_count(path: Path, faces: int) -> None:
    if faces > MAX_TRIANGLES:
        raise SceneError(f"{path}: it has {faces:,} faces, and the limit is {MAX_TRIANGLES:,}. Decimate it.")


def _text(content: bytes) -> str:
    """These formats name no encoding, and an odd letter in a comment or a name does no harm."""
    return io.StringIO(webencodings.decode(content, "utf-8")[0], newline=None).read()


def _companion(name: str, named_in: Path, folder: DataFolder) -> Path | None:
    """A material file or an image. Exporters write their machine's paths, so the last part is tried too."""
    for spelling in (name, re.split(r"[/\\]", name)[-1]) if name else ():
        with suppress(SceneError):  # What lies outside the folder is not read.
            if folder.exists(spelling.strip('"'), str(named_in), named_in.parent):
                return folder.find(spelling.strip('"'), str(named_in), named_in.parent)
    if name:
        folder.log.warn(
            f"{named_in.name} needs {name!r:.200}, which is not in its folder. It is drawn without."
        )
    return None


def _material(
    file: GlbFile,
    name: str,
    stated: Mapping[str, str],
    source: Path,
    path: Path,
    folder: DataFolder,
    is_linear: bool,
) -> Json:
    """From statements in `source`, for the mesh at `path`. Neither format culls the back of a face."""
    try:
        colour = np.broadcast_to(np.array(stated.get("Kd", "1").split()[:3], float), 3)
        opacity = float(stated["d"].split()[-1]) if "d" in stated else 1 - float(stated.get("Tr", 0))
    except (ValueError, IndexError):
        raise SceneError(f"{source}: the Kd, d or Tr of {name!r:.80} is not a number. Correct it.") from None
    surface: Json = {}
    if image := _companion(_MAP_OPTIONS.sub("", stated.get("map_Kd", "")), source, folder):
        uri = quote(os.path.relpath(image, path.parent))
        texture = file.once("textures", uri, lambda: {"source": file.add("images", {"uri": uri})})
        surface["baseColorTexture"] = {"index": texture}
    # A picture replaces Kd, which exporters then leave black or grey. `Tr 1` is some exporters' opaque.
    linear = np.ones(3) if image else colour if is_linear else to_linear(colour)
    surface["baseColorFactor"] = np.nan_to_num([*linear, opacity or 1]).clip(0, 1).tolist()
    mode = "BLEND" if 0 < opacity < 1 else "MASK" if "map_d" in stated else "OPAQUE"
    return {"name": name, "pbrMetallicRoughness": surface, "alphaMode": mode, "doubleSided": True}


def _attributes(
    file: GlbFile, positions: Array, normals: Array | None, uvs: Array | None, colours: Array | None
) -> Json:
    """`colours` are display values from 0 to 1."""
    columns = {"POSITION": positions, "NORMAL": normals, "TEXCOORD_0": uvs}
    columns["COLOR_0"] = None if colours is None else to_linear(colours)
    return {name: file.accessor(values, "<f4") for name, values in columns.items() if values is not None}


def _with_nodes(file: GlbFile, primitives: Mapping[tuple[tuple[str, ...], int], list[Json]]) -> bytes:
    """Each key is a mesh's name after those of its ancestors, and a number to tell namesakes apart."""
    roots: list[int] = []
    children: dict[tuple[str, ...], list[int]] = {(): roots}
    for (names, _), parts in primitives.items():
        for depth in range(1, len(names)):
            if names[:depth] not in children:
                node = {"name": names[depth - 1], "children": children.setdefault(names[:depth], [])}
                children[names[: depth - 1]].append(file.add("nodes", node))
        mesh = file.add("meshes", {"primitives": parts})
        children[names[:-1]].append(file.add("nodes", {"name": names[-1], "mesh": mesh}))
    file.add("scenes", {"nodes": roots})
    return file.to_bytes()
