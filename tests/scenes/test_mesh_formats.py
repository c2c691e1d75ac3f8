"""Draco, meshopt, OBJ and PLY: what they give, and that damage and excess are refused before decoding."""

import shutil
import sys

import DracoPy
import meshopt
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from scout_gym import SceneError
from tests.scenes.gltf_files import (
    QUAD,
    QUAD_INDICES,
    QUAD_UVS,
    START,
    File,
    encoded,
    four_colours,
    fresh,
    textured,
)
from tests.scenes.own_files import assert_has_boxes, case, categories, quietly
from tests.scenes.test_gltf_materials import UNLIT, quadrants

pytestmark = pytest.mark.filterwarnings("ignore::scout_gym.errors.SceneWarning")

OBJ = """mtllib my room.mtl
v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0
vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1
vn 0 0 1
o Picture_Plane.001
usemtl print
f -4/1/1 -3/2/1 -2/3/1 -1/4/1
"""


def picture(stream=None, **settings):
    """A Draco-compressed quad with four colours."""
    file = File()
    uvs = QUAD_UVS.astype(float)
    stream = stream or DracoPy.encode(QUAD, QUAD_INDICES.reshape(-1, 3), tex_coord=uvs, **settings)
    ids = {"POSITION": 0, "TEXCOORD_0": 1}
    attributes = {
        name: file.add("accessors", componentType=5126, type=kind, count=4)
        for name, kind in zip(ids, ("VEC3", "VEC2"), strict=True)
    }
    if settings:
        by_width = {one["num_components"]: one["unique_id"] for one in DracoPy.decode(stream).attributes}
        ids = {"POSITION": by_width[3], "TEXCOORD_0": by_width[2]}
    draco = {"KHR_draco_mesh_compression": {"bufferView": file.view(stream), "attributes": ids}}
    material = file.add("materials", **textured(file.texture(encoded(four_colours()))) | UNLIT)
    parts = [{"attributes": attributes, "material": material, "extensions": draco}]
    file.node("picture", mesh=file.add("meshes", primitives=parts))
    return file


@pytest.mark.parametrize(
    "settings", [{"preserve_order": True}, {"compression_level": 7}, {"create_metadata": True}]
)
def test_draco_keeps_a_textures_place(tmp_path, settings):
    assert quadrants(picture(**settings).load(tmp_path)) == "rgbw"


def test_a_draco_stream_is_measured_by_its_own_header(tmp_path, monkeypatch):
    monkeypatch.setattr(DracoPy, "decode", lambda _: pytest.fail("it was decoded"))
    with pytest.raises(SceneError, match=r"\.glb: it has 268,435,455 triangles, and the limit"):
        picture(b"DRACO\x02\x02\x01\x00\x00\x00" + b"\xff\xff\xff\x7f" + b"\x04").load(tmp_path)


def packed_picture(count=4):
    file = File().quad(textured(0) | UNLIT)
    file.texture(encoded(four_colours()))
    stream = meshopt.encode_gltf_buffer(meshopt.encode_filter_exp(QUAD, 16), "ATTRIBUTES")
    packed = file.tree["bufferViews"][file.view(stream)]
    packed = packed | {"count": count, "byteStride": 12, "mode": "ATTRIBUTES", "filter": "EXPONENTIAL"}
    file.tree["bufferViews"][0] = {
        "buffer": 1,
        "byteLength": 48,
        "extensions": {"EXT_meshopt_compression": packed},
    }
    file.tree["buffers"] = [{"byteLength": len(file.binary)}, {"byteLength": 48}]
    return file


def test_meshopt_undoes_its_filter_and_is_measured_before_it_is_unpacked(tmp_path):
    assert quadrants(packed_picture().load(tmp_path)) == "rgbw"
    with pytest.raises(SceneError, match=r"\.glb: it unpacks to 12,000,000,000 bytes"):
        packed_picture(10**9).load(tmp_path)


def test_images_are_measured_before_any_is_decoded(tmp_path, monkeypatch):
    file, image = File(), encoded(np.zeros((2048, 2048), bool))
    for _ in range(129):
        file.quad(textured(file.texture(image)))
    monkeypatch.setattr(Image.Image, "convert", lambda *_: pytest.fail("one was decoded"))
    with pytest.raises(SceneError, match=r"\.glb: its textures are past the limit"):
        file.load(tmp_path)


def write_obj(folder, text=OBJ, image=r"C:\Users\me\textures\a print.png", encoding="utf-8"):
    (folder / "my room.mtl").write_text(f"newmtl print\nKd 0 0 0\nmap_Kd -s 1 1 1 {image}\n", encoding)
    (folder / "a print.png").write_bytes(encoded(four_colours()))
    path = fresh(folder, ".OBJ")
    path.write_text(text, encoding, newline="\r\n")
    return path


def strongest(scene):
    """Which channels are bright in each quarter of the picture, whatever the light."""
    mesh = scene.targets[0].mesh
    pixels = mesh.materials[0].texture.pixels
    corners = [np.abs(mesh.positions - (x, y, 0)).sum(axis=1).argmin() for y in (1, -1) for x in (-1, 1)]
    return [pixels[-int(v), -int(u), :3].tolist() for u, v in mesh.uvs[corners]]


FOUR = four_colours(2).reshape(4, 3).tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_obj_finds_its_materials_and_images(tmp_path, encoding):
    scene = quietly(write_obj(tmp_path, "# Pièce\n" + OBJ, encoding=encoding), camera_start=START)
    assert categories(scene) == ["picture"] and strongest(scene) == FOUR
    assert scene.targets[0].materials[0].colour == (1, 1, 1)


