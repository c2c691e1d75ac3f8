"""Small glTF files, written without the product's code."""

import base64
import io
import itertools
import json
import struct

import numpy as np
from PIL import Image

from scout_gym.scenes.references import load_scene

START = (0, -3, 0, 90, 0)  # Looks along the file's -Z, at the front of QUAD.
QUAD = np.float32([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
QUAD_UVS = np.float32([[0, 1], [1, 1], [1, 0], [0, 0]])
QUAD_INDICES = np.uint16([0, 1, 2, 0, 2, 3])
CUBE = np.float32(list(itertools.product((-0.5, 0.5), repeat=3)))
_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
CUBE_INDICES = np.uint8(_FACES)[:, QUAD_INDICES].ravel()
_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class File:
    def __init__(self):
        self.tree = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}
        self.binary = b""

    def add(self, kind, **item):
        self.tree.setdefault(kind, []).append(item)
        return len(self.tree[kind]) - 1

    def view(self, content, **more):
        start = len(self.binary)
        self.binary += content + bytes(-len(content) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(content), **more)

    def accessor(self, values, **more):
        form = {"componentType": _COMPONENTS[values.dtype.name], "type": _TYPES[values[0].size]}
        return self.add(
            "accessors", bufferView=self.view(values.tobytes()), count=len(values), **form, **more
        )

    def mesh(self, positions=CUBE, indices=CUBE_INDICES, attributes=(), **more):
        attributes = {"POSITION": positions, **dict(attributes)}
        attributes = {k: v if isinstance(v, int) else self.accessor(v) for k, v in attributes.items()}
        if indices is not None:
            more["indices"] = self.accessor(indices)
        return self.add("meshes", primitives=[{"attributes": attributes, **more}])

    def node(self, name=None, root=True, **more):
        index = self.add("nodes", **({} if name is None else {"name": name}), **more)
        if root:
            self.tree["scenes"][0]["nodes"].append(index)
        return index

    def texture(self, content, **more):
        return self.add("textures", source=self.add("images", bufferView=self.view(content)), **more)

    def quad(self, material, attributes=(("TEXCOORD_0", QUAD_UVS),)):
        """Add one target that has this material."""
        mesh = self.mesh(QUAD, QUAD_INDICES, attributes, material=self.add("materials", **material))
        self.node("picture", mesh=mesh)
        return self

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.binary)}], **self.tree}).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def gltf(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        tree = {"buffers": [{"byteLength": len(self.binary), "uri": uri}], **self.tree}
        return json.dumps(tree, indent=1, ensure_ascii=False)

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.glb())
        return path

    def load(self, folder, **keywords):
        return load_scene(self.save(fresh(folder)), **{"camera_start": START, **keywords})


_serial = itertools.count()


def fresh(folder, suffix=".glb"):
    return folder / f"scene_{next(_serial)}{suffix}"


def cubes(*names):
    """A unit cube for each name, 2 m apart along X."""
    file = File()
    mesh = file.mesh()
    for place, name in enumerate(names):
        file.node(name, mesh=mesh, translation=[2 * place, 0, 0])
    return file


def encoded(pixels, form="PNG", **options):
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, form, **options)
    return content.getvalue()


def four_colours(side=16):
    """Red and green above, blue and white below."""
    corners = np.uint8([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]])
    return corners.repeat(side // 2, axis=0).repeat(side // 2, axis=1)


def textured(index, **more):
    return {"pbrMetallicRoughness": {"baseColorTexture": {"index": index, **more}}}


def elaborate():
    """One file that uses most of the format."""
    file = File()
    texture = file.texture(encoded(four_colours(4)), sampler=file.add("samplers", wrapS=33071))
    moved = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 0.3, "scale": [2, 1]}}
    look = textured(texture, extensions=moved) | {"alphaMode": "MASK", "emissiveFactor": [0.1, 0, 0]}
    colours = file.accessor(np.full((4, 4), 200, np.uint8), normalized=True)
    file.quad(look, {"TEXCOORD_0": QUAD_UVS, "NORMAL": np.float32([[0, 0, 1]] * 4), "COLOR_0": colours})
    sparse = {"count": 1, "indices": {"bufferView": file.view(b"\1"), "componentType": 5121}}
    sparse["values"] = {"bufferView": file.view(np.float32([1, 2, 3]).tobytes())}
    morph = file.add("accessors", componentType=5126, type="VEC3", count=8, sparse=sparse)
    rig = {"JOINTS_0": np.zeros((8, 4), np.uint8), "WEIGHTS_0": np.float32([[1, 0, 0, 0]] * 8)}
    cube = file.mesh(attributes=rig, targets=[{"POSITION": morph}])
    joint = file.node("leg", root=False, mesh=cube, scale=[1, -1, 2], weights=[0.5])
    file.node(
        "chair_1", children=[joint], rotation=[0, 0.6, 0, 0.8], extras={"group": "seat", "target": True}
    )
    skin = file.add(
        "skins", joints=[joint], inverseBindMatrices=file.accessor(np.eye(4, dtype="f4").reshape(1, 16))
    )
    file.node("puppet", mesh=cube, skin=skin)
    copies = {"attributes": {"TRANSLATION": file.accessor(np.float32([[0, 0, 0], [3, 0, 0]]))}}
    strip = file.mesh(QUAD[[0, 1, 3, 2]], None, mode=5)
    file.node(
        "Floor", mesh=strip, matrix=np.eye(4).ravel().tolist(), extensions={"EXT_mesh_gpu_instancing": copies}
    )
    file.tree["scenes"][0]["extras"] = {"scout_gym": {"version": 1, "camera_start": list(START)}}
    return file
