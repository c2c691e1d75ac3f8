"""The network after its convolutions, written once for NumPy and torch: `xp` is either module.

For each entity, it weighs every 8 px cell of the photo, by the cell's likeness to the entity's category and
by where the cell points relative to the anchors. That map picks the pixel, and its summary picks the tool.
Shapes: N observations, E entities, C cells.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from scout_gym.agents.pointer.inputs import CAMERA_FEATURES, ENTITY_FEATURES, Tables
from scout_gym.envs.pointing.actions import CHOICES
from scout_gym.envs.pointing.observations import EntityColumn as Column
from scout_gym.mapping.vision import network as cells
from scout_gym.task.tools import TOOL_NAMES
from scout_gym.world.arrays import Array

Weights = Mapping[str, Any]

# Chosen by hand. Stored weights depend on them.
CATEGORIES = 320  # Codes from here on are taken for 0, which is an unknown category's.
HIDDEN = 128
_CUES = 8  # The terms of a cell's logit.
_WIDE_PX, _LEAST_PX = 24.0, 3.0  # How far from an anchor counts as near: loosely, and at the least.
_VOTERS = 32  # The likeliest cells, which alone make up the distribution over pixels.
_LEAST_DEVIATION_PX = 0.5
_FORBIDDEN = -1e4  # A logit.

LINEARS = {  # Inputs and outputs.
    "gates": (ENTITY_FEATURES, _CUES),
    "entity": (ENTITY_FEATURES + _CUES + 2, HIDDEN),
    "entity_camera": (CAMERA_FEATURES, HIDDEN),
    "entity2": (HIDDEN, HIDDEN),
    "whole": (CAMERA_FEATURES + 2 * HIDDEN, HIDDEN),
    "whole2": (HIDDEN, HIDDEN),
    "row": (HIDDEN, HIDDEN),
    "row_whole": (HIDDEN, HIDDEN),
    "no_entity": (HIDDEN, HIDDEN),
    "tools": (HIDDEN, len(TOOL_NAMES)),
    "arguments": (HIDDEN, sum(CHOICES.values())),
}
ARGUMENT_SLICES = {
    name: slice(end - size, end)
    for (name, size), end in zip(CHOICES.items(), np.cumsum(list(CHOICES.values())).tolist(), strict=True)
}


class CellView(NamedTuple):
    """What depends on the photo and the list alone."""

    likeness: Any
    """(N, E, C) the log-probability that a cell shows an object of the entity's category."""
    votes_px: Any
    """(N, C, 2) where each cell puts the centre of what it shows."""
    log_spans: Any
    log_spreads: Any
    """(N, C) the size of that, and the vote's error as a share of it."""


class Decision(NamedTuple):
    logits: Any
    """(N, 1 + E, tools) of each pair of an entity and a tool."""
    rows: Any
    """(N, 1 + E, HIDDEN) from which each entity's arguments come."""
    maps: Any
    """(N, E, C) logits."""
    whole: Any
    """(N, HIDDEN)"""


def see(xp: Any, weights: Weights, features: Any, categories: Array, listed: Array) -> CellView:
    """From the convolutions' (N, rows, columns, channels), and (N, E) codes and flags."""
    count, rows, columns, channels = features.shape
    features, codes = features.reshape(count, -1, channels), np.where(categories < CATEGORIES, categories, 0)
    said = linear(weights, "geometry", features)
    bounded = said.clip(*cells.OUTPUT_RANGE)
    middles_px = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * cells.CELL_PX
    votes_px = _like(xp, middles_px, said) + cells.OFFSET_PX * xp.sinh(bounded[..., cells.CENTRE])

    names = (
        weights["naming.weight"].T[codes] @ features.swapaxes(1, 2) + weights["naming.bias"][codes][..., None]
    )
    # The listed categories compete for a cell, each once however many entities have it.
    copies = ((codes[:, None] == codes[..., None]) * listed[:, None]).sum(axis=2).clip(min=1)
    shares = np.where(listed, -np.log(copies), _FORBIDDEN)[..., None]
    presence = said[:, None, :, cells.PRESENCE]
    likeness = (
        names - log_sum_exp(xp, names + _like(xp, shares, said), 1) - xp.logaddexp(0 * presence, -presence)
    )
    return CellView(likeness, votes_px, bounded[..., cells.LOG_SPAN], bounded[..., cells.LOG_SPREAD])


