import sys
from pathlib import Path

import numpy as np
import pytest

from scout_gym.errors import SceneError, SceneWarning
from scout_gym.render import Rasterizer
from scout_gym.world.camera import Intrinsics
from tests.scenes.gltf_files import QUAD_UVS, File, encoded, four_colours, textured

KTX2 = Path(__file__).parents[1] / "data" / "scenes" / "four_colours.ktx2"
UNLIT = {"extensions": {"KHR_materials_unlit": {}}}


def material_of(file, folder):
    return file.load(folder).targets[0].materials[0]


def quadrants(scene):
    """The quad's colours in reading order, as letters."""
    frame = Rasterizer(scene, Intrinsics(64, 64)).rgb(scene.camera_start)
    letters = {(1, 0, 0): "r", (0, 1, 0): "g", (0, 0, 1): "b", (1, 1, 1): "w"}
    return "".join(letters[tuple(frame[v, u] > 127)] for v in (22, 42) for u in (22, 42))


@pytest.mark.parametrize("form", ["PNG", "JPEG", "WEBP"])
def test_a_texture_is_drawn_the_right_way_up(tmp_path, form):
    file = File()
    index = file.texture(encoded(four_colours(64), form))
    if form == "WEBP":
        file.tree["textures"][0] = {"extensions": {"EXT_texture_webp": {"source": 0}}}
        file.tree["extensionsRequired"] = ["EXT_texture_webp"]
    assert quadrants(file.quad(textured(index) | UNLIT).load(tmp_path)) == "rgbw"


@pytest.mark.parametrize(
    ("use", "sets", "expected"),
    [
        ({"extensions": {"KHR_texture_transform": {"offset": [0.5, 0]}}}, {0: QUAD_UVS}, "grwb"),
        # The extension's own example: this shows the lower left quadrant alone.
        (
            {
                "extensions": {
                    "KHR_texture_transform": {"offset": [0, 1], "rotation": np.pi / 2, "scale": [0.5, 0.5]}
                }
            },
            {0: QUAD_UVS},
            "bbbb",
        ),
        ({"texCoord": 1}, {0: QUAD_UVS, 1: 1 - QUAD_UVS}, "wbgr"),
        ({"extensions": {"KHR_texture_transform": {"texCoord": 1}}}, {0: QUAD_UVS, 1: 1 - QUAD_UVS}, "wbgr"),
        ({}, {1: QUAD_UVS}, "rgbw"),
    ],
    ids=["offset", "rotation", "second set", "set from the transform", "no first set"],
)
def test_uvs_follow_the_textures_set_and_transform(tmp_path, use, sets, expected):
    file = File()
    material = textured(file.texture(encoded(four_colours())), **use) | UNLIT
    file.quad(material, {f"TEXCOORD_{number}": uvs for number, uvs in sets.items()})
    assert quadrants(file.load(tmp_path)) == expected


def test_samplers_set_the_wrap(tmp_path):
    file = File()
    index = file.texture(encoded(four_colours()), sampler=file.add("samplers", wrapS=33071, wrapT=33648))
    assert material_of(file.quad(textured(index)), tmp_path).texture.wrap == ("clamp", "mirror")


def test_linear_factors_and_vertex_colours_become_display_values(tmp_path):
    material = {"pbrMetallicRoughness": {"baseColorFactor": [0.21404, 1, 0, 0.25]}, "alphaMode": "BLEND"}
    file = File().quad(material, {"COLOR_0": np.float32([[0.2159, 0, 1]] * 4)})
    (target,) = file.load(tmp_path).targets
    assert target.materials[0].colour == pytest.approx((0.5, 1, 0), abs=1e-4)
    assert (target.materials[0].opacity, target.materials[0].alpha_mode) == (0.25, "blend")
    assert target.mesh.colours[0].tolist() == [128, 0, 255, 255]


BLACK = {"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"alphaMode": "MASK", "alphaCutoff": 0.3}, {"alpha_mode": "mask", "alpha_cutoff": 0.3}),
        ({"doubleSided": True}, {"double_sided": True, "unlit": False}),
        ({"alphaMode": "BLEND"}, {"alpha_mode": "opaque"}),
        (
            {"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}},
            {"alpha_mode": "blend", "opacity": 0.25},
        ),
        (
            {"extensions": {"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [1, 0, 0, 1]}}},
            {"colour": (1, 0, 0)},
        ),
        (BLACK | {"emissiveFactor": [0, 1, 0]}, {"colour": (0, 1, 0), "unlit": True}),
        ({"emissiveFactor": [0.05] * 3}, {"colour": (1, 1, 1), "unlit": False}),
    ],
)
def test_materials_are_converted(tmp_path, source, expected):
    material = material_of(File().quad(source), tmp_path)
    assert {key: getattr(material, key) for key in expected} == expected


def test_a_picture_that_is_all_emission_is_drawn(tmp_path):
    file = File()
    glow = {"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": file.texture(encoded(four_colours()))}}
    assert quadrants(file.quad(BLACK | glow).load(tmp_path)) == "rgbw"


@pytest.mark.parametrize(
    ("pixels", "texel"),
    [
        (np.full((2, 2), 0x8000, np.uint16), [128, 128, 128, 255]),
        (np.full((2, 2, 2), (50, 60), np.uint8), [50, 50, 50, 60]),
        (np.full((2, 4100), 9, np.uint8), [9, 9, 9, 255]),
    ],
    ids=["16-bit", "grey and alpha", "wider than a frame"],
)
def test_unusual_images_keep_their_colour(tmp_path, pixels, texel):
    file = File()
    texture = material_of(file.quad(textured(file.texture(encoded(pixels)))), tmp_path).texture
    assert texture.pixels[0, 0].tolist() == texel
    assert texture.pixels.shape[1] <= 2048


def with_ktx2(content):
    file = File()
    file.texture(content)
    file.tree["textures"] = [{"extensions": {"KHR_texture_basisu": {"source": 0}}}]
    file.tree["extensionsRequired"] = ["KHR_texture_basisu"]
    return file.quad(textured(0) | UNLIT)


def test_ktx2_textures_are_decoded_with_the_extra(tmp_path):
    pytest.importorskip("opengl_basisu")
    assert quadrants(with_ktx2(KTX2.read_bytes()).load(tmp_path)) == "rgbw"
    with pytest.raises(SceneError, match=r"images\[0\] is damaged"):
        with_ktx2(KTX2.read_bytes()[:100]).load(tmp_path)


def test_ktx2_textures_are_a_recorded_warning_without_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)
    with pytest.warns(SceneWarning, match=r"\.\[basis\]") as caught:
        scene = with_ktx2(KTX2.read_bytes()).load(tmp_path)
    assert scene.warnings == (str(caught[0].message),)
    assert quadrants(scene) == "wwww"
