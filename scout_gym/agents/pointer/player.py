"""A trained pointer without torch: its file, its policy, and its agent for `scout run`."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image

from scout_gym._arrays import Arrays, checked_weights, read_arrays, write_arrays
from scout_gym.agents.pointer import network
from scout_gym.agents.pointer.inputs import Tables
from scout_gym.envs.observations import Observation
from scout_gym.envs.pointing.actions import MARK, NO_ENTITY, PointingAction, arguments_of
from scout_gym.envs.pointing.memory import PointingMemory
from scout_gym.envs.pointing.observations import EntityColumn as Column
from scout_gym.errors import ScoutError
from scout_gym.mapping.vision import network as cells
from scout_gym.scenes.library import category_codes
from scout_gym.task.access import Tools
from scout_gym.task.conditions import with_ids
from scout_gym.world.arrays import Array, Image

FORMAT_VERSION = 1
POINTER_MARK = "pointer"
"""The array by which its file is told from an explorer's."""
SHIPPED = Path(__file__).parents[1] / "explorers" / "data" / "pointer.npz"
HEIGHT_PX = 128
"""Of the photos that it learns from. Others are scaled to it."""
MAX_STEPS, OPEN_LIST_ROWS = 500, 40  # The env's defaults.
_ADVICE = "Give a file that `scout train pointer` wrote."


class Pointer(NamedTuple):
    weights: Mapping[str, Array]

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Pointer":
        return cls.of(path, read_arrays(path, FORMAT_VERSION, _ADVICE))

    @classmethod
    def of(cls, path: Path, arrays: Arrays) -> "Pointer":
        shapes = cells.shapes(network.CATEGORIES)
        for name, shape in network.LINEARS.items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[1:]}
        return cls(checked_weights(path, arrays, shapes, _ADVICE))

    def save(self, path: Path) -> None:
        halves = {name: array.astype(np.float16) for name, array in self.weights.items()}
        write_arrays(path, FORMAT_VERSION, halves | {POINTER_MARK: True}, compress=True)

    def policy(self, seed: int = 0) -> "GreedyPointer":
        """From an observation of `action_mode="pointing"` to the likeliest action. It needs no seed."""
        return GreedyPointer(self.weights)


class GreedyPointer:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights
        self._seen: tuple[bytes, bytes] | None = None

    def look(self, observation: Observation) -> tuple[network.CellView, Tables]:
        """The convolutions run only for a new photo. Both results are a batch of one, in scaled pixels."""
        if "entities" not in observation or "marks" not in observation:
            raise ScoutError('pointer needs the observations of SpatialScout-v0 with action_mode="pointing".')
        tables, photo = (
            Tables.of({key: value[None] for key, value in observation.items()}),
            observation["rgb"],
        )
        if (seen := (photo.tobytes(), tables.categories.tobytes())) != self._seen:
            scaled = _scaled(photo)
            self._seen, self._size_px = seen, (scaled.shape[1], scaled.shape[0])
            self._zoom = np.divide(photo.shape[1::-1], self._size_px)
            features = cells.features(self._weights, scaled)[None]
            self._sight = network.see(np, self._weights, features, tables.categories, tables.listed)
        tables.entities[..., Column.ANCHOR_U : Column.ANCHOR_V + 1] /= self._zoom
        return self._sight, tables

    def __call__(self, observation: Observation) -> Array:
        sight, tables = self.look(observation)
        decision = network.decide(np, self._weights, sight, tables, self._size_px)
        odds = network.softmax(np, decision.logits.ravel()).reshape(decision.logits.shape[1:])
        tool = int(odds.sum(axis=0).argmax())  # Twins split a tool's odds, so the tool comes first.
        entity = int(odds[:, tool].argmax())
        logits = network.linear(self._weights, "arguments", decision.rows[0, entity])
        names = network.ARGUMENT_SLICES.keys() & arguments_of(tool, entity != NO_ENTITY)
        chosen = {name: int(logits[network.ARGUMENT_SLICES[name]].argmax()) for name in names}
        if tool == MARK:
            pixels = network.pixel_map(np, decision.maps[:, entity - 1], sight, self._size_px)[0]
            v, u = np.unravel_index(pixels.argmax(), pixels.shape)
            chosen["u"], chosen["v"] = (self._zoom * (u + 0.5, v + 0.5)).astype(int).tolist()
        return np.array(PointingAction(tool, entity, **chosen))


def _scaled(photo: Image) -> Image:
    height, width, _ = photo.shape
    steps = max(round(width * HEIGHT_PX / height / cells.SIDE_STEP_PX), 1)
    size = steps * cells.SIDE_STEP_PX, HEIGHT_PX
    return np.asarray(PIL.Image.fromarray(photo).resize(size, PIL.Image.Resampling.BOX))


class PointerAgent:
    """Plays as it would in `SpatialScout-v0`: a call for each turn, for up to 500 steps."""

    weights_file = SHIPPED

    def __init__(self) -> None:
        self._pointer = Pointer.load(self.weights_file)

    def run(self, tools: Tools, seed: int) -> None:
        listing, policy = with_ids(tools.call("list_entities").data, OPEN_LIST_ROWS), self._pointer.policy()
        codes = [category_codes().get(entity["category"].lower(), 0) for entity in listing["entities"]]
        memory = PointingMemory(listing, tools.start_image, tools.start_pose, codes, len(codes), MAX_STEPS)
        name, failed = "", False
        for step in range(MAX_STEPS):
            action = PointingAction(
                *policy(memory.observe(name, failed, 1 - step / MAX_STEPS, True)).tolist()
            )
            call = memory.call_for(action)
            name, result = call.name, tools.call(call.name, call.arguments)
            if not result.refused:
                memory.note(name, result)
            if result.data.get("accepted"):
                memory.note_submissions({one["id"]: one["xyz_m"] for one in call.arguments["predictions"]})
            memory.note_action(action, result)
            failed = result.refused or bool(result.data.get("rejected_outside_radius"))
            if name == "finish_mapping":
                return
        tools.call("finish_mapping")
