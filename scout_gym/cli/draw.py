"""`scout draw`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from scout_gym._files import check_empty
from scout_gym.cli import model_options as vlm
from scout_gym.cli import tracks
from scout_gym.cli.draw_options import (
    BenchmarkPath,
    ImageModel,
    Protocols,
    Reader,
    RolePrice,
    RoleUrl,
    Tasks,
    benchmark_from,
    model_answering,
)
from scout_gym.cli.draw_results import print_run, write_report
from scout_gym.cli.options import AsJson, Data, Limit, option
from scout_gym.cli.output import counted, plain, say
from scout_gym.cli.report import WithReport
from scout_gym.errors import ScoutError

__all__ = ["app", "print_run", "write_report"]

app = typer.Typer(no_args_is_help=True, help="Score models that answer spatial questions by drawing.")
SAMPLE_SIZE = 56
_MAKES_IMAGES = re.compile("image|banana", re.IGNORECASE)


@app.command()
def run(
    context: typer.Context,
    model: Annotated[
        str | None, option("PROVIDER:NAME", "An image model, or a VLM that answers in words.")
    ] = None,
    answers: Annotated[
        str | None, option("KIND", "image or text. [default: image if the model's name says so]")
    ] = None,
    images: Annotated[Path | None, option("DIR", "Score drawings made elsewhere, named by question.")] = None,
    drawer: Annotated[
        str | None,
        option("NAME", "A stand-in: reference, distorted, unchanged or guess. [default: reference]"),
    ] = None,
    benchmark: BenchmarkPath = None,
    protocols: Protocols = None,
    task: Tasks = None,
    limit: tracks.Limit = None,
    out: tracks.Out = None,
    workers: tracks.Workers = 1,
    as_json: AsJson = False,
    report: WithReport = True,
    max_cost: vlm.MaxCost = None,
    price: vlm.Price = None,
    base_url: vlm.BaseUrl = None,
    effort: vlm.Effort = None,
    temperature: vlm.Temperature = None,
    max_output_tokens: vlm.MaxOutputTokens = None,
    reader: Reader = None,
    reader_base_url: RoleUrl = None,
    reader_price: RolePrice = None,
    retries: vlm.Retries = 6,
    timeout: vlm.Timeout = 600,
) -> None:
    """Ask the questions, read the answers and print the scores. The same command resumes a run that stopped.

    With no arguments, the privileged reference drawer answers four questions of each task.
    """
    from scout_gym.tracks.draw.evaluation import Evaluation, chosen

    if sum(who is not None for who in (model, images, drawer)) > 1:
        raise ScoutError("Give only one of --model, --images and --drawer.")
    if answers not in (None, "image", "text") or (answers and not model):
        raise ScoutError("--answers is image or text, and needs a --model.")
    answerer = model_answering(context, answers or ("image" if _MAKES_IMAGES.search(model or "") else "text"))
    if not (model or images or drawer):
        drawer, limit = "reference", limit or (None if benchmark or task else SAMPLE_SIZE)
    found = benchmark_from(benchmark, protocols)
    drawn = not answerer or answerer.endpoint.answers == "image"
    questions = chosen(found, task or (), limit, drawn)
    for name, reason in found.disabled.items() if drawn else ():
        say(f"The task {name} has no protocol, and is left out: {reason}")
    evaluation = Evaluation(found, questions, answerer, images, drawer, tracks.model_from(context, "reader"))
    # A folder of drawings is often added to or redrawn, and that makes a new run.
    out = tracks.execute(context, evaluation, evaluation.models, "questions", lasting=not images)
    tracks.finish(out, as_json, report)


@app.command()
def export(
    out: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    benchmark: BenchmarkPath = None,
    protocols: Protocols = None,
    task: Tasks = None,
    limit: tracks.Limit = None,
    scene: Annotated[
        list[str] | None, option("REF", "Make new questions from these homes; repeatable.")
    ] = None,
    per_task: Annotated[int, option("N", "With --scene: questions a task, at least.", min=1)] = 36,
    seed: Annotated[int, option("N", "With --scene: another seed makes other questions.")] = 0,
) -> None:
    """Write questions as a benchmark folder, with the prompts for drawing their answers elsewhere."""
    from scout_gym.tracks.draw import export as files
    from scout_gym.tracks.draw.evaluation import chosen

    if scene and benchmark:
        raise ScoutError("Give --scene or --benchmark, not both.")
    if not scene and (per_task, seed) != (36, 0):
        raise ScoutError("--per-task and --seed are for new questions. Add --scene, such as --scene val.")
    check_empty(out)
    found = benchmark_from(benchmark, protocols)
    questions = chosen(found, task or (), limit, drawn=False)
    if scene:
        from scout_gym.tracks.draw.questions.suite import generated

        say("Making the questions.")
        found = generated(scene, per_task, seed, list(dict.fromkeys(question.task for question in questions)))
        questions = chosen(found, (), limit, drawn=False)
    files.export(found, questions, out)
    say(
        f"Wrote {counted(len(questions), 'question')}. Prompts are in {files.PROMPTS}, answers in data.jsonl."
    )
    print(plain(out))


@app.command()
def build(
    context: typer.Context,
    benchmark: Annotated[Path, typer.Argument(metavar="PATH", help="A benchmark.yaml, or its folder.")],
    planner: Annotated[str, option("PROVIDER:NAME", "The VLM that proposes protocols.")],
    model: Annotated[str, option("PROVIDER:NAME", "The image model that tries them out.")],
    reader: Annotated[
        str | None, option("PROVIDER:NAME", "The fallback's VLM. [default: the planner]")
    ] = None,
    protocols: Protocols = None,
    out: tracks.Out = None,
    workers: tracks.Workers = 1,
    as_json: AsJson = False,
    max_cost: vlm.MaxCost = None,
    price: vlm.Price = None,
    base_url: vlm.BaseUrl = None,
    effort: vlm.Effort = None,
    planner_base_url: RoleUrl = None,
    planner_price: RolePrice = None,
    reader_base_url: RoleUrl = None,
    reader_price: RolePrice = None,
    retries: vlm.Retries = 6,
    timeout: vlm.Timeout = 600,
) -> None:
    """Find, test and freeze a protocol for each task of a benchmark that has none."""
    from scout_gym.tracks.draw.benchmark import read_benchmark
    from scout_gym.tracks.draw.builder.build import Build

    found = read_benchmark(benchmark, protocols)
    assert found.frozen_file
    if not found.frozen_file.parent.is_dir():
        raise ScoutError(f"{found.frozen_file.parent} is not a folder. Give another --protocols.")
    models: dict[str, Any] = {
        "model": model_answering(context, "image"),
        "planner": tracks.model_from(context, "planner"),
    }
    models["reader"] = tracks.model_from(context, "reader") or models["planner"]
    job = Build(found, models)
    job.freeze(out := tracks.execute(context, job, models, "tasks"))
    say(f"Accepted protocols are frozen in {found.frozen_file}")
    tracks.finish(out, as_json, report=False)


@app.command("map")
def map_homes(
    context: typer.Context,
    model: ImageModel = None,
    drawer: Annotated[
        str | None, option("NAME", "A stand-in: reference or distorted. [default: reference]")
    ] = None,
    scene: Annotated[
        list[str] | None,
        option("REF", "A suite, SUITE/NAME or a file; repeatable. [default: one of scout80]"),
    ] = None,
    limit: Limit = None,
    captures: Annotated[
        int, option("N", "Photos a scene. Each takes about five drawings.", min=1, max=2000)
    ] = 40,
    data: Data = None,
    out: tracks.Out = None,
    workers: tracks.Workers = 1,
    as_json: AsJson = False,
    report: WithReport = True,
    max_cost: vlm.MaxCost = None,
    price: vlm.Price = None,
    base_url: vlm.BaseUrl = None,
    effort: vlm.Effort = None,
    retries: vlm.Retries = 6,
    timeout: vlm.Timeout = 600,
) -> None:
    """Let an image model take SpatialScout itself: it paints what it sees, and the mapper does the rest."""
    from scout_gym.scenes.references import expand_references
    from scout_gym.tracks.draw.episodes import Episodes

    if model and drawer:
        raise ScoutError("Give --model or --drawer, not both.")
    references = expand_references(scene or "scout80", data=data, limit=limit or (None if scene else 1))
    painter = model_answering(context, "image")
    episodes = Episodes(references, captures, data, painter, None if painter else drawer or "reference")
    out = tracks.execute(context, episodes, {"model": painter} if painter else {}, "scenes")
    tracks.finish(out, as_json, report)
