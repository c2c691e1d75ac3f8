"""`scout run`."""

from concurrent.futures import BrokenExecutor
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scout_gym.agents.registry import BASELINES, DEFAULT_AGENT, agent_class, is_saved_model
from scout_gym.cli.model_options import (
    ConversationOptions,
    Model,
    SamplingOptions,
    TaskSpendOptions,
    refuse_without_model,
)
from scout_gym.cli.options import (
    DEFAULT_SUITE,
    AsJson,
    CameraStart,
    Data,
    Distractors,
    Limit,
    NamedConditions,
    Scale,
    TargetCount,
    TimeLimit,
    Up,
    WithReport,
    given_options,
    grouped,
    option,
    start_pose,
)
from scout_gym.cli.output import BAD_INPUT, INCOMPLETE, RESUME, print_json, say, say_where
from scout_gym.cli.progress import Progress, watching
from scout_gym.cli.report import end_with_report
from scout_gym.cli.score import print_run
from scout_gym.errors import ScoutError

if TYPE_CHECKING:
    from scout_gym.runs.model_pool import SpendLimits
    from scout_gym.runs.settings import Settings

SAMPLE_SIZE = 4


@dataclass
class SceneOptions:
    heading = "Scenes"
    scene: Annotated[
        list[str] | None,
        option("REF", f"A suite, SUITE/NAME or a file; repeatable. [default: {DEFAULT_SUITE}]"),
    ] = None
    limit: Limit = None
    repeats: Annotated[int, option("N", "Run each scene N times, with other seeds.", min=1, max=1000)] = 1
    data: Data = None
    distractors: Distractors = False
    target_count: TargetCount = None
    camera_start: CameraStart = None
    scale: Scale = None
    up: Up = None


@dataclass
class EpisodeOptions:
    """Each is a field of `Settings`."""

    heading = "Episodes"
    backend: Annotated[str, option("NAME", "The renderer: raster, or habitat for habitat-sim.")] = "raster"
    resolution: Annotated[int, option("PX", "The side of a frame.")] = 512
    antialias: Annotated[bool, typer.Option(help="Average four samples a pixel.")] = True
    max_turns: Annotated[
        int | None, option("N", "A turn budget. [default: 100 for a model, else none]", min=1)
    ] = None
    seed: Annotated[int, option("N", "Each task's seed is made from this.")] = 0


@dataclass
class ConditionOptions:
    """Each but the first is a field of `Conditions`."""

    heading = "Harder conditions"
    conditions: NamedConditions = "published"
    collisions: Annotated[
        bool | None,
        typer.Option(help="Stop each move short of what it would hit. [default: only for the explorers]"),
    ] = None
    pose_noise_m: Annotated[float, option("M", "The standard deviation of each reported coordinate.")] = 0.0
    pose_noise_deg: Annotated[
        float, option("DEG", "The standard deviation of the reported yaw and pitch.")
    ] = 0.0
    withhold_radius: Annotated[
        bool, typer.Option("--withhold-radius", help="Report a loose bound in place of the target radius.")
    ] = False
    max_rise_m: Annotated[float | None, option("M", "How far above its start the camera may rise.")] = None
    max_photos: Annotated[int | None, option("N", "A budget of photos.")] = None
    max_path_m: Annotated[float | None, option("M", "A budget of metres flown.")] = None
    drift_m: Annotated[float, option("M", "The odometry's error in each coordinate after one metre.")] = 0.0
    drift_deg: Annotated[float, option("DEG", "The odometry's error in yaw after one metre.")] = 0.0
    open_list: Annotated[
        bool, typer.Option("--open-list", help="List categories only. False submissions cost score.")
    ] = False

    def parsed(self, agent: str | None) -> dict[str, Any]:
        from scout_gym.runs.user_code import traits_of
        from scout_gym.task.conditions import Conditions

        keywords = asdict(self)
        name, collisions = keywords.pop("conditions"), keywords.pop("collisions")
        chosen = Conditions.named(name, **keywords)
        if collisions is None:
            collisions = chosen.collisions or bool(agent and traits_of(agent, agent_class).collisions)
        return asdict(chosen) | {"collisions": collisions}


@dataclass
class NetworkOptions:
    """Each is a field of `Settings`."""

    heading = "Networks of --agent zero-shot"
    detector: Annotated[str | None, option("NAME", "An OWL-ViT, by its hub name or folder.")] = None
    segmenter: Annotated[str | None, option("NAME", "A SAM 2, by its hub name or folder.")] = None
    labeller: Annotated[str | None, option("NAME", "A SigLIP, by its hub name or folder.")] = None


@dataclass
class WorkerOptions:
    heading = "Workers"
    workers: Annotated[
        int | None, option("N", "Tasks to run at once. [default: 1; with --ray, what fits]", min=1)
    ] = None
    time_limit: TimeLimit = None
    ray: Annotated[
        str | None, option("ADDRESS", "Use a Ray cluster: HOST:PORT, auto, or local to start one.")
    ] = None
    ray_gpus: Annotated[float, option("N", "GPUs for each worker on the cluster.")] = 0

    def __post_init__(self) -> None:
        if self.ray is None and self.ray_gpus:
            raise ScoutError("--ray-gpus is for a cluster. Add --ray ADDRESS.")


