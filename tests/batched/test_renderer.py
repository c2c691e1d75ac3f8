"""`BatchRenderer`: on the CPU against single frames, and the GPU's source against the CPU."""

import multiprocessing
import pickle
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
import torch

from scout_gym import BatchRenderer, Episode, ScoutError, load_scene
from scout_gym._jit.cuda import gpu_obstacle
from scout_gym.render.cuda.bvh import MAX_DEPTH, build_tree
from scout_gym.render.cuda.records import LEAF_BITS
from scout_gym.world.camera import Pose
from scout_gym.world.lighting import Lighting
from scout_gym.world.mesh import Material, Texture
from tests.batched.gpu import GPUS
from tests.render.test_rasterizer import screen
from tests.support import cube, placed, scene_of


def views(scenes, each, spread_m=0.7):
    rng = np.random.default_rng(0)
    indices = rng.permutation(np.repeat(np.arange(len(scenes)), each))
    starts = np.array([scene.camera_start for scene in scenes])[indices]
    return indices, starts + rng.uniform(-1, 1, starts.shape) * (spread_m, spread_m, 0.3, 180, 30)


def homes():
    return [load_scene(f"val/{number}", distractors=number == 1) for number in range(4)]


def glass_and_cut_outs():
    """Panes, lace and shadows in front of one another, a mirrored box and a flattened one, under a sky."""
    rng = np.random.default_rng(0)
    lace = rng.integers(256, size=(8, 8, 4)).repeat(8, 0).repeat(8, 1)
    shadow = Material((0, 0, 0), opacity=0.4, alpha_mode="overlay")
    looks = {
        1.5: Material((0.2, 0.9, 0.4), opacity=0.3, alpha_mode="blend", double_sided=True),
        2.0: Material(texture=Texture(lace, ("mirror", "clamp")), alpha_mode="mask", double_sided=True),
        2.5: Material(texture=Texture(lace[::-1]), alpha_mode="blend"),
        3.98: shadow,
        4.0: Material(texture=Texture(lace[..., :3])),
    }
    shifts = 2.3, -0.5, -2.2, -0.6, 0.0
    layers = [
        replace(screen(look, x, 2), model_to_world=placed((0, y, 0)))
        for (x, look), y in zip(looks.items(), shifts, strict=True)
    ]
    lit = Material((0.9, 0.6, 0.2))
    boxes = (
        cube("mirrored", (1, 1, -0.4), (0.3, -0.3, 0.3), lit),
        cube("flat", (1, -0.7, -0.4), (0.6, 0.6, 0), lit),
    )
    scene = scene_of(*layers, replace(layers[3], id="the same shadow again"), *boxes)
    return replace(scene, lighting=Lighting(background=(0.2, 0.4, 0.7)))


@pytest.mark.parametrize(("resolution", "antialias"), [(64, False), ((33, 17), False), ((30, 21), True)])
def test_frames_are_those_of_an_episode_on_any_number_of_threads(resolution, antialias):
    scenes = [*homes(), glass_and_cut_outs()]
    indices, poses = views(scenes, 12)
    renderers = [Episode(scene, resolution, antialias=antialias).renderer for scene in scenes]
    shots = [(renderers[index], Pose(*pose)) for index, pose in zip(indices, poses, strict=True)]
    expected = [(renderer.rgb(pose), *renderer.labels(pose)) for renderer, pose in shots]
    for threads in (1, 2, 7):
        renderer = BatchRenderer(scenes, resolution, antialias, num_threads=threads)
        frames = renderer.render(indices, poses, depth=True, ids=True)
        for batch, singles in zip(frames, zip(*expected, strict=True), strict=True):
            # A cut-out behind glass may take another mip level in a pass for labels alone.
            exact = (indices < 4) | (batch is frames.rgb)
            np.testing.assert_array_equal(batch[exact], np.array(singles)[exact], strict=True)
            assert (batch == singles)[~exact].sum() >= 0.999 * batch[~exact].size
    alone = renderer.render(indices.tolist(), torch.tensor(poses))
    assert (alone.depth, alone.ids) == (None, None) and not np.shares_memory(alone.rgb, frames.rgb)
    np.testing.assert_array_equal(alone.rgb, frames.rgb)


@pytest.mark.parametrize("keep", [lambda rgb: rgb[1:, 2], torch.from_numpy, memoryview])
def test_a_large_batchs_memory_is_used_again_only_once_nothing_refers_to_it(keep, monkeypatch):
    monkeypatch.setattr("scout_gym.render.scratch._LARGE_BYTES", 1)
    renderer, batch = BatchRenderer(homes(), 16), views(homes(), 2)
    rgb = renderer.render(*batch).rgb
    address, kept = rgb.ctypes.data, keep(rgb)
    del rgb
    second = renderer.render(*batch).rgb
    assert not np.shares_memory(second, np.asarray(kept))
    del kept
    assert renderer.render(*batch).rgb.ctypes.data == address


def test_python_runs_while_a_batch_is_drawn():
    scenes = homes()
    renderer, batch, done = BatchRenderer(scenes, 256, num_threads=1), views(scenes, 100), []
    renderer.render(*batch)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now this thread runs again only if the other lets go of the GIL.
    try:
        started = threading.Event()
        draw = renderer._backend._draw
        renderer._backend._draw = lambda *arguments: (started.set(), draw(*arguments), done.append(True))
        (thread := threading.Thread(target=renderer.render, args=batch)).start()
        started.wait()
        ran_meanwhile = not done
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert ran_meanwhile and done


