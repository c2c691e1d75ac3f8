"""The benchmark as an Inspect task: `inspect eval scout_gym/spatial_scout`."""

import base64
from collections.abc import Mapping
from zlib import crc32

from scout_gym.errors import ScoutError, check_choice, install_extra

try:
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import (
        ChatMessage,
        ChatMessageSystem,
        ChatMessageTool,
        ChatMessageUser,
        Content,
        ContentImage,
        ContentText,
        get_model,
    )
    from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
    from inspect_ai.solver import Generate, Solver, TaskState, solver
    from inspect_ai.tool import ToolInfo, ToolParams
except ImportError as cause:
    raise ImportError(f"The Inspect task needs the inspect extra: {install_extra('inspect')}") from cause

from scout_gym.providers.endpoint import PROVIDERS
from scout_gym.providers.messages import Picture
from scout_gym.scenes.references import expand_references, load_scene
from scout_gym.scenes.selection import Options
from scout_gym.task import scoring
from scout_gym.task.calls import ToolCall, frame_name
from scout_gym.task.conditions import PRESETS
from scout_gym.task.dialogue import FrameLimit, Unreadable, opening, respond
from scout_gym.task.episode import Episode
from scout_gym.task.prompt import Briefing
from scout_gym.task.turns import DEFAULT_MAX_TURNS, Turns, check_max_turns
from scout_gym.world.arrays import Image
from scout_gym.world.camera import Intrinsics
from scout_gym.world.scene import Scene

_SUBMISSIONS, _ENDING = "scout_gym:submissions", "scout_gym:ending"
_FIGURES = (*scoring.FIGURES, "id_blind_mean_iou", "coverage")


@task
def spatial_scout(
    scene: str | list[str] = "scout80",
    limit: int | None = None,
    data: str | None = None,
    resolution: int = 512,
    max_turns: int | None = DEFAULT_MAX_TURNS,
    coordinates: str = "pixels",
    max_images: int | None = None,
    target_count: int | None = None,
    distractors: bool = False,
    scale: float | None = None,
    up: str | None = None,
    conditions: str = "published",
) -> Task:
    """The Inspect task, with a sample for each scene. Each argument is the `scout run` option of its name."""
    check_max_turns(max_turns)
    check_choice("conditions", conditions, tuple(PRESETS))
    Options.parse(None, target_count, distractors, scale, up)
    if max_images is not None and not (isinstance(max_images, int) and max_images >= 1):
        raise ScoutError(f"max_images must be a whole number from 1, not {max_images!r}.")
    prompt = Briefing(coordinates).prompt(Intrinsics.of(resolution), max_turns)
    options = {
        "data": data,
        "target_count": target_count,
        "distractors": distractors,
        "scale": scale,
        "up": up,
    }
    samples = [
        Sample(
            [ChatMessageSystem(content=prompt)], id=reference, metadata={"reference": reference, **options}
        )
        for reference in expand_references(scene, data=data, limit=limit)
    ]
    return Task(
        samples,
        solver=scout_loop(resolution, max_turns, coordinates, max_images, conditions),
        scorer=box_iou(),
    )


@solver
def scout_loop(
    resolution: int,
    max_turns: int | None,
    coordinates: str,
    max_images: int | None,
    conditions: str = "published",
) -> Solver:
    """Inspect's own tool loop would check arguments and end episodes by other rules than the benchmark's."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        scene = _scene(state)
        episode = Episode(
            scene, resolution, conditions=PRESETS[conditions], seed=crc32(scene.name.encode(errors="replace"))
        )
        turns, room = Turns(episode, max_turns), _room(max_images, state.model.api)
        tools = [
            ToolInfo(name=t.name, description=t.description, parameters=ToolParams(**t.parameters))
            for t in Briefing(coordinates).tools(episode.intrinsics)
        ]
        start = [ContentText(text=opening(turns)), *_shown({frame_name(0): episode.start_image})]
        state.store.set(_SUBMISSIONS, {})
        state.messages.append(ChatMessageUser(content=start))
        while not turns.ending:
            state.output = await get_model().generate(state.messages, tools)
            if state.output.stop_reason == "model_length":
                state.store.set(_ENDING, "context_full")
                break
            asked = state.output.message.tool_calls or []
            calls = [
                ToolCall(c.function, Unreadable("", c.parse_error) if c.parse_error else c.arguments)
                for c in asked
            ]
            feedback = respond(turns, calls, coordinates, room)
            # Before anything that can reach one of Inspect's limits, after which the sample is still scored.
            state.store.set(_SUBMISSIONS, {id: list(xyz) for id, xyz in episode.submissions.items()})
            state.store.set(_ENDING, turns.ending)
            messages: list[ChatMessage] = [state.output.message]
            for call, text in zip(asked, feedback.result_texts(), strict=True):
                messages.append(ChatMessageTool(content=text, tool_call_id=call.id, function=call.function))
            notices = [ContentText(text=feedback.notice)] if feedback.notice else []
            if content := [*_shown(feedback.frames), *notices]:
                messages.append(ChatMessageUser(content=content))
            state.messages.extend(messages)
        return state

    return solve


@scorer(metrics={name: [mean(), stderr()] for name in _FIGURES})
def box_iou() -> Scorer:
    """The figures of `scout score`. Their means are its `macro`."""

    async def score(state: TaskState, target: Target) -> Score:
        if _SUBMISSIONS not in state.store:
            raise ScoutError("No episode was played. This task needs its own solver: leave out --solver.")
        scene = _scene(state)
        figures = scoring.figures(scoring.tally(scoring.Answer.of(scene), state.store.get(_SUBMISSIONS)))
        about = {"ending": state.store.get(_ENDING), "scene_hash": scene.digest}
        return Score(value={name: figures[name] for name in _FIGURES}, metadata=figures | about)

    return score


def _scene(state: TaskState) -> Scene:
    options = {key: state.metadata.get(key) for key in ("data", "target_count", "scale", "up")}
    return load_scene(state.metadata["reference"], distractors=state.metadata["distractors"], **options)


def _room(max_images: int | None, provider: str) -> FrameLimit | None:
    most = max_images or (PROVIDERS[provider].max_images if provider in PROVIDERS else None)
    return FrameLimit(most, f"a request may hold {most} images") if most else None


def _shown(frames: Mapping[str, Image]) -> list[Content]:
    content: list[Content] = []
    for name, image in frames.items():
        picture = Picture.jpeg(image)
        address = f"data:{picture.media_type};base64,{base64.b64encode(picture.data).decode()}"
        content += [ContentText(text=f"{name}:"), ContentImage(image=address)]
    return content
