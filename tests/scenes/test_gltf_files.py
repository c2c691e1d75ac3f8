"""Files as people save them load alike; bad ones are refused by name."""

import os
import struct
import tracemalloc
import unicodedata
import zlib
from urllib.parse import quote

import numpy as np
import pytest

from scout_gym.errors import SceneError
from scout_gym.scenes.references import load_scene
from tests.scenes.gltf_files import CUBE, START, File, cubes, elaborate, encoded, four_colours, textured


def refusal(path):
    with pytest.raises(SceneError) as caught:
        load_scene(path, camera_start=START)
    return str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_gltf_text_loads_as_the_glb_does(tmp_path, encoding):
    path = tmp_path / "mon séjour" / "Pièce 1.GLTF"
    path.parent.mkdir()
    path.write_bytes(elaborate().gltf().replace("\n", "\r\n").encode(encoding))
    scene = load_scene(path)
    assert (scene.name, scene.digest) == ("Pièce 1.GLTF", elaborate().load(tmp_path).digest)


@pytest.mark.parametrize(
    ("name", "uri"),
    [
        ("my files/é.bin", quote("my files/é.bin")),
        ("my files/é.bin", "./my files\\é.bin"),
        ("é.bin", unicodedata.normalize("NFD", "é.bin")),
        ("100%25.bin", "100%25.bin"),
    ],
)
def test_a_buffer_beside_the_file_is_found(tmp_path, name, uri):
    file = cubes("box")
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(file.binary)
    (tmp_path / "a.gltf").write_text(file.gltf(uri), "utf-8")
    assert load_scene(tmp_path / "a.gltf", camera_start=START).triangle_count == 12


@pytest.mark.parametrize(
    "uri", ["../out.bin", "%2e%2e/out.bin", "..\\out.bin", "{out}", "C:\\out.bin", "link.bin"]
)
def test_a_uri_cannot_leave_the_folder(tmp_path, uri):
    file, folder, outside = cubes("box"), tmp_path / "scene", tmp_path / "out.bin"
    folder.mkdir()
    outside.write_bytes(file.binary)
    (folder / "link.bin").symlink_to(outside)
    (folder / "a.gltf").write_text(file.gltf(uri.format(out=outside)))
    assert all(
        part in refusal(folder / "a.gltf") for part in ("a.gltf", "buffers[0].uri", "outside its folder")
    )


def test_a_url_is_refused_even_if_it_leads_into_the_folder(tmp_path):
    file = cubes("box")
    (tmp_path / "a.bin").write_bytes(file.binary)
    (tmp_path / "a.gltf").write_text(file.gltf((tmp_path / "a.bin").as_uri()))
    assert "URLs are never opened" in refusal(tmp_path / "a.gltf")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        (b"", "is empty"),
        (b"glT", "truncated"),
        (cubes("box").glb()[:-20], "truncated"),
        (cubes("box").gltf().encode()[:-20], "not valid JSON"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "git lfs pull"),
        (b"<!DOCTYPE html><style>a {}</style>", "not a glTF file"),
        (b'{"asset": {"version": "1.0"}}', "not glTF 2.0"),
        (b'{"a":' * 100_000, "not valid JSON"),
        (cubes("floor", "wall").glb(), "no targets"),
        (File().glb(), "no triangles"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "bad.glb"
    if content is not None:
        path.write_bytes(content)
    assert str(path) in refusal(path) and cause in refusal(path)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "does not exist"), (b"abc", "truncated"), ("pipe", "not a file")]
)
def test_a_bad_side_file_is_named_too(tmp_path, content, cause):
    (tmp_path / "a.gltf").write_text(cubes("box").gltf("side.bin"))
    if content == "pipe":
        os.mkfifo(tmp_path / "side.bin")
    elif content:
        (tmp_path / "side.bin").write_bytes(content)
    assert "side.bin" in refusal(tmp_path / "a.gltf") and cause in refusal(tmp_path / "a.gltf")


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (["extensionsRequired"], ["ACME_holograms"], "ACME_holograms"),
        (["nodes", 0, "children"], [0], "cycle"),
        (["nodes", 0, "children"], [1, 1], "two parents"),
        (["nodes", 0, "mesh"], 9, "meshes[9]"),
        (["nodes", 0, "mesh"], -1, "nodes[0].mesh is -1"),
        (["nodes", 1, "translation"], [0, float("nan"), 0], "nodes[1].translation[1] is nan"),
        (["nodes", 1, "translation"], [0, 1e9, 0], "from the origin"),
        (["nodes", 1, "extras"], {"category": ["a"]}, "nodes[1].extras.category"),
        (["accessors", 0, "count"], 5, "out of range"),
        (["accessors", 0, "count"], 500, "does not fit"),
        (["accessors", 0, "type"], "VEC2", "VEC3 is needed"),
        (["scenes", 0, "extras"], {"scout_gym": {"version": 2}}, "Upgrade"),
    ],
)
def test_a_bad_field_is_named(tmp_path, place, value, cause):
    file = cubes("a", "b")
    parent = file.tree
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    message = refusal(file.save(tmp_path / "bad.glb"))
    assert "bad.glb" in message and cause in message


def test_a_position_that_is_not_a_number_is_refused(tmp_path):
    file = File()
    file.node("box", mesh=file.mesh(CUBE * np.float32(np.nan)))
    assert "NaN" in refusal(file.save(tmp_path / "bad.glb"))


def claims_many_triangles(path):
    file = File()
    file.node(
        "a", mesh=file.mesh(file.add("accessors", componentType=5126, type="VEC3", count=3 * 10**9), None)
    )
    file.save(path)


def repeats_a_mesh(path):
    file = File()
    mesh = file.mesh(indices=np.zeros(300_000, np.uint8))
    for _ in range(201):
        file.node("a", mesh=mesh)
    file.save(path)


def claims_a_huge_image(path):
    png = bytearray(encoded(four_colours()))
    png[16:24] = struct.pack(">II", 12_000, 12_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    file = File()
    file.quad(textured(file.texture(bytes(png)))).save(path)


def is_a_huge_file(path):
    with path.open("wb") as file:
        file.truncate(2**31 + 1)


@pytest.mark.parametrize(
    "write", [claims_many_triangles, repeats_a_mesh, claims_a_huge_image, is_a_huge_file]
)
def test_what_is_past_a_limit_is_refused_before_it_is_allocated(tmp_path, write):
    write(tmp_path / "huge.glb")
    elaborate().load(tmp_path)  # Imports are not counted.
    tracemalloc.start()
    try:
        message = refusal(tmp_path / "huge.glb")
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        (tmp_path / "huge.glb").unlink()
    assert "huge.glb" in message and "limit" in message
    assert peak_bytes < 20e6