def test_an_obj_reads_nothing_outside_its_folder(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "secret.png").write_bytes(encoded(four_colours()))
    scene = quietly(write_obj(tmp_path / "in", image="../secret.png"), camera_start=START)
    assert scene.targets[0].materials[0].texture is None and "'../secret.png'" in scene.warnings[0]


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (["o cup", "o cup", "o lamp\ng shade", "g stem"], {"cup": 1, "cup_2": 1, "lamp": 2}),
        (["g cup", "usemtl blue", "g lamp", "g cup"], {"cup": 3, "lamp": 1}),
        (
            [
                f"g Mesh{n} {path} Model"
                for n, path in enumerate(["Leg1 Desk1", "Top1 Desk1", "Cup1", "Cup2"])
            ],
            {"Desk1": 2, "Cup1": 1, "Cup2": 1},
        ),
    ],
    ids=["objects", "groups", "SketchUp"],
)
def test_an_objs_objects_are_found(tmp_path, names, found):
    text = "v 0 0 0\nv 1 0 0\nv 0 1 1\n" + "".join(f"{name}\nf 1 2 3\n" for name in names)
    scene = quietly(write_obj(tmp_path, text), camera_start=START)
    assert {target.id: len(target.mesh.triangles) for target in scene.targets} == found


def test_a_concave_face_is_not_filled_in(tmp_path):
    outline = [(0, 0), (1, 0), (1, 2), (2, 2), (2, 0), (3, 0), (3, 3), (0, 3)]
    text = "".join(f"v {x} {y} 0\n" for x, y in outline) + "f 1 2 3 4 5 6 7 8\n"
    mesh = quietly(write_obj(tmp_path, text), camera_start=START).targets[0].mesh
    assert trimesh.Trimesh(mesh.positions, mesh.triangles).area == pytest.approx(7)


def ply(encoding="binary"):
    box = trimesh.creation.box(bounds=[(0, 0, 0), (1, 2, 3)])
    box.visual.vertex_colors = (200, 40, 10, 255)
    return box.export(file_type="ply", encoding=encoding)


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_a_ply_keeps_its_shape_and_colours(tmp_path, encoding):
    (tmp_path / "crate.ply").write_bytes(ply(encoding))
    scene = quietly(tmp_path / "crate.ply", up="z", camera_start=START)
    assert_has_boxes(scene, {"crate": [(0, 0, 0), (1, 2, 3)]})
    assert (scene.targets[0].mesh.colours == (200, 40, 10, 255)).all()


def test_a_ply_of_quads_finds_its_texture(tmp_path):
    (tmp_path / "a print.png").write_bytes(encoded(four_colours()))
    columns = "".join(f"property float {name}\n" for name in "xyzst")
    rows = "".join(f"{x} {y} 0 {(x + 1) / 2} {(y + 1) / 2}\n" for x, y, _ in QUAD)
    (tmp_path / "picture.ply").write_text(
        f"ply\nformat ascii 1.0\ncomment TextureFile a print.png\nelement vertex 4\n{columns}"
        f"element face 1\nproperty list uchar int vertex_indices\nend_header\n{rows}4 0 1 2 3\n"
    )
    assert strongest(quietly(tmp_path / "picture.ply", camera_start=START)) == FOUR


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        (".obj", OBJ[:-4].encode(), "truncated"),
        (".obj", OBJ[:60].encode(), "no faces|truncated"),
        (".obj", b"v 0 0 0\nf 1 2 3\n", "truncated or damaged"),
        (".obj", b"v 0 0 0\nv 0 1 0\nv nan 0 0\nf 1 2 3\n", "damaged"),
        (".ply", ply()[:-20], "truncated"),
        (".ply", ply("ascii")[:-20], "truncated"),
        (".ply", ply().replace(b"face 12", b"face 30000000"), "30,000,000 faces, and the limit"),
        (".ply", ply().replace(b"vertex 8", b"vertex 9000000000"), "truncated"),
        (".ply", trimesh.PointCloud(QUAD).export(file_type="ply"), "point cloud"),
    ],
    ids=range(9),
)
def test_a_damaged_or_excessive_mesh_is_refused_by_name(tmp_path, suffix, content, cause):
    (tmp_path / f"room{suffix}").write_bytes(content)
    with pytest.raises(SceneError, match=rf"room\{suffix}: .*({cause})"):
        quietly(tmp_path / f"room{suffix}")


@pytest.mark.parametrize(
    ("module", "name"),
    [("DracoPy", "compressed_a"), ("meshopt", "compressed_c"), ("scout_gym.scenes.wavefront", "formats_a")],
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, module, name):
    path = case(name)[0]
    shutil.copytree(path.parent, tmp_path / "copy")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SceneError, match=r"needs the meshes extra: pip install \"\.\[meshes\]\""):
        quietly(tmp_path / "copy" / path.name)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    glbs = [
        (".glb", file.glb(), len(file.binary)) for file in (picture(compression_level=7), packed_picture())
    ]
    others = [
        (suffix, content, len(content)) for suffix, content in [(".obj", OBJ.encode()), (".ply", ply())]
    ]
    return tmp_path_factory.mktemp("damaged"), [*glbs, *others]


@settings(max_examples=200)
@given(st.data())
def test_any_damage_gives_a_scene_or_an_error_that_names_the_file(samples, data):
    suffix, content, tail = data.draw(st.sampled_from(samples[1]))
    content, path = bytearray(content), fresh(samples[0], suffix)
    for place in data.draw(st.lists(st.integers(1, tail), min_size=1, max_size=3)):
        content[-place] = data.draw(st.sampled_from(b"\0\1\x7f\xff9-/ \n"))
    path.write_bytes(content)
    try:
        assert quietly(path, camera_start=START).targets
    except SceneError as error:
        assert path.name in str(error)
