"""Whatever is in a file, loading gives a scene that renders or a SceneError; never anything else."""

import copy
import json
import re
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scout_gym.errors import SceneError
from scout_gym.render import Rasterizer
from scout_gym.scenes.references import load_scene
from scout_gym.world.camera import Intrinsics
from tests.scenes import habitat_files
from tests.scenes.gltf_files import elaborate, fresh
from tests.scenes.paper_files import URDF, write_download

pytestmark = pytest.mark.filterwarnings("error", "ignore::scout_gym.errors.SceneWarning")

REMOVE = object()
VALUES = st.one_of(
    st.integers(-1, 13),
    st.sampled_from([REMOVE, None, True, [], {}, [0], [0, 0, 0], 5120, 5123, 5126, 2**31, 2**70, 10**400]),
    st.sampled_from([1e12, -1e12, 1e-300, 1e308, 0.5, float("nan"), float("inf")]),
    st.sampled_from(
        ["", "..", "/", "*", "a\0b", "\ud800", "x" * 300, "VEC4", "SCALAR", "data:", "data:;base64,A"]
    ),
)


def places_in(value, place=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in items:
        yield (*place, key)
        yield from places_in(item, (*place, key))


def mutated(draw, tree):
    tree = copy.deepcopy(tree)
    for _ in range(draw(st.integers(1, 3))):
        if not tree:
            break
        *path, last = draw(st.sampled_from(list(places_in(tree))))
        parent, value = tree, draw(VALUES)
        for key in path:
            parent = parent[key]
        if value is REMOVE:
            del parent[last]
        else:
            parent[last] = copy.deepcopy(value)
    return tree


def assert_renders_or_is_refused(reference, **keywords):
    try:
        scene = load_scene(reference, **keywords)
    except SceneError as error:
        assert re.search(r"\.(glb|json|urdf)|paper80", str(error)), "the message must name the file"
        str(error).encode()
        return
    assert scene.targets and scene.target_radius_m < float("inf")
    assert Rasterizer(scene, Intrinsics(16, 16)).rgb(scene.camera_start).shape == (16, 16, 3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_download(tmp_path_factory.mktemp("fuzz"))


@settings(max_examples=400)
@given(st.data())
def test_any_gltf_json(folder, data):
    file = elaborate()
    file.tree = mutated(data.draw, file.tree)
    assert_renders_or_is_refused(file.save(fresh(folder)))


@settings(max_examples=300)
@given(st.data())
def test_any_glb_bytes(folder, data):
    file = elaborate()
    content = bytearray(file.glb())
    headers, binary = st.integers(0, 19), st.integers(len(content) - len(file.binary) - 8, len(content) - 1)
    for place in data.draw(st.lists(headers | binary | binary, min_size=1, max_size=6)):
        content[place] = data.draw(st.sampled_from([0, 1, 0x7F, 0x80, 0xFF]))
    path = fresh(folder)
    path.write_bytes(content)
    assert_renders_or_is_refused(path)


@contextmanager
def replaced(path, text):
    original = path.read_bytes()
    path.unlink()
    path.write_text(text)
    try:
        yield
    finally:
        path.write_bytes(original)


def assert_survives(folder, path, text):
    with replaced(path, text):
        assert_renders_or_is_refused(
            f"paper80/{'ithor' if 'ai2thor' in str(path) else 'replica'}", data=folder
        )


@settings(max_examples=200)
@given(st.data())
def test_any_data_set_json(folder, data):
    path = data.draw(st.sampled_from(sorted(folder.rglob("*.json"))))
    assert_survives(folder, path, json.dumps(mutated(data.draw, json.loads(path.read_text()))))


def garbled(draw, urdf):
    words = re.split(r'(["<> ])', urdf)
    for place in draw(
        st.lists(st.sampled_from([n for n, word in enumerate(words) if word.strip()]), max_size=2)
    ):
        words[place] = draw(
            st.sampled_from(["", "nan", "9e11", "0", "root", "drawer", "link", "..", "<", "&x;"])
        )
    return "".join(words)


@settings(max_examples=120)
@given(st.data())
def test_any_urdf(folder, data):
    assert_survives(folder, next(folder.rglob("*.urdf")), garbled(data.draw, URDF))


@pytest.fixture(scope="module")
def habitat(tmp_path_factory):
    return habitat_files.write_data_set(tmp_path_factory.mktemp("habitat"))


@settings(max_examples=300)
@given(st.data())
def test_any_habitat_json(habitat, data):
    main = [habitat / habitat_files.CONFIG, habitat / habitat_files.SCENE]
    path = data.draw(st.sampled_from(main * 2 + sorted(habitat.rglob("*.json"))))
    with replaced(path, json.dumps(mutated(data.draw, json.loads(path.read_text())))):
        assert_renders_or_is_refused(main[1], camera_start=habitat_files.START)


@settings(max_examples=150)
@given(st.data())
def test_any_urdf_with_its_joints_posed(habitat, data):
    with replaced(habitat / habitat_files.CHEST, garbled(data.draw, habitat_files.URDF)):
        assert_renders_or_is_refused(habitat / habitat_files.SCENE, camera_start=habitat_files.START)
