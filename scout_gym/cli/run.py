"""`scout run`."""

from concurrent.futures import BrokenExecutor
from contextlib import closing, nullcontext
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scout_gym.agents.registry import BASELINES, DEFAULT_AGENT, agent_class
from scout_gym.cli import conditions
from scout_gym.cli import model_options as vlm
from scout_gym.cli.check import print_check
from scout_gym.cli.options import AsJson, CameraStart, Data, Distractors, Limit, TargetCount, start_pose
from scout_gym.cli.output import BAD_INPUT, INCOMPLETE, RESUME, print_json, say, say_where
from scout_gym.cli.progress import RunProgress
from scout_gym.cli.report import WithReport, end_with_report
from scout_gym.cli.score import print_run
from scout_gym.errors import ScoutError

if TYPE_CHECKING:
    from scout_gym.agents.vlm.settings import ModelSettings
    from scout_gym.runs.settings import Allowance, Settings

DEFAULT_SUITE = "scout80"
SAMPLE_SIZE = 4


def run(
    context: typer.Context,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"{', '.join(BASELINES)}, your own module:Class, or a trained explorer.npz. "
            f"[default: {DEFAULT_AGENT}]",
        ),
    ] = None,
    scene: Annotated[
        list[str] | None,
        typer.Option(
            metavar="REF", help=f"A suite, SUITE/NAME or a file; repeatable. [default: {DEFAULT_SUITE}]"
        ),
    ] = None,
    limit: Limit = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. [default: runs/AGENT-HASH]")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Tasks to run at once. [default: 1; with --ray, what fits]"),
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Use a Ray cluster: HOST:PORT, auto, or local to start one."),
    ] = None,
    ray_gpus: Annotated[float, typer.Option(metavar="N", help="GPUs for each worker on the cluster.")] = 0,
    data: Data = None,
    backend: Annotated[
        str, typer.Option(metavar="NAME", help="The renderer: raster, or habitat for habitat-sim.")
    ] = "raster",
    resolution: Annotated[int, typer.Option(metavar="PX", help="The side of a frame.")] = 512,
    antialias: Annotated[bool, typer.Option(help="Average four samples a pixel.")] = True,
    max_turns: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="A turn budget. [default: 100 for a model, else none]"),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Each task's seed is made from this.")] = 0,
    distractors: Distractors = False,
    target_count: TargetCount = None,
    camera_start: CameraStart = None,
    collisions: conditions.Collisions = None,
    pose_noise_m: conditions.PoseNoiseM = 0.0,
    pose_noise_deg: conditions.PoseNoiseDeg = 0.0,
    withhold_radius: conditions.WithholdRadius = False,
    as_json: AsJson = False,
    report: WithReport = True,
    model: vlm.Model = None,
    check: vlm.Check = False,
    max_cost: vlm.MaxCost = None,
    max_task_cost: vlm.MaxTaskCost = None,
    price: vlm.Price = None,
    base_url: vlm.BaseUrl = None,
    effort: vlm.Effort = None,
    temperature: vlm.Temperature = None,
    max_output_tokens: vlm.MaxOutputTokens = None,
    cache: vlm.Cache = True,
    tool_mode: vlm.ToolMode = None,
    coordinates: vlm.Coordinates = "pixels",
    protocol: vlm.Protocol = "full",
    prompt: vlm.Prompt = None,
    max_images: vlm.MaxImages = None,
    max_request_mb: vlm.MaxRequestMb = None,
    context_tokens: vlm.ContextTokens = None,
    retries: vlm.Retries = 6,
    timeout: vlm.Timeout = 600,
) -> None:
    """Evaluate an agent or a model, and print its scores. The same command resumes a run that stopped.

    With no agent, model, scene or limit, it runs the default baseline on four homes.
    """
    from scout_gym.runs import runner
    from scout_gym.runs.cluster.connection import Cluster
    from scout_gym.runs.settings import MODEL_AGENT, Allowance, Settings
    from scout_gym.scenes.references import expand_references
    from scout_gym.task.turns import DEFAULT_MAX_TURNS

    model_settings = _model_settings(context)
    references = expand_references(scene or DEFAULT_SUITE, data=data, limit=limit)
    if not (agent or model or scene or limit):
        references = references[:: len(references) // SAMPLE_SIZE]
    if collisions is None:
        collisions = bool(agent and getattr(agent_class(agent), "collisions", False))
    settings = Settings(
        agent=MODEL_AGENT if model else agent or DEFAULT_AGENT,
        seed=seed,
        resolution=resolution,
        antialias=antialias,
        backend=backend,
        max_turns=max_turns or (DEFAULT_MAX_TURNS if model else None),
        distractors=distractors,
        target_count=target_count,
        camera_start=start_pose(camera_start),
        collisions=collisions,
        pose_noise_m=pose_noise_m,
        pose_noise_deg=pose_noise_deg,
        withhold_radius=withhold_radius,
        vlm=model_settings,
    )
    allowance = Allowance(max_cost, max_task_cost, retries, timeout)
    if ray is None and ray_gpus:
        raise ScoutError("--ray-gpus is for a cluster. Add --ray ADDRESS.")
    if ray is not None and check:
        raise ScoutError("--check sends its three requests from this machine. Leave out --ray.")
    if check:
        raise typer.Exit(_check(settings, len(references), allowance, as_json))
    out = out or runner.default_folder(settings, references)
    try:
        with (
            nullcontext() if ray is None else Cluster(ray, ray_gpus) as cluster,
            closing(RunProgress()) as progress,
        ):
            outcomes = runner.run(settings, references, out, data, workers, progress, allowance, cluster)
    except (KeyboardInterrupt, BrokenExecutor) as cause:
        why = (
            "was interrupted" if isinstance(cause, KeyboardInterrupt) else "lost a worker, perhaps for memory"
        )
        say(f"The run in {out} {why}. {RESUME}")
        raise typer.Exit(INCOMPLETE) from None

    if outcomes and all(outcome.bad_input for outcome in outcomes):
        raise typer.Exit(BAD_INPUT)
    whole = print_run(out, as_json)
    if report:
        end_with_report(out, data)
    say_where(out, whole)
    if not whole:
        raise typer.Exit(BAD_INPUT if any(outcome.bad_input for outcome in outcomes) else INCOMPLETE)


def _model_settings(context: typer.Context) -> "ModelSettings | None":
    from scout_gym._files import read_text
    from scout_gym.agents.vlm.settings import ModelSettings
    from scout_gym.providers.endpoint import url_from_environment
    from scout_gym.providers.prices import Price
    from scout_gym.runs.settings import Allowance

    given: dict[str, Any] = context.params
    values = {field.name: given[field.name] for field in fields(ModelSettings)}
    if (model := given["model"]) is None:
        for_models = {*values, *(field.name for field in fields(Allowance)), "check"}
        for option in context.command.params:
            if option.name in for_models and given[option.name] != option.default:
                raise ScoutError(f"{option.opts[0]} is for a model. Add --model PROVIDER:NAME.")
        return None
    if given["agent"]:
        raise ScoutError("Give --agent or --model, not both.")
    values["base_url"] = (values["base_url"] or url_from_environment(model) or "").rstrip("/") or None
    values["tool_mode"] = values["tool_mode"] or ("text" if model.startswith("hf:") else "native")
    if values["prompt"] is not None:
        values["prompt"] = read_text(Path(values["prompt"]))
    if values["price"] is not None:
        values["price"] = Price.parse(values["price"])
    return ModelSettings(**values)


def _check(settings: "Settings", tasks: int, allowance: "Allowance", as_json: bool) -> int:
    from scout_gym.providers.failures import ProviderError
    from scout_gym.runs.model_check import check

    try:
        found = check(settings, tasks, allowance, RunProgress())
    except ProviderError as cause:
        say(f"The check could not be made. {cause}")
        return INCOMPLETE
    (print_json if as_json else print_check)(found)
    return 0 if found["ok"] else INCOMPLETE
