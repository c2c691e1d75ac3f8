"""The options of every command that asks a model."""

import math
from pathlib import Path
from typing import Annotated

import typer

from scout_gym.cli.options import option


def _finite(value: float | None) -> float | None:
    if value is not None and not 0 <= value < math.inf:
        raise typer.BadParameter("It must be a number from 0.")
    return value


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("It must be a number over 0.")
    return value


Model = Annotated[
    str | None,
    option("PROVIDER:NAME", "Evaluate a VLM. Providers: openai, openai-chat, anthropic, google, hf."),
]
BaseUrl = Annotated[str | None, option("URL", "Another server, such as vLLM, Ollama, Azure or OpenRouter.")]
Effort = Annotated[
    str | None, option("LEVEL", "Reasoning effort, such as low or high. [default: the model's]")
]
Temperature = Annotated[float | None, option("T", "For sampling. [default: the model's]", callback=_finite)]
MaxOutputTokens = Annotated[int | None, option("N", "The longest reply, reasoning included.", min=1)]
Cache = Annotated[bool, typer.Option(help="Ask the provider to cache the prompt.")]
ToolMode = Annotated[str | None, option("MODE", "native, or text for a server without tool calling.")]
Coordinates = Annotated[str, option("UNITS", "How the model points: pixels, xy1000 or yx1000.")]
Protocol = Annotated[str, option("NAME", "full, or published for the original's 384 px images.")]
Prompt = Annotated[Path | None, option("FILE", "Your own description of the task.")]
MaxImages = Annotated[int | None, option("N", "Images a request. [default: the provider's]", min=1)]
MaxRequestMb = Annotated[
    float | None, option("MB", "A request's size. [default: the provider's]", callback=_positive)
]
ContextTokens = Annotated[
    int | None, option("N", "The context window. [default: the model's, if known]", min=1)
]
Price = Annotated[str | None, option("IN,OUT", "USD a million tokens. [default: the list price, if known]")]
MaxCost = Annotated[float | None, option("USD", "Stop the run here; raise it to go on.", callback=_finite)]
MaxTaskCost = Annotated[float | None, option("USD", "End a task here, and score it.", callback=_positive)]
Retries = Annotated[int, option("N", "Further attempts at a request that fails.", min=0)]
Timeout = Annotated[float, option("S", "Seconds to wait for one reply.", callback=_positive)]
Check = Annotated[bool, typer.Option("--check", help="Only try the model out, and estimate the run's cost.")]
