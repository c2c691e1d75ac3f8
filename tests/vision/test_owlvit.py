import functools
import json
import string
import sys

import gymnasium as gym
import numpy as np
import pytest

from scout_gym import Conditions, Episode, load_scene
from scout_gym.agents.owlvit import OwlViTAgent
from scout_gym.agents.registry import agent_class
from scout_gym.errors import ScoutError
from scout_gym.mapping import owlvit
from scout_gym.mapping.factories import detector_factory
from scout_gym.task.access import tools_for
from scout_gym.task.turns import Turns


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A folder with an untrained OWL-ViT, whose tokens are letters."""
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("torch").manual_seed(0)
    folder = tmp_path_factory.mktemp("owlvit")
    letters = string.ascii_lowercase
    tokens = ["!", *letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    (folder / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {"vocab_size": len(tokens), "max_position_embeddings": 32, "bos_token_id": 53, "eos_token_id": 54}
    config = transformers.OwlViTConfig(
        text_config=size | text, vision_config=size | {"image_size": 96}, projection_dim=16
    )
    transformers.OwlViTForObjectDetection(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.08)])
def test_the_detector_gives_the_scores_and_boxes_of_a_plain_whole_pass(
    tiny, monkeypatch, bfloat16, tolerance
):
    import torch
    import transformers

    monkeypatch.setattr(owlvit, "has_bfloat16", lambda: bfloat16)
    monkeypatch.setattr(owlvit, "_load", functools.cache(owlvit._load.__wrapped__))
    image = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    monkeypatch.setattr(owlvit, "detections_of", lambda scores, boxes, *_: (scores, boxes))
    detector = detector_factory("owlvit", {"model": tiny, "side_px": 64})(["Wall_cabinet_01", "mug"], 0)
    scores, boxes = detector("frame", image)
    tokenizer, network = owlvit._load(tiny)[0], transformers.OwlViTForObjectDetection.from_pretrained(tiny)
    tokens = tokenizer(["a photo of a wall cabinet", "a photo of a mug"], padding=True, return_tensors="pt")
    pixels = torch.from_numpy((image - owlvit._MEAN) / owlvit._DEVIATION).permute(2, 0, 1)[None]
    whole = network(**tokens, pixel_values=pixels, interpolate_pos_encoding=True)
    assert not np.allclose(scores[:, 0], scores[:, 1])
    np.testing.assert_allclose(scores, whole.logits[0].sigmoid().detach(), atol=tolerance)
    np.testing.assert_allclose(boxes, whole.pred_boxes[0].detach(), atol=tolerance)


def test_each_place_gets_its_best_name_in_the_frames_pixels():
    scores = np.array([[0.25, 0.6], [0.2, 0.0], [0.15, 0.0], [0.0, 0.0]])
    boxes = np.array([[0.5, 0.5, 0.2, 0.4], [0.51, 0.5, 0.2, 0.4], [0, 0.2, 0.2, 0.2], [0.9, 0.9, 0.1, 0.1]])
    sofa, mug = owlvit.detections_of(scores, boxes, ["mug", "sofa"], (200, 100))
    assert (sofa.category, sofa.box, sofa.confidence) == ("sofa", pytest.approx([80, 30, 120, 70]), 1)
    assert (mug.category, mug.box, mug.confidence) == (
        "mug",
        pytest.approx([0, 10, 20, 30]),
        pytest.approx(0.5),
    )


def test_a_name_that_half_fits_everything_does_not_take_anothers_object():
    scores = np.array([[0.3, 0.25], [0.3, 0.0], [0.3, 0.0]])
    boxes = np.array([[middle, 0.5, 0.1, 0.1] for middle in (0.2, 0.5, 0.8)])
    found = sorted(owlvit.detections_of(scores, boxes, ["shelves", "mug"], (100, 100)), key=lambda d: d.box)
    assert [d.category for d in found] == ["mug", "shelves", "shelves"]


def test_the_agent_plays_a_whole_episode_under_pose_noise(tiny):
    noise = Conditions(pose_noise_m=0.1, pose_noise_deg=2.0)
    episode, agent = Episode(load_scene("val/2"), 64, conditions=noise), OwlViTAgent()
    agent.model, agent.captures = tiny, 4
    agent.run(tools_for(Turns(episode, 100)), 0)
    assert episode.finished
    assert len(episode.frames) == 5


def test_the_explorer_env_takes_it_and_is_not_privileged(tiny):
    options = {"detector": "owlvit", "detector_options": {"model": tiny, "side_px": 64}}
    env = gym.make("SpatialScoutExplore-v0", scene="val/2", resolution=64, max_captures=3, **options)
    env.reset(seed=0)
    env.action_space.seed(0)
    assert [env.step(env.action_space.sample())[2] for _ in range(3)] == [False, False, True]
    assert not env.get_wrapper_attr("privileged")


def test_a_folder_with_no_model_and_a_missing_extra_are_named(tiny, tmp_path, monkeypatch):
    with pytest.raises(ScoutError, match=r"could not be loaded: .* the model_type owlvit"):
        owlvit.OwlViTDetector(["mug"], str(tmp_path))
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ScoutError, match=r"\.\[hf\]"):
        owlvit.OwlViTDetector(["mug"], str(tmp_path))


def test_the_agent_is_refused_before_any_task_without_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ScoutError, match="needs the hf extra"):
        agent_class("owlvit")
