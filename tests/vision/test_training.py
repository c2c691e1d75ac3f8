import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest

from scout_gym.mapping.vision import network
from scout_gym.mapping.vision.detector import VisionDetector
from scout_gym.mapping.vision.network import SHIPPED, load_weights
from scout_gym.scenes.library import edition
from scout_gym.training.vision import crops
from tests.cli.conftest import scout  # noqa: F401
from tests.support import DATA

torch = pytest.importorskip("torch")

from scout_gym.training import checkpoint  # noqa: E402
from scout_gym.training.vision import trainer  # noqa: E402
from scout_gym.training.vision.network import CellNetwork  # noqa: E402
from scout_gym.training.vision.trainer import Muon  # noqa: E402


def some_crops(count):
    return list(
        itertools.islice(
            crops.crops(list(edition(1).models), np.zeros(len(edition(1).models)), np.random.default_rng(0)),
            count,
        )
    )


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
    model, batch, losses = CellNetwork(len(edition(1).models)), some_crops(4), []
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


def test_an_interrupted_training_resumes_to_the_same_weights(scout, monkeypatch):  # noqa: F811
    monkeypatch.setattr(trainer, "_STEPS_PER_ROUND", 2)
    monkeypatch.setattr(trainer, "BATCH", 4)
    assert scout("train-vision", "--steps", 3, "--out", "unbroken.npz").status == 0
    command, save = ("train-vision", "--steps", 3, "--out", "new/poids é.npz"), checkpoint.save

    def save_and_stop(*arguments, **notes):
        save(*arguments, **notes)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "save", save_and_stop)
        assert scout(*command).status == 1
    other = scout(*command, "--seed", 1)
    assert (other.status, "--seed was 0 and is now 1" in other.err) == (2, True)
    resumed = scout(*command)
    assert (resumed.status, "Step 2 " in resumed.err, "Step 3 " in resumed.err) == (0, False, True)
    assert [path.name for path in Path("new").iterdir()] == ["poids é.npz"]
    np.testing.assert_equal(load_weights("new/poids é.npz"), load_weights("unbroken.npz"))
    assert VisionDetector(["sofa"], "new/poids é.npz").categories == ["sofa"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("vision.npz", b"precious", "exists"),
        ("vision.npz.checkpoint", b"cut", "cannot be read"),
        ("vision.npz.checkpoint", SHIPPED.read_bytes(), "not a checkpoint of this"),
    ],
    ids=["weights", "damaged checkpoint", "foreign checkpoint"],
)
def test_what_is_in_the_way_is_named_and_kept(scout, name, content, message):  # noqa: F811
    Path(name).write_bytes(content)
    done = scout("train-vision")
    assert (done.status, message in done.err, Path(name).read_bytes()) == (2, True, content)


def test_a_checkpoint_and_weights_of_format_1_open(scout):  # noqa: F811
    """The samples' large arrays are zeroed, which keeps them small."""
    shutil.copy(DATA / "vision" / "v1.npz.checkpoint", "vision.npz.checkpoint")
    done = scout("train-vision", "--steps", 2)
    assert (done.status, "Step " in done.err) == (0, False)
    for weights in ("vision.npz", DATA / "vision" / "v1.npz"):
        assert VisionDetector(["sofa"], weights).categories == ["sofa"]