def test_a_copy_and_a_forked_child_draw_the_same():
    renderer, batch = BatchRenderer(homes(), 32, num_threads=2), views(homes(), 4)
    expected, context = renderer.render(*batch).rgb, multiprocessing.get_context("fork")
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(renderer)).render(*batch).rgb, expected)
    child = context.Process(target=lambda: sys.exit(int((renderer.render(*batch).rgb != expected).any())))
    child.start()
    child.join(60)
    assert child.exitcode == 0


def assert_draws_as_the_rasterizer(device, scenes, batch, resolution=96, antialias=False):
    ours = BatchRenderer(scenes, resolution, antialias).render(*batch, depth=True, ids=True)
    tensors = BatchRenderer(scenes, resolution, antialias, device).render(*batch, depth=True, ids=True)
    assert [tensor.dtype for tensor in tensors] == [torch.uint8, torch.float32, torch.int32]
    assert all(tensor.is_cuda == (device == "cuda") for tensor in tensors)
    rgb, depth, ids = (tensor.cpu().numpy() for tensor in tensors)
    figures = (ids == ours.ids).mean(), np.abs(rgb.astype(int) - ours.rgb).mean()
    print(f"ids {figures[0]:.5%}, mean colour error {figures[1]:.3f}")
    assert figures[0] >= 0.999 and figures[1] < 0.5
    assert np.isclose(depth, ours.depth, rtol=1e-3).mean() >= 0.999
    return ours


@pytest.mark.parametrize("device", GPUS)
@pytest.mark.parametrize(("resolution", "antialias"), [(96, False), ((45, 30), True)])
def test_the_gpu_draws_homes_as_the_rasterizer_does(device, resolution, antialias):
    frames = assert_draws_as_the_rasterizer(device, homes(), views(homes(), 8), resolution, antialias)
    assert len(np.unique(frames.ids)) > 30


@pytest.mark.parametrize("device", GPUS)
def test_the_gpu_draws_glass_and_cut_outs_as_the_rasterizer_does(device):
    scene = glass_and_cut_outs()
    indices, poses = views([scene], 16)
    poses[:, 3] /= 5
    poses[::4, [0, 3]] += 3.2, 180  # From behind, where only double-sided faces show.
    frames = assert_draws_as_the_rasterizer(device, [scene], (indices, poses))
    assert set(np.unique(frames.ids)) == {-1, 0, 1, 2, 4, 6, 7}  # All but the shadows.


@pytest.mark.parametrize("device", GPUS)
def test_the_gpu_draws_replicacad_as_the_rasterizer_does(device, outside_cases):
    scenes = [
        load_scene(f"paper80/replicacad_apt_{n}", data=outside_cases / "paper" / "data") for n in (0, 1)
    ]
    frames = assert_draws_as_the_rasterizer(device, scenes, views(scenes, 12))
    assert len(np.unique(frames.ids)) > 20


@pytest.mark.parametrize("centres", [np.zeros(300), 1.5 ** np.arange(200.0), np.arange(1000.0), np.ones(1)])
def test_a_tree_holds_every_box_once_and_fits_a_rays_stack(centres):
    boxes = centres[:, None, None] * [1, 0, 0] + [[-0.1], [0.1]]
    nodes, order = build_tree(boxes, 1)
    found, waiting = [], [(0, 1)]
    while waiting:
        number, depth = waiting.pop()
        assert depth <= MAX_DEPTH
        for child in nodes["child"][number].tolist():
            first, count = divmod(~child, 1 << LEAF_BITS)
            waiting += [(child, depth + 1)] * (child >= 0)
            found += order[first : first + count].tolist() * (child < 0)
    assert sorted(found) == list(range(len(centres)))


@pytest.mark.parametrize(
    ("indices", "poses", "message"),
    [
        ([1], [[0] * 5], "holds 1, but the scenes are 0 to 0"),
        ([-1], [[0] * 5], "holds -1"),
        ([0.0], [[0] * 5], "whole numbers"),
        ([], [], "one or more"),
        ([0, 0], [[0] * 5], "2 scene_indices, but 1 poses"),
        ([0], [0] * 5, r"not of shape \(5,\)"),
        ([0, 0], [[0] * 5, [0, 0, np.nan, 0, 0]], "Pose 1 is"),
        ([0, 0], [[0] * 5, [0]], "poses must be an array of numbers"),
        (["val/0"], [[0] * 5], "scene_indices must be an array of numbers"),
    ],
)
def test_a_bad_batch_is_named(indices, poses, message):
    with pytest.raises(ScoutError, match=message):
        BatchRenderer([load_scene("val/0")]).render(indices, poses)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"scenes": ["val/0"]}, "from load_scene"),
        ({"scenes": []}, "from load_scene"),
        ({"device": "gpu"}, '"cpu", "cuda" or "cuda:N"'),
        ({"num_threads": 0}, "num_threads"),
        ({"device": "cuda", "num_threads": 2}, 'num_threads is for device="cpu"'),
    ],
)
def test_a_bad_setting_is_named(keywords, message):
    with pytest.raises(ScoutError, match=message):
        BatchRenderer(**{"scenes": homes()} | keywords)


@pytest.mark.skipif(not gpu_obstacle(), reason="needs a machine with no GPU")
def test_cuda_without_a_gpu_gets_one_message():
    with pytest.raises(ScoutError, match=r'^device="cuda" needs an NVIDIA GPU, and .* works anywhere\.$'):
        BatchRenderer(homes(), device=torch.device("cuda:0"))
