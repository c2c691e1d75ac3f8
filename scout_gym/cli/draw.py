"""`scout draw`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scout_gym._files import check_empty
from scout_gym.cli import tracks
from scout_gym.cli.draw_results import print_run, write_report
from scout_gym.cli.model_options import ModelOptions, SamplingOptions, SpendOptions
from scout_gym.cli.options import Data, GroupedHelp, Limit, TimeLimit, WithReport, grouped, option
from scout_gym.cli.output import counted, plain, say, some_of
from scout_gym.errors import ScoutError

if TYPE_CHECKING:
    from scout_gym.tracks.draw.benchmark import Benchmark

__all__ = ["app", "print_run", "write_report"]

app = typer.Typer(no_args_is_help=True, help="Score models that answer spatial questions by drawing.")
SAMPLE_SIZE = 56
_MAKES_IMAGES = re.compile("image|banana", re.IGNORECASE)

BenchmarkPath = Annotated[
    Path | None, option("PATH", "Your own benchmark.yaml, or its folder. [default: ours]")
]
Protocols = Annotated[Path | None, option("FILE", "The built protocols. [default: protocols.json beside it]")]
Tasks = Annotated[list[str] | None, option("NAME", "Only this task; repeatable.")]
Reader = Annotated[str | None, option("PROVIDER:NAME", "The VLM that reads drawings which no parser can.")]
RoleUrl = Annotated[str | None, option("URL", "As --base-url, for that model.")]
RolePrice = Annotated[str | None, option("IN,OUT", "As --price, for that model.")]


@app.command(cls=GroupedHelp)
@grouped
def run(
    *,
    model: Annotated[
        str | None, option("PROVIDER:NAME", "An image model, or a VLM that answers in words.")
    ] = None,
    answers: Annotated[
        str | None, option("KIND", "image or text. [default: image if the model's name says so]")
    ] = None,
    images: Annotated[Path | None, option("DIR", "Score drawings made elsewhere, named by question.")] = None,
    drawer: Annotated[
        str | None,
        option(
            "NAME",
            "module:Class, or a stand-in: reference, distorted, unchanged or guess. [default: reference]",
        ),
    ] = None,
    benchmark: BenchmarkPath = None,
    protocols: Protocols = None,
    task: Tasks = None,
    limit: tracks.Limit = None,
    reader: Reader = None,
    reader_base_url: RoleUrl = None,
    reader_price: RolePrice = None,
    time_limit: TimeLimit = None,
    report: WithReport = True,
    options: tracks.TrackOptions,
    sampling: SamplingOptions,
    spend: SpendOptions,
) -> None:
    """Ask the questions, read the answers and print the scores. The same command resumes a run that stopped.

    With no arguments, the privileged reference drawer answers four questions of each task.
    """
    from scout_gym.tracks.draw.evaluation import Evaluation, chosen

    if sum(who is not None for who in (model, images, drawer)) > 1:
        raise ScoutError("Give only one of --model, --images and --drawer.")
    if answers not in (None, "image", "text") or (answers and not model):
        raise ScoutError("--answers is image or text, and needs a --model.")
    answers = answers or ("image" if _MAKES_IMAGES.search(model or "") else "text")
    answerer = sampling.endpoint(model, answers=answers)
    if not (model or images or drawer):
        drawer, limit = "reference", limit or (None if benchmark or task else SAMPLE_SIZE)
    found = _benchmark(benchmark, protocols)
    drawn = not answerer or answers == "image"
    questions = chosen(found, task or (), limit, drawn)
    for name, reason in found.disabled.items() if drawn else ():
        say(f"The task {name} has no protocol, and is left out: {reason}")
    reading = ModelOptions(reader_base_url, price=reader_price).endpoint(reader, "reader")
    evaluation = Evaluation(found, questions, answerer, images, drawer, reading)
    # A folder of drawings is often added to or redrawn, and that makes a new run.
    out = tracks.execute(
        evaluation, evaluation.models, "questions", options, spend, time_limit=time_limit, lasting=not images
    )
    tracks.finish(out, options.as_json, report)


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
    found = _benchmark(benchmark, protocols)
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


@app.command(cls=GroupedHelp)
@grouped
def build(
    *,
    benchmark: Annotated[Path, typer.Argument(metavar="PATH", help="A benchmark.yaml, or its folder.")],
    planner: Annotated[str, option("PROVIDER:NAME", "The VLM that proposes protocols.")],
    model: Annotated[str, option("PROVIDER:NAME", "The image model that tries them out.")],
    reader: Annotated[
        str | None, option("PROVIDER:NAME", "The fallback's VLM. [default: the planner]")
    ] = None,
    protocols: Protocols = None,
    planner_base_url: RoleUrl = None,
    planner_price: RolePrice = None,
    reader_base_url: RoleUrl = None,
    reader_price: RolePrice = None,
    options: tracks.TrackOptions,
    server: ModelOptions,
    spend: SpendOptions,
) -> None:
    """Find, test and freeze a protocol for each task of a benchmark that has none."""
    from scout_gym.tracks.draw.builder.build import Build

    found = _read(benchmark, protocols, {})
    assert found.frozen_file
    if not found.frozen_file.parent.is_dir():
        raise ScoutError(f"{found.frozen_file.parent} is not a folder. Give another --protocols.")
    models: dict[str, Any] = {
        "model": server.endpoint(model, answers="image"),
        "planner": ModelOptions(planner_base_url, price=planner_price).endpoint(planner, "planner"),
    }
    reading = ModelOptions(reader_base_url, price=reader_price).endpoint(reader, "reader")
    models["reader"] = reading or models["planner"]
    job = Build(found, models)
    job.freeze(out := tracks.execute(job, models, "tasks", options, spend))
    say(f"Accepted protocols are frozen in {found.frozen_file}")
    tracks.finish(out, options.as_json, report=False)


@app.command("map", cls=GroupedHelp)
@grouped
def map_homes(
    *,
    model: Annotated[str | None, option("PROVIDER:NAME", "An image model, from openai or google.")] = None,
    drawer: Annotated[
        str | None,
        option("NAME", "module:Class, or a stand-in: reference or distorted. [default: reference]"),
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
    time_limit: TimeLimit = None,
    report: WithReport = True,
    options: tracks.TrackOptions,
    server: ModelOptions,
    spend: SpendOptions,
) -> None:
    """Let an image model take SpatialScout itself: it paints what it sees, and the mapper does the rest."""
    from scout_gym.scenes.references import expand_references
    from scout_gym.tracks.draw.episodes import Episodes
    from scout_gym.tracks.folder import default_folder

    if model and drawer:
        raise ScoutError("Give --model or --drawer, not both.")
    references = expand_references(scene or "scout80", data=data, limit=limit or (None if scene else 1))
    painter = server.endpoint(model, answers="image")
    episodes = Episodes(references, captures, data, painter, None if painter else drawer or "reference")
    episodes.read_scenes_as(options.out or default_folder(episodes.manifest(), paid=bool(painter)))
    out = tracks.execute(
        episodes, {"model": painter} if painter else {}, "scenes", options, spend, time_limit=time_limit
    )
    tracks.finish(out, options.as_json, report)


def _benchmark(path: Path | None, protocols: Path | None) -> "Benchmark":
    from scout_gym.tracks.draw.questions.suite import benchmark_of, our_protocols, stored_specs

    if protocols and not (path and protocols.is_file()):
        raise ScoutError("--protocols takes the file that `scout draw build` wrote, and needs a --benchmark.")
    return _read(path, protocols, our_protocols()) if path else benchmark_of(stored_specs())


def _read(path: Path, protocols: Path | None, defaults: dict[str, Any]) -> "Benchmark":
    from scout_gym.tracks.draw.benchmark import read_benchmark

    found = read_benchmark(path, protocols, defaults)
    if found.unused:
        say(f"Warning: these settings of {found.name} have no effect: {some_of(found.unused)}.")
    return found
