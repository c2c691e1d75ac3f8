"""The model file keeps its content, stays readable, and is checked before it is trusted."""

from pathlib import Path

import numpy as np
import pytest

from scout_gym.errors import SceneError
from scout_gym.scenes.library import _assets, _catalogue
from scout_gym.scenes.library._format import Asset, decode, encode
from scout_gym.world.mesh import Material, Mesh, Texture

SAMPLE = Path(__file__).parents[1] / "data" / "library" / "version_1.model"


def test_a_model_survives_the_round_trip():
    rng = np.random.default_rng(0)
    leaf = np.full((16, 8, 4), (40, 160, 60, 255), np.uint8)
    leaf[8:, :, 3] = 0
    materials = [
        Material(colour=(0.25, 0.5, 1.0), opacity=0.4, alpha_mode="blend", unlit=True, name="glass"),
        Material(texture=Texture(leaf), alpha_mode="mask", double_sided=True),
    ]
    mesh = Mesh(
        rng.uniform(-1, 1, (400, 3)),
        rng.permutation(np.arange(1200) % 400).reshape(-1, 3),
        materials,
        material_of=rng.integers(2, size=400),
        uvs=rng.uniform(-3, 5, (400, 2)),
        colours=np.column_stack([rng.integers(256, size=400)] * 3 + [np.full(400, 255)]),
    )
    shadow = rng.integers(256, size=(32, 32), dtype=np.uint8)
    copy, copied_shadow = decode(encode(Asset(mesh, shadow)))
    for name, error in {"positions": 2e-5, "uvs": 7e-5, "normals": 0.01}.items():
        assert np.abs(getattr(copy, name) - getattr(mesh, name)).max() < error
    for name in ("triangles", "material_of", "colours"):
        assert np.array_equal(getattr(copy, name), getattr(mesh, name))
    assert np.array_equal(copied_shadow, shadow)
    assert copy.materials[0] == materials[0]
    assert (copy.materials[1].alpha_mode, copy.materials[1].double_sided) == ("mask", True)
    assert np.abs(copy.materials[1].texture.pixels.astype(int) - leaf).max() < 5


def test_a_file_of_version_1_decodes_to_the_same_bits():
    mesh = decode(SAMPLE.read_bytes()).mesh
    assert mesh.digest.startswith("5a8ebde0b97c0611")
    assert mesh.materials[0].texture.digest.startswith("0995adbb6b0b2637")


def test_a_later_version_is_refused():
    data = bytearray(SAMPLE.read_bytes())
    data[8] = 2
    with pytest.raises(SceneError, match="Upgrade"):
        decode(bytes(data))


@pytest.mark.parametrize("content", [None, b"", SAMPLE.read_bytes()[:-1]], ids=["missing", "empty", "cut"])
def test_a_missing_or_damaged_model_is_named(content, tmp_path, monkeypatch):
    _catalogue.catalogue()
    monkeypatch.setattr(_catalogue, "DATA", tmp_path)
    (tmp_path / "models").mkdir()
    if content is not None:
        (tmp_path / "models" / "tissue_box_1.model").write_bytes(content)
    with pytest.raises(SceneError, match=r"tissue_box_1\.model.*Reinstall"):
        _assets._asset.__wrapped__("tissue_box_1")


@pytest.mark.parametrize("content", [b'{"version": 1, "mod', b'{"version": 2}'])
def test_a_damaged_or_foreign_index_is_named(content, tmp_path, monkeypatch):
    monkeypatch.setattr(_catalogue, "DATA", tmp_path)
    (tmp_path / "index.json").write_bytes(content)
    with pytest.raises(SceneError, match=r"index\.json.*Reinstall"):
        _catalogue._index.__wrapped__()
