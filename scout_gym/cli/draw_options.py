"""The options that `scout draw`'s commands share, and what is made from them."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scout_gym.cli import tracks
from scout_gym.cli.options import option
from scout_gym.errors import ScoutError

if TYPE_CHECKING:
    from scout_gym.tracks.draw.benchmark import Benchmark
    from scout_gym.tracks.models import Model


ImageModel = Annotated[str | None, option("PROVIDER:NAME", "An image model, from openai or google.")]
BenchmarkPath = Annotated[
    Path | None, option("PATH", "Your own benchmark.yaml, or its folder. [default: ours]")
]
Protocols = Annotated[Path | None, option("FILE", "The built protocols. [default: protocols.json beside it]")]
Tasks = Annotated[list[str] | None, option("NAME", "Only this task; repeatable.")]
Reader = Annotated[str | None, option("PROVIDER:NAME", "The VLM that reads drawings which no parser can.")]
RoleUrl = Annotated[str | None, option("URL", "As --base-url, for that model.")]
RolePrice = Annotated[str | None, option("IN,OUT", "As --price, for that model.")]


def model_answering(context: typer.Context, answers: str) -> "Model | None":
    model = tracks.model_from(context)
    return model and replace(model, endpoint=replace(model.endpoint, answers=answers))


def benchmark_from(path: Path | None, protocols: Path | None) -> "Benchmark":
    from scout_gym.tracks.draw.benchmark import read_benchmark
    from scout_gym.tracks.draw.questions.suite import benchmark_of, stored_specs

    if protocols and not (path and protocols.is_file()):
        raise ScoutError("--protocols takes the file that `scout draw build` wrote, and needs a --benchmark.")
    return read_benchmark(path, protocols) if path else benchmark_of(stored_specs())
