"""The `.model` file: one mesh with its textures and its contact shadow.

    prefix    magic, format version, lengths of the header and of the arrays
    header    zlib: JSON with the counts, ranges and materials
    arrays    zlib: positions and UVs (16 bits over their range), triangles, normals, shade, materials, shadow
    images    WebP files, end to end

Arrays are stored a column at a time, the 16-bit ones as differences split into byte planes, which
nearly halves their compressed size. Decoding rounds alike on every platform, and WebP, unlike
JPEG, defines its decoder's output exactly, so a scene's hash is the same everywhere.
"""

import io
import json
import struct
import zlib
from typing import NamedTuple

import numpy as np
import PIL.Image

from scout_gym.errors import SceneError
from scout_gym.world.arrays import Array, Image
from scout_gym.world.mesh import Material, Mesh, Texture

VERSION = 1
TINTABLE = "tintable"  # The name of the materials that a home may repaint.

_MAGIC = b"SCOUTMDL"
_PREFIX = struct.Struct("<8sIII")
_STEPS = 65535
_WEBP_QUALITY = 82


class Asset(NamedTuple):
    """What a file holds. `shadow` is a square of alpha whose rows run along +Y and columns along +X."""

    mesh: Mesh
    shadow: Image


def encode(asset: Asset) -> bytes:
    """A file's bytes. Vertex colours must be grey, since only one channel is kept."""
    mesh = asset.mesh
    if len(mesh.positions) > _STEPS or len(mesh.materials) > 256:
        raise SceneError(f"A library model has at most {_STEPS:,} vertices and 256 materials.")
    textures = list({m.texture.digest: m.texture for m in mesh.materials if m.texture}.values())
    digests = [texture.digest for texture in textures]
    images = [encode_image(texture.pixels) for texture in textures]
    coordinates = np.hstack([mesh.positions, mesh.uvs]).astype(np.float64)
    low, span = coordinates.min(axis=0), np.ptp(coordinates, axis=0)
    header = {
        "counts": [len(mesh.positions), len(mesh.triangles), len(asset.shadow)],
        "low": low.tolist(),
        "span": span.tolist(),
        "images": [len(image) for image in images],
        "materials": [
            [
                *(m.name, [round(c, 3) for c in m.colour], round(m.opacity, 3), m.alpha_mode),
                *(m.double_sided, m.unlit, digests.index(m.texture.digest) if m.texture else None),
            ]
            for m in mesh.materials
        ],
    }
    parts = [
        _pack_words(np.rint((coordinates - low) / np.maximum(span, 1e-30) * _STEPS).T),
        _pack_words(mesh.triangles),
        np.rint(mesh.normals.T * 127).astype(np.int8).tobytes(),
        mesh.colours[:, 0].tobytes(),
        mesh.material_of.astype(np.uint8).tobytes(),
        asset.shadow.tobytes(),
    ]
    text, arrays = zlib.compress(json.dumps(header).encode(), 9), zlib.compress(b"".join(parts), 9)
    return b"".join([_PREFIX.pack(_MAGIC, VERSION, len(text), len(arrays)), text, arrays, *images])


def decode(data: bytes) -> Asset:
    """The inverse of `encode`. Callers check the file's hash first."""
    stream = io.BytesIO(data)
    magic, version, text_bytes, array_bytes = _PREFIX.unpack(stream.read(_PREFIX.size))
    if (magic, version) != (_MAGIC, VERSION):
        raise SceneError(f"This is not a model file of version {VERSION}. Upgrade scout-gym.")
    header = json.loads(zlib.decompress(stream.read(text_bytes)))
    arrays = np.frombuffer(zlib.decompress(stream.read(array_bytes)), np.uint8)
    textures = [Texture(decode_image(stream.read(length))) for length in header["images"]]
    (vertices, faces, side), materials = header["counts"], header["materials"]
    lengths = [10 * vertices, 6 * faces, 3 * vertices, vertices, faces]
    words, corners, directions, shade, material_of, shadow = np.split(arrays, np.cumsum(lengths))
    coordinates = _unpack_words(words).reshape(5, -1).T / _STEPS * header["span"] + header["low"]
    x, y, z = normals = directions.view(np.int8).reshape(3, -1).astype(np.float64)
    mesh = Mesh(
        coordinates[:, :3],
        _unpack_words(corners).reshape(-1, 3),
        [
            Material(
                colour=(red, green, blue),
                texture=None if image is None else textures[image],
                opacity=opacity,
                alpha_mode=alpha_mode,
                double_sided=double_sided,
                unlit=unlit,
                name=name,
            )
            for name, (red, green, blue), opacity, alpha_mode, double_sided, unlit, image in materials
        ],
        material_of=material_of,
        normals=(normals / np.sqrt(x * x + y * y + z * z)).T,
        uvs=coordinates[:, 3:],
        colours=np.stack([shade, shade, shade, np.full_like(shade, 255)], axis=1),
    )
    return Asset(mesh, shadow.reshape(side, side))


def encode_image(pixels: Image, quality: int = _WEBP_QUALITY) -> bytes:
    """RGB or RGBA pixels as WebP. Colour is kept under clear texels, since filtering reads it."""
    stream = io.BytesIO()
    PIL.Image.fromarray(pixels).save(stream, "WEBP", quality=quality, exact=True)
    return stream.getvalue()


def decode_image(data: bytes) -> Image:
    """RGBA pixels of a WebP file."""
    # Opening through the plugin spares Pillow from importing all its other formats.
    from PIL.WebPImagePlugin import WebPImageFile

    return np.asarray(WebPImageFile(io.BytesIO(data)).convert("RGBA"))


def _pack_words(values: Array) -> bytes:
    differences = np.diff(np.ravel(values).astype(np.int64), prepend=0).astype("<u2")
    return differences.view(np.uint8).reshape(-1, 2).T.tobytes()


def _unpack_words(planes: Array) -> Array:
    low, high = planes.reshape(2, -1).astype(np.uint16)
    return np.cumsum(low | high << 8, dtype=np.uint16)
