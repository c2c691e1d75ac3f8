import itertools

import numpy as np
import pytest

from scout_gym.agents.vision.training import crops
from scout_gym.mapping.vision import network
from scout_gym.mapping.vision.detector import VisionDetector
from scout_gym.scenes.library import catalogue
from tests.cli.conftest import scout  # noqa: F401

torch = pytest.importorskip("torch")

from scout_gym.agents.vision.training.model import Model  # noqa: E402
from scout_gym.agents.vision.training.muon import Muon  # noqa: E402


def some_crops(count):
    return list(itertools.islice(crops.crops(list(catalogue()), np.random.default_rng(0)), count))


def test_crops_come_from_train_alone_and_each_cell_lies_in_its_box(monkeypatch):
    homes, generate = [], crops.generate_layout
    monkeypatch.setattr(crops, "generate_layout", lambda name: homes.append(name) or generate(name))
    batch = some_crops(70)
    assert {name.split("/")[0] for name in homes} == {"train"}
    sides_px = np.concatenate([crop.offsets_px[crop.model >= 0, 2:] for crop in batch])
    assert len(sides_px) > 1000
    assert (sides_px * (-1, -1, 1, 1) > -network.CELL_PX / 2).all()
    assert all(crop.listed[crop.model[crop.model >= 0]].all() for crop in batch)


def test_steps_lower_the_loss_and_numpy_then_agrees_with_torch():
    torch.manual_seed(0)
    model, batch, losses = Model(len(catalogue())), some_crops(4), []
    muon = Muon(model.convolutions.parameters())
    for _ in range(6):
        model.zero_grad()
        (loss := model.losses(batch)["naming"]).backward()
        muon.step(0.03)
        losses.append(loss.item())
    assert losses[-1] < 0.85 * losses[0]
    image = batch[0].image[:64]
    expected = model.eval()(torch.from_numpy(network.normalised(image))[None])[0].detach().numpy()
    assert expected.std() > 1e-3
    np.testing.assert_allclose(network.features(model.arrays(), image), expected, atol=1e-4)


def test_the_command_writes_weights_that_load_and_never_overwrites(scout):  # noqa: F811
    command = "train-vision", "--minutes", 0.001, "--out", "new/poids é.npz"
    assert scout(*command).status == 0
    assert VisionDetector(["sofa"], "new/poids é.npz").categories == ["sofa"]
    again = scout(*command)
    assert again.status == 2
    assert "exists" in again.err
    assert "--minutes must be above 0" in scout("train-vision", "--minutes", "nan").err
