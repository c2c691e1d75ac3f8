"""The network in torch, and its loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scout_gym.mapping.vision import network
from scout_gym.training.vision.crops import Crop
from scout_gym.world.arrays import Array

# Chosen by hand on `train` and `val` homes, like the weights of the losses.
TILES = 2  # Crops are joined in squares of this side, or the network would count on a border near by.
_UNLISTED_LOGIT = -2.0  # The agent rules these out, so telling them apart matters less.
_OBJECT_WEIGHT = 6  # In the presence loss, how much more a cell with an object counts, times its own weight.
_FAIR_ERROR, _LEAST_SPREAD = 0.1, 0.01  # In spans: where the centre's loss flattens, and the spread's floor.
_NORM_MOMENTUM = 0.03  # Of the running statistics.


class CellNetwork(nn.Module):
    """Says of each cell which of `models` classes it shows, and where that object's centre is."""

    def __init__(self, models: int, bfloat16: bool = False) -> None:
        super().__init__()
        self._bfloat16 = bfloat16
        self.convolutions, self.norms = nn.ModuleDict(), nn.ModuleDict()
        for name, (before, after, kernel, stride) in network.LAYERS.items():
            self.convolutions[name] = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
            self.norms[name] = nn.BatchNorm2d(after, momentum=_NORM_MOMENTUM)
        self.geometry = nn.Linear(network.FEATURES, network.GEOMETRY)
        self.naming = nn.Linear(network.FEATURES, models)
        nn.init.zeros_(self.geometry.weight)

    def forward(self, images: Tensor) -> Tensor:
        """(N, H / 8, W / 8, FEATURES) from (N, H, W, 3) normalised images."""
        with torch.autocast("cpu", torch.bfloat16, self._bfloat16):
            features = network.wiring(
                images.permute(0, 3, 1, 2),
                lambda name, x: self.norms[name](self.convolutions[name](x)).relu_(),
                lambda x: functional.interpolate(x, scale_factor=2.0),
            )
        return features.float().permute(0, 2, 3, 1)

    def losses(self, batch: Sequence[Crop]) -> dict[str, Tensor]:
        images, model, weight, span_px, offsets_px, listed = map(np.stack, zip(*batch, strict=True))
        features = self(_tiled(network.normalised(images)))
        geometry, owned = self.geometry(features), _tiled(model) >= 0
        crop = _tiled(np.broadcast_to(np.arange(len(batch))[:, None, None], model.shape))[owned]
        presence = functional.binary_cross_entropy_with_logits(
            geometry[..., network.PRESENCE], owned.float(), 1 + _OBJECT_WEIGHT * _tiled(weight)
        )
        shares, spans, offsets = (_tiled(a)[owned] for a in (weight, span_px, offsets_px))
        shares, said = shares / shares.sum().clamp(min=1e-6), geometry[owned]
        logits = self.naming(features[owned]) + _UNLISTED_LOGIT * torch.from_numpy(~listed)[crop]
        centre = (_pixels(said[:, network.CENTRE]) - offsets[:, :2]).abs().mean(dim=1) / spans
        sides = (said[:, network.SIDES] - torch.asinh(offsets[:, 2:] / network.OFFSET_PX)).abs().mean(dim=1)
        span = (said[:, network.LOG_SPAN] - (spans / network.USUAL_SPAN_PX).log()).abs()
        spread = (said[:, network.LOG_SPREAD] - (centre.detach() + _LEAST_SPREAD).log()).abs()
        return {
            "presence": 2 * presence,
            "naming": shares @ functional.cross_entropy(logits, _tiled(model)[owned], reduction="none"),
            "centre": 2 * shares @ (1 + centre / _FAIR_ERROR).log(),
            "span": 1.5 * shares @ span,
            "sides": 0.5 * shares @ sides,
            "spread": 0.3 * shares @ spread,
        }

    @torch.no_grad()
    def arrays(self) -> dict[str, Array]:
        """The weights as `network.features` takes them, with each normalisation folded into its layer."""
        tensors = {}
        for name in network.LAYERS:
            norm = self.norms[name].state_dict()
            gain = norm["weight"] / (norm["running_var"] + 1e-5).sqrt()
            tensors[f"{name}.weight"] = (
                self.convolutions[name].state_dict()["weight"].permute(2, 3, 1, 0) * gain
            )
            tensors[f"{name}.bias"] = norm["bias"] - gain * norm["running_mean"]
        for name, head in (("geometry", self.geometry), ("naming", self.naming)):
            tensors[f"{name}.weight"], tensors[f"{name}.bias"] = head.weight.T, head.bias
        return {name: tensor.detach().numpy().copy() for name, tensor in tensors.items()}


def _pixels(output: Tensor) -> Tensor:
    return network.OFFSET_PX * output.clamp(*network.OUTPUT_RANGE).sinh()


def _tiled(crops: Array) -> Tensor:
    side, rest = crops.shape[1], crops.shape[3:]
    squares = crops.reshape(-1, TILES, TILES, side, side, *rest).swapaxes(2, 3)
    return torch.from_numpy(squares.reshape(-1, TILES * side, TILES * side, *rest))
