"""The real architectures, tiny and untrained."""

import errno
import json
import string
import sys
from unittest.mock import Mock

import gymnasium as gym
import huggingface_hub
import numpy as np
import pytest

from scout_gym.agents.registry import agent_class
from scout_gym.errors import ScoutError
from scout_gym.mapping.zero_shot import loading, networks
from scout_gym.runs import runner
from scout_gym.runs.settings import Settings
from tests.cli.conftest import scout  # noqa: F401
from tests.zero_shot import stand_ins

IMAGE = np.random.default_rng(0).integers(0, 255, (512, 512, 3), np.uint8)
WHOLE = np.array([0.0, 0, 512, 512])
ROLES = {name: role for role, name in loading.DEFAULT_NETWORKS._asdict().items()}
SMALL = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.fixture(autouse=True)
def assets(tmp_path, monkeypatch):
    folder = tmp_path / "assets"
    folder.mkdir()
    monkeypatch.setattr(huggingface_hub, "cached_assets_path", lambda *parts: kept(folder.joinpath(*parts)))
    return folder


def kept(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Folders by role. The tokens are letters."""
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("torch").manual_seed(0)
    letters = string.ascii_lowercase
    tokens = ["!", *letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    text = SMALL | {"vocab_size": 55, "max_position_embeddings": 32, "bos_token_id": 53, "eos_token_id": 54}
    hiera = {"hidden_size": 8, "embed_dim_per_stage": [8, 16, 32, 64], "blocks_per_stage": [1, 1, 1, 1]}
    sam = transformers.Sam2Config(
        vision_config={
            "backbone_config": transformers.Sam2HieraDetConfig(**hiera),
            "backbone_channel_list": [64, 32, 16, 8],
            "fpn_hidden_size": 32,
        },
        prompt_encoder_config={"hidden_size": 32},
        mask_decoder_config={"hidden_size": 32, "mlp_dim": 16, "num_attention_heads": 2},
    )
    owl = transformers.OwlViTConfig(
        text_config=text, vision_config=SMALL | {"image_size": 512}, projection_dim=16
    )
    siglip = transformers.SiglipConfig(text_config=text, vision_config=SMALL)
    models = (
        transformers.OwlViTForObjectDetection(owl),
        transformers.Sam2Model(sam),
        transformers.SiglipModel(siglip),
    )
    folders = {role: tmp_path_factory.mktemp(role) for role in loading.NetworkNames._fields}
    for folder, model in zip(folders.values(), models, strict=True):
        model.save_pretrained(folder)
        (folder / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
        (folder / "merges.txt").write_text("#version: 0.2\n")
        (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "CLIPTokenizer"}')
    return {role: str(folder) for role, folder in folders.items()}


@pytest.fixture
def unquantised(monkeypatch):
    monkeypatch.setattr(networks, "placed", lambda network, *_: network.eval().requires_grad_(False))


def test_at_its_full_size_the_proposer_gives_what_the_library_does(tiny, unquantised):
    proposer, crop = networks.Proposer(tiny["detector"]), networks.SquareCrop(IMAGE, WHOLE, 1, 512)
    boxes, scores = proposer(IMAGE, np.ones((16, 16), bool), ["mug", "sofa"])
    tokens = proposer._tokenizer(["a photo of a mug", "a photo of a sofa"], padding=True, return_tensors="pt")
    whole = proposer._network(**tokens, pixel_values=crop.tensor(networks._CLIP, proposer._network))
    middles, sizes = np.hsplit(512 * whole.pred_boxes[0].numpy(), 2)
    np.testing.assert_allclose(scores, whole.logits[0].sigmoid(), atol=1e-4)
    np.testing.assert_allclose(boxes[:, 2:], (middles + sizes / 2).clip(0, 512), atol=0.05)


def test_the_proposer_is_blind_to_the_patches_that_are_left_out(tiny):
    proposer, patches, other = networks.Proposer(tiny["detector"]), np.zeros((16, 16), bool), IMAGE.copy()
    patches[2:5, 8:] = True
    other[160:], other[:, :256] = 0, 0
    boxes, scores = proposer(IMAGE, patches, ["mug"])
    assert boxes.shape == (24, 4)
    np.testing.assert_array_equal(proposer(other, patches, ["mug"])[1], scores)
    other[64:96, 256:288] = 0
    assert (proposer(other, patches, ["mug"])[1] != scores).any()


def test_the_labeller_gives_what_the_library_does_and_reads_each_name_once(tiny, unquantised, assets):
    labeller = networks.Labeller(tiny["labeller"])
    logits = labeller(IMAGE, WHOLE, ["mug", "sofa"])
    texts = ["a photo of a mug.", "a photo of a sofa."]
    ids = labeller._tokenizer(texts, padding="max_length", max_length=32, return_tensors="pt")["input_ids"]
    pixels = networks.SquareCrop(IMAGE, WHOLE, 1, 160).tensor(networks._SIGLIP, labeller._network)
    whole = labeller._network(ids, pixels, interpolate_pos_encoding=True)
    np.testing.assert_allclose(logits, whole.logits_per_image[0], atol=1e-4)
    assert [file.stat().st_size for file in assets.glob("scout_gym/text-embeddings-v1/*/*")] == [64, 64]
    again = networks.Labeller(tiny["labeller"])
    again._embed = None
    np.testing.assert_allclose(again(IMAGE, WHOLE, ["sofa", "mug"]), logits[::-1], atol=1e-6)


def test_the_segmenters_mask_lands_where_its_crop_was(tiny, monkeypatch):
    segmenter, box = networks.Segmenter(tiny["segmenter"]), np.array([300.0, 100, 400, 200])
    forward = segmenter._network.forward

    def fills_the_prompt(**inputs):
        found, (left, top, right, bottom) = forward(**inputs), (inputs["input_boxes"][0, 0] / 4).round().int()
        found.pred_masks[:] = -1
        found.pred_masks[0, 0, 1, top:bottom, left:right] = 1
        return found

    monkeypatch.setattr(segmenter._network, "forward", fills_the_prompt)
    rows, columns = np.nonzero(segmenter(IMAGE, box))
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == pytest.approx(box, abs=2)


def test_the_explorer_env_takes_folders_and_is_not_privileged(tiny):
    options = {"detector": "zero-shot", "detector_options": tiny}
    env = gym.make("SpatialScoutExplore-v0", scene="val/2", resolution=64, max_captures=2, **options)
    env.reset(seed=0)
    assert [env.step(env.action_space.sample())[2] for _ in range(2)] == [False, True]
    assert not env.get_wrapper_attr("privileged")


def test_a_wrong_or_damaged_folder_and_a_missing_extra_are_named(tiny, tmp_path, monkeypatch):
    with pytest.raises(ScoutError, match=r"The segmenter .* model_type sam2, not siglip"):
        networks.Segmenter(tiny["labeller"])
    (tmp_path / "config.json").write_text('{"model_type": "siglip"}')
    (tmp_path / "model.safetensors").write_text("cut short")
    with pytest.raises(ScoutError, match=r"The labeller .* could not be loaded"):
        networks.Labeller(str(tmp_path))
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ScoutError, match="needs the hf extra"):
        agent_class("zero-shot")


@pytest.mark.parametrize(
    ("failure", "message"),
    [(OSError(errno.ENOSPC, "No space"), "The disk filled up"), (OSError("404"), "could not be loaded: 404")],
)
def test_a_failed_download_is_told_once_before_any_task_and_the_run_resumes(
    tiny, tmp_path, monkeypatch, capsys, failure, message
):
    def download(name, local_files_only=False, **_):
        if local_files_only:
            raise huggingface_hub.errors.LocalEntryNotFoundError(name)
        assert f"downloading the detector {name} (620 MB)" in capsys.readouterr().err
        raise failure

    def run():
        settings = Settings("zero-shot", resolution=32, max_photos=4)
        return runner.run(settings, ["val/2"], tmp_path / "run", None, 1, Mock())

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    with pytest.raises(ScoutError, match=message):
        run()
    assert not (tmp_path / "run" / "val_2").exists()
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda name, **_: tiny[ROLES[name]])
    stand_ins.install(monkeypatch.setattr)
    assert [outcome.record.status for outcome in run()] == ["complete"]


def test_the_command_takes_folders_and_stores_them_with_the_run(scout, tiny):  # noqa: F811
    command = [
        "run",
        "--scene",
        "val/2",
        "--resolution",
        64,
        "--max-photos",
        6,
        "--out",
        "run",
        "--no-report",
    ]
    flags = [word for role, folder in tiny.items() for word in (f"--{role}", folder)]
    refused = scout(*command, "--agent", "blind", *flags)
    assert refused.status == 2 and "--detector is for --agent zero-shot" in refused.err
    assert "--labeller must be a name" in scout(*command, "--agent", "zero-shot", "--labeller", "").err
    done = scout(*command, "--agent", "zero-shot", *flags)
    assert done.status == 0 and "downloading" not in done.err, done.err
    assert all(f"zero-shot: {stage}" in done.err for stage in ("searching", "labelling", "centring"))
    changed = scout(*command, "--agent", "zero-shot", *flags[:-1], "other")
    assert changed.status == 2 and "--labeller" in changed.err