@dataclass
class OutputOptions:
    heading = "Output"
    out: Annotated[Path | None, option("DIR", "The run folder. [default: runs/AGENT-HASH]")] = None
    as_json: AsJson = False
    report: WithReport = True


_AGENTS = f"{', '.join(BASELINES)}, your own module:Class, a trained explorer.npz, or an SB3 model.zip."


@grouped
def run(
    *,
    context: typer.Context,
    agent: Annotated[str | None, option("NAME", f"{_AGENTS} [default: {DEFAULT_AGENT}]")] = None,
    model: Model = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only try the model out, and estimate the run's cost.")
    ] = False,
    scenes: SceneOptions,
    episodes: EpisodeOptions,
    harder: ConditionOptions,
    networks: NetworkOptions,
    workers: WorkerOptions,
    output: OutputOptions,
    sampling: SamplingOptions,
    conversation: ConversationOptions,
    spend: TaskSpendOptions,
) -> None:
    """Evaluate an agent or a model, and print its scores. The same command resumes a run that stopped.

    With no agent, model, scene or limit, it runs the default baseline on four homes.
    """
    from scout_gym.agents.vlm.settings import ModelSettings
    from scout_gym.runs.settings import MODEL_AGENT, Settings
    from scout_gym.scenes.references import check_frame, expand_references
    from scout_gym.task.turns import DEFAULT_MAX_TURNS

    if model is None:
        refuse_without_model(sampling, conversation, spend)
        if check:
            raise ScoutError("--check is for a model. Add --model PROVIDER:NAME.")
    elif agent:
        raise ScoutError("Give --agent or --model, not both.")
    elif workers.time_limit is not None:
        raise ScoutError("--time-limit is for an --agent. --timeout and --max-turns limit a model.")
    if workers.ray is not None and check:
        raise ScoutError("--check sends its three requests from this machine. Leave out --ray.")
    vlm = None if model is None else ModelSettings(**sampling.parsed(model), **conversation.parsed(model))
    references = expand_references(scenes.scene or DEFAULT_SUITE, data=scenes.data, limit=scenes.limit)
    if not (agent or model or scenes.scene or scenes.limit):
        references = references[:: len(references) // SAMPLE_SIZE]
    if model:
        episodes.max_turns = episodes.max_turns or DEFAULT_MAX_TURNS
    settings = Settings(
        agent=MODEL_AGENT if model else agent or DEFAULT_AGENT,
        distractors=scenes.distractors,
        target_count=scenes.target_count,
        camera_start=start_pose(scenes.camera_start),
        scale=scenes.scale,
        up=scenes.up,
        vlm=vlm,
        **asdict(episodes),
        **asdict(networks),
        **harder.parsed(agent),
    )
    if is_saved_model(agent):
        from scout_gym.cli.saved_model import as_trained

        settings = as_trained(settings, given_options(context))
    for reference in references:
        check_frame(reference, settings.scene_options())
    if check:
        raise typer.Exit(_check(settings, len(references) * scenes.repeats, spend.limits(), output.as_json))
    _evaluate(settings, references, scenes, workers, output, spend.limits())


def _evaluate(
    settings: "Settings",
    references: list[str],
    scenes: SceneOptions,
    workers: WorkerOptions,
    output: OutputOptions,
    limits: "SpendLimits",
) -> None:
    from scout_gym.runs import runner
    from scout_gym.runs.cluster.connection import Cluster

    data, repeats = scenes.data, scenes.repeats
    out = output.out or runner.default_folder(settings, references, repeats)
    try:
        with (
            watching(out, "tasks") as progress,
            nullcontext() if workers.ray is None else Cluster(workers.ray, workers.ray_gpus) as cluster,
        ):
            outcomes = runner.run(
                settings,
                references,
                out,
                data,
                workers.workers,
                progress,
                limits,
                cluster,
                repeats,
                workers.time_limit,
            )
    except BrokenExecutor:
        say(f"The run in {out} lost a worker, perhaps for memory. {RESUME}")
        raise typer.Exit(INCOMPLETE) from None

    if outcomes and all(outcome.bad_input for outcome in outcomes):
        raise typer.Exit(BAD_INPUT)
    whole = print_run(out, output.as_json)
    if output.report:
        end_with_report(out, data)
    say_where(out, whole)
    if not whole:
        raise typer.Exit(BAD_INPUT if any(outcome.bad_input for outcome in outcomes) else INCOMPLETE)


def _check(settings: "Settings", tasks: int, limits: "SpendLimits", as_json: bool) -> int:
    from scout_gym.cli.check import print_check
    from scout_gym.providers.failures import ProviderError
    from scout_gym.runs.model_check import check

    try:
        found = check(settings, tasks, limits, Progress("tasks"))
    except ProviderError as cause:
        say(f"The check could not be made. {cause}")
        return INCOMPLETE
    (print_json if as_json else print_check)(found)
    return 0 if found["ok"] else INCOMPLETE
