"""The fixed suite and stored layouts never move. Other tests here check its homes along with train's."""

import copy
import hashlib
import json
from collections import Counter
from pathlib import Path

import pytest

from scout_gym.errors import SceneError
from scout_gym.scenes import homes, library
from scout_gym.scenes.homes import build_home, generate_layout, load_home, scout80_names, stored
from scout_gym.scenes.homes.rules import shipped_rules
from scout_gym.scenes.library import _catalogue
from tests.scenes.test_homes import generated

SAMPLE = Path(__file__).parent.parent / "data" / "homes" / "layout_v1.json"

# Published scores depend on the first two. If a change breaks them, undo the change.
SUITE_SHA256 = "6b07ca340da70357aeac62b7893526a330c065b464d045a91f0748068ea75c32"
SAMPLE_SHA256 = "d85ad8b018ac5d06f1d59b8f106fba76ab7886b4f6c1314a2aa90cf6bbafb4df"
TRAIN_SHA256 = {1: "ade4c2e1969c3f65f9453dd1b4d4fcb510b99fa23da06176567c1de2f5d0c07b"}


def test_the_suite_has_the_published_suites_size_and_difficulty():
    scenes = [load_home("scout80", name) for name in scout80_names()]
    assert [scene.name for scene in scenes] == [f"scout80/{name}" for name in scout80_names()]
    assert len(scenes) == 80 and sum(len(scene.targets) for scene in scenes) == 3140
    assert 0.43 <= sum(scene.twin_count for scene in scenes) / 3140 <= 0.48
    radii = [scene.target_radius_m for scene in scenes]
    assert 1.9 < min(radii) < 2.2 and 8.8 < max(radii) < 9.3
    rooms = Counter(len(scene.layout["rooms"]) for scene in scenes)
    assert rooms[1] == 24 and set(rooms) == {1, 2, 3, 4, 5, 6}
    assert all(scene.name.startswith(f"scout80/{scene.kind}_") for scene in scenes)


def test_the_suites_layouts_and_meshes_have_not_changed():
    assert (
        stored.suite_digest(stored.stored_layout("scout80", name) for name in scout80_names()) == SUITE_SHA256
    )


def test_a_layout_stored_in_format_1_still_builds_the_same_scene_without_the_generator(monkeypatch):
    monkeypatch.delattr("scout_gym.scenes.homes.generator.shipped_rules")
    assert build_home(json.loads(SAMPLE.read_text()), distractors=True).digest == SAMPLE_SHA256


def test_train_changes_only_with_the_generators_version():
    digest = hashlib.sha256(json.dumps(generated(), sort_keys=True).encode()).hexdigest()
    assert digest == TRAIN_SHA256[homes.GENERATOR_VERSION]


@pytest.fixture
def grow_library(monkeypatch):
    """A function that gives the library one more mug, one more wooden floor and a new category."""

    def forget():
        for cached in (library.catalogue, library.finishes, library.edition, shipped_rules):
            cached.cache_clear()

    def grow():
        monkeypatch.setattr(_catalogue, "_index", lambda: index)
        forget()

    index = copy.deepcopy(_catalogue._index())
    place, mug = next((n, model) for n, model in enumerate(index["models"]) if model["category"] == "mug")
    index["models"].insert(place + 1, mug | {"name": "mug_999"})
    index["models"].append(mug | {"name": "zither_999", "category": "zither"})
    index["finishes"].append(index["finishes"][0] | {"name": "new_planks", "kind": "wood"})
    yield grow
    forget()


def test_a_growing_library_changes_no_released_home(grow_library):
    def drawn():
        return [generate_layout(f"val/{number}") for number in range(20)], library.models_of("mug")

    before = drawn()
    grow_library()
    assert "mug_999" in library.catalogue() and "new_planks" in library.finishes()
    assert drawn() == before


def test_a_damaged_suite_file_is_named(monkeypatch, tmp_path):
    (tmp_path / "suite.gz").write_bytes(stored.suite_file("scout80").read_bytes()[:5000])
    monkeypatch.setattr(stored, "suite_file", lambda suite: tmp_path / "suite.gz")
    monkeypatch.setattr(stored, "_lines", stored._lines.__wrapped__)
    with pytest.raises(SceneError, match=r"suite\.gz is missing or damaged.*Reinstall"):
        scout80_names()
