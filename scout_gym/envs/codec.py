"""Between actions and tool calls. It uses only what the tools have told the agent."""

import itertools
import math

import numpy as np

from scout_gym.envs.actions import Action
from scout_gym.envs.observations import Memory
from scout_gym.errors import ScoutError
from scout_gym.task.calls import Json, Refusal, ToolCall, brief, checked_arguments, frame_name
from scout_gym.task.episode import Episode
from scout_gym.task.tools import MAX_MOVE_M, TOOL_NAMES


def decode(action: Action, memory: Memory) -> ToolCall:
    """The call that an action stands for. Raises Refusal if it points at something that is not there."""
    name = TOOL_NAMES[action.tool]
    arguments: Json = {}
    if name == "set_camera_position":
        arguments = dict(zip("xyz", action.position, strict=True))
    elif name == "move_camera":
        # Half of the cube of moves is over the limit. Shorten those rather than waste them.
        shrink = max(math.hypot(*action.move) / MAX_MOVE_M, 1.0)
        forward, right, up = action.move
        arguments = {"forward": forward / shrink, "right": right / shrink, "up": up / shrink}
    elif name == "rotate_camera":
        arguments = {"yaw_deg": action.rotate[0], "pitch_deg": action.rotate[1]}
    elif name == "triangulate_observations":
        pixels = action.pixels[:2], action.pixels[2:]
        observations = [
            {"frame": _frame_of_age(age, memory), "pixel_xy": pixel}
            for age, pixel in zip(action.frames, pixels, strict=True)
        ]
        arguments = {"id": _entity_id(action.entity, memory), "observations": observations}
    elif name == "submit_positions":
        id = _entity_id(action.entity, memory)
        if action.use_triangulation and id not in memory.triangulated:
            raise Refusal(f"{id!r} has not been triangulated, so there is no point to submit.")
        xyz_m = memory.triangulated[id] if action.use_triangulation else action.position
        arguments = {"predictions": [{"id": id, "xyz_m": xyz_m}]}
    return ToolCall(name, arguments)


def _entity_id(slot: int, memory: Memory) -> str:
    if slot >= len(memory.ids):
        raise Refusal(f"Entity {slot} is padding; this scene has entities 0 to {len(memory.ids) - 1}.")
    return memory.ids[slot]


def _frame_of_age(age: int, memory: Memory) -> str:
    if age >= memory.frame_count:
        raise Refusal(f"There is no frame of age {age}; ages run from 0 to {memory.frame_count - 1} so far.")
    return frame_name(memory.frame_count - 1 - age)


def encode(call: ToolCall, memory: Memory, episode: Episode) -> list[Action]:
    """The actions nearest to a call, as the episode stands now. Raises ScoutError if there are none."""
    try:
        arguments = checked_arguments(call.name, call.arguments)
        tool, values = TOOL_NAMES.index(call.name), list(arguments.values())
        if call.name == "submit_positions":
            return [_submission(tool, memory, **entry) for entry in arguments["predictions"]]
        if call.name == "triangulate_observations":
            return [_triangulation(tool, memory, episode, **arguments)]
    except Refusal as cause:
        raise ScoutError(f"This call cannot be encoded. {cause}") from None
    field = {"set_camera_position": "position", "move_camera": "move", "rotate_camera": "rotate"}.get(
        call.name
    )
    return [Action(tool, **({field: values} if field else {}))]  # type: ignore[arg-type]


def _slot(id: str, memory: Memory) -> int:
    if id not in memory.slots:
        raise Refusal(f"There is no entity {brief(id)}.")
    return memory.slots[id]


def _submission(tool: int, memory: Memory, id: str, xyz_m: list[float]) -> Action:
    exact = memory.triangulated.get(id) == xyz_m
    return Action(tool, position=xyz_m, entity=_slot(id, memory), use_triangulation=int(exact))


def _triangulation(tool: int, memory: Memory, episode: Episode, id: str, observations: list[Json]) -> Action:
    """An action holds two observations: the pair in reach whose rays cross most squarely."""
    ages = {name: age for age, name in enumerate(reversed(list(episode.frames))) if age < memory.max_frames}
    rays = np.array([episode.ray(**observation)[1] for observation in observations])
    in_reach = [number for number, observation in enumerate(observations) if observation["frame"] in ages]
    if len(in_reach) < 2:
        raise Refusal(f"Actions reach only the latest {memory.max_frames} frames. Raise max_frames.")
    pair = min(itertools.combinations(in_reach, 2), key=lambda pair: abs(rays[pair[0]] @ rays[pair[1]]))
    first, second = (observations[number] for number in pair)
    frames = ages[first["frame"]], ages[second["frame"]]
    return Action(
        tool, entity=_slot(id, memory), frames=frames, pixels=first["pixel_xy"] + second["pixel_xy"]
    )
