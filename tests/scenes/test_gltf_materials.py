import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scout_gym.errors import SceneError, SceneWarning
from scout_gym.render import Rasterizer
from scout_gym.scenes.references import load_with
from scout_gym.scenes.selection import Options
from scout_gym.world.camera import Intrinsics, Pose
from tests.scenes.gltf_files import QUAD_UVS, START, File, encoded, four_colours, textured

KTX2 = Path(__file__).parents[1] / "data" / "scenes" / "four_colours.ktx2"
SPECULAR = "KHR_materials_pbrSpecularGlossiness"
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
    assert scene.warnings == tuple(str(warning.message) for warning in caught)
    assert quadrants(scene) == "wwww"


@pytest.mark.parametrize("name", ["rgb.basis", "rgb-noflip.basis", "rgb.ktx2", "rgb-noflip.ktx2"])
def test_basis_textures_are_the_right_way_up_however_they_are_stored(tmp_path, outside_cases, name):
    pytest.importorskip("opengl_basisu")
    scene = with_ktx2((outside_cases / "basis" / name).read_bytes()).load(tmp_path)
    true = np.asarray(Image.open(outside_cases / "basis" / "rgb-63x27.png").convert("RGB"), float)
    ours = scene.targets[0].materials[0].texture.pixels[..., :3]
    assert np.abs(ours - true).mean() < 12 < np.abs(ours[::-1] - true).mean()


def test_a_flipped_texture_is_turned_back_except_in_reading_1(tmp_path):
    pytest.importorskip("opengl_basisu")
    content = KTX2.read_bytes().replace(b"KTXwriter\0Basis Univ", b"KTXorientation\0ru\0\0\0")
    path = with_ktx2(content).save(tmp_path / "flipped.glb")
    seen = [quadrants(load_with(path, Options(Pose(*START), reading=n), None)) for n in (1, 2)]
    assert seen == ["rgbw", "bwrg"]


@pytest.mark.parametrize("layer", ["emission", "sheen", "specular"])
def test_another_layers_picture_fills_only_the_black_parts_of_the_base(tmp_path, layer):
    file = File()
    base = {"index": file.texture(encoded(np.uint8([[[0, 0, 0], [200, 0, 0]]])))}
    other = {"index": file.texture(encoded(np.full((4, 4, 3), (0, 255, 0), np.uint8)))}
    material = {"pbrMetallicRoughness": {"baseColorTexture": base}} | {
        "emission": {"emissiveFactor": [1, 1, 1], "emissiveTexture": other},
        "sheen": {
            "extensions": {"KHR_materials_sheen": {"sheenColorFactor": [1, 1, 1], "sheenColorTexture": other}}
        },
        "specular": {"extensions": {SPECULAR: {"diffuseTexture": base, "specularGlossinessTexture": other}}},
    }[layer]
    ((was_black, red),) = file.quad(material).load(tmp_path).targets[0].materials[0].texture.pixels.tolist()
    assert red == [200, 0, 0, 255] and was_black[1] > 150 and was_black[0] == 0


def test_black_plastic_and_a_red_sofa_with_a_white_sheen_keep_their_colours(tmp_path):
    plastic = {"extensions": {SPECULAR: {"diffuseFactor": [0, 0, 0, 1], "specularFactor": [0.04] * 3}}}
    sofa = {"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}
    sofa["extensions"] = {"KHR_materials_sheen": {"sheenColorFactor": [1, 1, 1]}}
    targets = File().quad(plastic).quad(sofa).load(tmp_path).targets
    assert [target.materials[0].colour for target in targets] == [(0, 0, 0), (1, 0, 0)]