def decide(xp: Any, weights: Weights, sight: CellView, tables: Tables, size_px: tuple[int, int]) -> Decision:
    def layer(name: str, *inputs: Any) -> Any:
        return linear(weights, name, xp.concatenate(inputs, axis=-1))

    own, camera, listed, in_focus, allowed = (
        _like(xp, array, sight.likeness)
        for array in (
            tables.entity_features(),
            tables.camera_features(),
            tables.listed[..., None],
            tables.entities[..., Column.IN_FOCUS, None],
            tables.allowed,
        )
    )
    cues = _cues(xp, sight, tables, size_px)
    maps = sight.likeness + (layer("gates", own)[:, :, None] @ cues)[:, :, 0]
    total = log_sum_exp(xp, maps, 2)
    expected = (cues @ _exp(xp, maps - total)[..., None])[..., 0]
    strength = total.clip(-12, 12)

    entity = layer("entity", own, expected, strength / 4, xp.tanh(strength))
    entity = (entity + layer("entity_camera", camera)[:, None]).clip(min=0)
    entity = entity + layer("entity2", entity).clip(min=0)
    pooled = xp.amax(entity * listed, axis=1), (entity * in_focus).sum(axis=1)
    whole = layer("whole", camera, *pooled).clip(min=0)
    whole = whole + layer("whole2", whole).clip(min=0)
    rows = layer("no_entity", whole)[:, None], layer("row", entity) + layer("row_whole", whole)[:, None]
    hidden = xp.concatenate(rows, axis=1).clip(min=0)
    return Decision(layer("tools", hidden) + _FORBIDDEN * (1 - allowed), hidden, maps, whole)


def _cues(xp: Any, sight: CellView, tables: Tables, size_px: tuple[int, int]) -> Any:
    """(N, E, _CUES, C). Anchors tell one twin from another, and say which objects are already taken."""
    table, votes_px = tables.entities, sight.votes_px
    anchors_px = _like(xp, table[..., None, Column.ANCHOR_U : Column.ANCHOR_V + 1], votes_px)
    ahead = _like(xp, table[..., Column.ANCHOR_AHEAD, None], votes_px)
    gaps_px2 = sum((votes_px[:, None, :, axis] - anchors_px[..., axis]) ** 2 for axis in (0, 1))
    reach_px = _LEAST_PX + cells.USUAL_SPAN_PX / 4 * xp.exp(sight.log_spans)[:, None]
    near, nearby = (ahead / (1 + gaps_px2 / scale_px**2) for scale_px in (reach_px, _WIDE_PX))

    takers = table[:, None, :, Column.SUBMITTED] * (1 - np.eye(table.shape[1]))
    twins = tables.groups[:, None] == tables.groups[..., None]
    taken = [(_like(xp, takers * kind, near) @ near).clip(max=1) for kind in (twins, ~twins)]
    half_px = _like(xp, np.array(size_px) / 2, near)
    outside = (xp.amax(abs(votes_px - half_px) - half_px, axis=2) / cells.CELL_PX + 1).clip(0, 2)
    of_cells = (xp.broadcast_to(cue[:, None], near.shape) for cue in (outside, *sight[2:]))
    return xp.stack([sight.likeness.clip(min=-12) / 4, near, nearby, *taken, *of_cells], axis=2)


def pixel_map(xp: Any, logits: Any, sight: CellView, size_px: tuple[int, int]) -> Any:
    """(N, height, width) probabilities, from one entity's (N, C) logits: a Gaussian round each vote."""
    chosen = np.arange(len(logits))[:, None], xp.argsort(-logits)[:, :_VOTERS]
    spreads_px = cells.USUAL_SPAN_PX * xp.exp(sight.log_spans[chosen] + sight.log_spreads[chosen])
    bells = []
    for axis, side_px in enumerate(size_px):
        gaps_px = _like(xp, np.arange(side_px) + 0.5, logits) - sight.votes_px[chosen][..., axis, None]
        bells.append(softmax(xp, -((gaps_px / (_LEAST_DEVIATION_PX + spreads_px[..., None])) ** 2) / 2))
    across, down = bells
    return (softmax(xp, logits[chosen])[..., None] * down).swapaxes(1, 2) @ across


def linear(weights: Weights, name: str, x: Any) -> Any:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def log_sum_exp(xp: Any, x: Any, axis: int) -> Any:
    most = xp.amax(x, axis=axis, keepdims=True)
    return most + xp.log(_exp(xp, x - most).sum(axis=axis, keepdims=True))


def softmax(xp: Any, x: Any) -> Any:
    return _exp(xp, x - log_sum_exp(xp, x, -1))


def _exp(xp: Any, x: Any) -> Any:
    """Of numbers up to 0. The floor keeps products clear of subnormal floats, which are very slow."""
    return xp.exp(x.clip(min=-25))


def _like(xp: Any, array: Array, other: Any) -> Any:
    return xp.asarray(array.astype(np.float32), device=other.device)
