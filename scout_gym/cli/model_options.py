"""The options of every command that asks a model, and their one parsing."""

import json
import math
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scout_gym._files import read_text
from scout_gym.cli.options import finite, option
from scout_gym.errors import ScoutError

if TYPE_CHECKING:
    from scout_gym.providers.endpoint import Endpoint
    from scout_gym.runs.model_pool import SpendLimits


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("It must be a number over 0.")
    return value


def _share(value: float | None) -> float | None:
    if value is not None and not 0 < value <= 1:
        raise typer.BadParameter("It must be over 0, and at most 1.")
    return value


Model = Annotated[
    str | None,
    option("PROVIDER:NAME", "Evaluate a VLM. Providers: openai, openai-chat, anthropic, google, hf."),
]
Coordinates = Annotated[str, option("UNITS", "How the model points: pixels, xy1000 or yx1000.")]


@dataclass
class ModelOptions:
    heading = "The model"
    base_url: Annotated[
        str | None, option("URL", "Another server, such as vLLM, Ollama, Azure or OpenRouter.")
    ] = None
    effort: Annotated[
        str | None, option("LEVEL", "Reasoning effort, such as low or high. [default: the model's]")
    ] = None
    price: Annotated[
        str | None, option("IN,OUT", "USD a million tokens. [default: the list price, if known]")
    ] = None

    def parsed(self, model: str) -> dict[str, Any]:
        """The keywords of an `Endpoint`."""
        from scout_gym.providers.costs import Price
        from scout_gym.providers.endpoint import url_from_environment

        base_url = (self.base_url or url_from_environment(model) or "").rstrip("/") or None
        price = None if self.price is None else Price.parse(self.price)
        return asdict(self) | {"model": model, "base_url": base_url, "price": price}

    def endpoint(self, model: str | None, role: str = "model", answers: str = "text") -> "Endpoint | None":
        """`model` is the value of `--ROLE`. Another role's options are `--ROLE-base-url` and so on."""
        from scout_gym.providers.endpoint import Endpoint

        if model is None:
            refuse_without_model(self, role=role)
            return None
        try:
            return Endpoint(**self.parsed(model), answers=answers)
        except ScoutError as cause:
            raise ScoutError(str(cause) if role == "model" else f"For --{role}: {cause}") from None


@dataclass
class SamplingOptions(ModelOptions):
    temperature: Annotated[
        float | None, option("T", "For sampling. [default: the model's]", callback=finite)
    ] = None
    max_output_tokens: Annotated[int | None, option("N", "The longest reply, reasoning included.", min=1)] = (
        None
    )
    top_p: Annotated[float | None, option("P", "For sampling. [default: the model's]", callback=_share)] = (
        None
    )
    extra_body: Annotated[
        str | None, option("JSON", "More fields for each request. They are saved with the run.")
    ] = None

    def parsed(self, model: str) -> dict[str, Any]:
        if self.extra_body is None:
            return super().parsed(model)
        try:
            body = json.loads(self.extra_body)
            json.dumps(body, allow_nan=False)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise ScoutError(
                """--extra-body takes a JSON object in single quotes, such as '{"top_k": 20}'."""
            )
        return super().parsed(model) | {"extra_body": body or None}


@dataclass
class ConversationOptions:
    heading = "The conversation"
    tool_mode: Annotated[str | None, option("MODE", "native, or text for a server without tool calling.")] = (
        None
    )
    coordinates: Coordinates = "pixels"
    protocol: Annotated[str, option("NAME", "full, or published for the original's images and advice.")] = (
        "full"
    )
    prompt: Annotated[Path | None, option("FILE", "Your own description of the task.")] = None
    cache: Annotated[bool, typer.Option(help="Ask the provider to cache the prompt.")] = True
    cache_ttl: Annotated[str, option("TIME", "5m, or 1h for Anthropic's long cache.")] = "5m"
    keep_images: Annotated[
        int | None, option("N", "Send only the newest N photos. [default: all]", min=1)
    ] = None
    max_images: Annotated[int | None, option("N", "Images a request. [default: the provider's]", min=1)] = (
        None
    )
    max_request_mb: Annotated[
        float | None, option("MB", "A request's size. [default: the provider's]", callback=_positive)
    ] = None
    context_tokens: Annotated[
        int | None, option("N", "The context window. [default: the model's, if known]", min=1)
    ] = None

    def parsed(self, model: str) -> dict[str, Any]:
        """The keywords that `ModelSettings` adds to an `Endpoint`."""
        tool_mode = self.tool_mode or ("text" if model.startswith("hf:") else "native")
        prompt = self.prompt and read_text(self.prompt)
        return asdict(self) | {"tool_mode": tool_mode, "prompt": prompt}


@dataclass
class SpendOptions:
    heading = "Spending and retries"
    max_cost: Annotated[
        float | None, option("USD", "Stop the run here; raise it to go on.", callback=finite)
    ] = None
    retries: Annotated[int, option("N", "Further attempts at a request that fails.", min=0)] = 6
    timeout: Annotated[float, option("S", "Seconds to wait for one reply.", callback=_positive)] = 600

    def limits(self) -> "SpendLimits":
        from scout_gym.runs.model_pool import SpendLimits

        return SpendLimits(**asdict(self))


@dataclass
class TaskSpendOptions(SpendOptions):
    max_task_cost: Annotated[
        float | None, option("USD", "End a task here, and score it.", callback=_positive)
    ] = None


def refuse_without_model(*groups: Any, role: str = "model") -> None:
    for group in groups:
        for field in fields(group):
            if getattr(group, field.name) != field.default:
                name = (field.name if role == "model" else f"{role}_{field.name}").replace("_", "-")
                raise ScoutError(f"--{name} is for a model. Add --{role} PROVIDER:NAME.")
