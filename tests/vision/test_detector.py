import gymnasium as gym
import numpy as np
import pytest

from scout_gym import load_scene
from scout_gym.errors import ScoutError
from scout_gym.mapping.vision.detector import VisionDetector
from scout_gym.mapping.vision.network import FORMAT_VERSION, SHIPPED, load_weights
from scout_gym.render import Rasterizer
from scout_gym.scenes.library import edition
from scout_gym.world.camera import Intrinsics


def test_boxes_name_and_surround_much_of_what_start_photos_show():
    hits = []
    for scene in (load_scene(f"val/{n}") for n in range(10)):
        renderer = Rasterizer(scene, Intrinsics(512, 384))
        ids = renderer.labels(scene.camera_start).ids
        found = VisionDetector(t.category for t in scene.targets)("frame", renderer.rgb(scene.camera_start))
        for target in scene.targets:
            rows, columns = np.nonzero(ids == scene.instances.index(target))
            if len(rows) > 400:
                box = np.array([columns.min(), rows.min(), columns.max(), rows.max()])
                slack_px = 0.25 * (box[2:] - box[:2]).max()
                hits.append(
                    any(
                        d.category == target.category and np.abs(box - d.box).mean() < slack_px for d in found
                    )
                )
    assert len(hits) > 20
    assert np.mean(hits) > 0.4


def test_a_bare_wall_or_an_unknown_list_gives_nothing():
    wall = np.full((256, 256, 3), (200, 190, 170), np.uint8)
    assert VisionDetector()("frame", wall) == []
    noise = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    assert VisionDetector(["flux_capacitor"])("frame", noise) == []


@pytest.mark.parametrize(
    "image", [np.zeros((32, 32)), np.zeros((32, 32, 3)), np.zeros((32, 32, 4), "u1"), None]
)
def test_what_is_not_an_rgb_image_is_refused(image):
    with pytest.raises(ScoutError, match="HxWx3 uint8"):
        VisionDetector()("frame", image)


def test_the_shipped_weights_are_small_and_name_library_models():
    assert SHIPPED.stat().st_size < 15e6
    assert set(load_weights()["models"].tolist()) <= set(edition(1).models)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "scout train-vision"),
        (lambda path: path.write_bytes(SHIPPED.read_bytes()[:9999]), "cannot be read"),
        (lambda path: np.savez(path, models=np.array([{}], object)), "cannot be read"),
        (lambda path: np.savez(path, format_version=FORMAT_VERSION + 1), "Upgrade"),
        (lambda path: np.savez(path, format_version=FORMAT_VERSION), "lacks 'models'"),
        (
            lambda path: np.savez(path, **dict(np.load(SHIPPED)) | {"head.bias": np.zeros(3)}),
            "needs 'head.bias'",
        ),
    ],
)
def test_unusable_weights_are_refused_by_name(tmp_path, write, message):
    write(path := tmp_path / "mes poids.npz")
    with pytest.raises(ScoutError, match=f"mes poids.npz.*{message}"):
        VisionDetector(weights=path)


def test_the_explorer_env_maps_with_it_and_is_not_privileged():
    env = gym.make(
        "SpatialScoutExplore-v0", scene="val/2", detector="vision", resolution=256, max_captures=24
    )
    env.reset(seed=0)
    env.action_space.seed(0)
    assert sum(env.step(env.action_space.sample())[1] for _ in range(24)) > 0
    assert not env.get_wrapper_attr("privileged")
