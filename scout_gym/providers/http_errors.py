"""From whatever an SDK raised to one of our failures, in a sentence that holds no key."""

import math
import re
from typing import Any

import httpx2
from pydantic_ai import exceptions as ai

from scout_gym.providers import failures
from scout_gym.providers.endpoint import Endpoint

_LONGEST_QUOTE = 400
_RETRIED = (408, 409, 425, 429)
# The codes and wordings of OpenAI, Azure, Anthropic, OpenRouter and Alibaba.
_FILTERED = re.compile(
    r"content[ _](policy|filter|management)|moderation_blocked|was flagged|data_inspection_failed",
    re.IGNORECASE,
)
# llama-server answers 500 to a conversation that its chat template or its model cannot take.
_NEVER_TAKEN = re.compile(r"jinja|chat template|roles must alternate|input is not supported", re.IGNORECASE)
_COUNT = r"(\d{1,3}(?:,\d{3})+|\d{4,12})\b"


def classified(cause: Exception, endpoint: Endpoint, timeout_s: float) -> failures.ProviderError:
    status: int | None = getattr(cause, "status_code", None)
    body = getattr(cause, "body", None)
    words = (status and _message_in(body)) or str(cause) or type(cause).__name__
    quote = " ".join(endpoint.without_key(words).split())
    quote = quote[:_LONGEST_QUOTE].rstrip(".")
    if status is None and not isinstance(cause, ai.ModelContextWindowExceededError):
        return _without_answer(cause, quote, endpoint, timeout_s)

    said = f"The provider answered {status or 'with an error'}: {quote}."
    if isinstance(cause, ai.ModelQuotaExceededError) or status == 402 or "credit balance" in quote:
        return failures.Halt(f"{said} Add credit or wait for the quota.")
    if status in (400, 403, 422, 451) and _FILTERED.search(f"{quote} {body}"):
        return failures.Filtered(said)
    if status in (413, 429) and _can_never_pass(quote):
        return failures.Misconfigured(f"{said} Waiting cannot help.{failures.SMALLER}")
    if status in (401, 403) or isinstance(cause, ai.ModelAuthenticationError) or "API key not valid" in quote:
        return failures.Misconfigured(f"{said} Check the key in {' or '.join(endpoint.key_variables)}.")
    if status in (404, 405) or isinstance(cause, ai.ModelNotFoundError) or (status or 400) // 100 == 3:
        where = f", and that --base-url is right for {endpoint.provider}" if endpoint.base_url else ""
        return failures.Misconfigured(f"{said} Check the model's name, {endpoint.name!r}{where}.")
    rejected = failures.rejection(status, said)
    if isinstance(cause, ai.ModelContextWindowExceededError):
        return failures.TooLarge(said, "tokens")
    lasting = isinstance(rejected, failures.TooLarge) or _NEVER_TAKEN.search(quote)
    if status in _RETRIED or ((status or 0) >= 500 and not lasting):
        return failures.Transient(said, _wait_s(cause, body))
    return rejected


def _can_never_pass(message: str) -> bool:
    """Whether a rate limit's message shows that this one request has more tokens than a minute allows."""
    message = re.sub(r"used:? [\d,]+", "", message.lower())
    if not ("token" in message and re.search(r"\bmin(ute)?\b|\btpm\b", message)):
        return False
    limit = re.search(rf"limit(?: of| is|:)? {_COUNT}", message)
    size = re.search(rf"requested:? ~?{_COUNT}", message) or re.search(
        rf"{_COUNT} (?:input )?tokens", message
    )
    if limit and size:
        return int(size[1].replace(",", "")) > int(limit[1].replace(",", ""))
    return "request too large" in message


def _without_answer(
    cause: Exception, quote: str, endpoint: Endpoint, timeout_s: float
) -> failures.ProviderError:
    chain: list[BaseException] = [cause]
    while (earlier := chain[-1].__cause__ or chain[-1].__context__) and earlier not in chain:
        chain.append(earlier)
    if isinstance(cause, UserWarning) and quote.startswith("Sampling parameters"):
        given = ["--temperature"] * (endpoint.temperature is not None) + ["--top-p"] * bool(endpoint.top_p)
        options = " and ".join(given) or "the sampling fields of --extra-body"
        return failures.Misconfigured(f"{endpoint.model} sets its own sampling here. Leave out {options}.")
    if isinstance(cause, ai.UserError | ai.ModelRequestRejectedError):  # Refused before it was sent.
        quote = quote.replace("`OpenAIResponsesModel`", f"--model openai:{endpoint.name}")
        return failures.Misconfigured(f"{endpoint.model} cannot be asked in this way: {quote}.")
    if refused := [e for e in chain if isinstance(e, httpx2.ConnectError | httpx2.ConnectTimeout)]:
        return failures.Unreachable(f"Nothing answers at {endpoint.url} ({str(refused[0]) or 'timed out'}).")
    if isinstance(cause, TimeoutError | ai.ModelTimeoutError):
        return failures.Transient(f"No reply came within --timeout {timeout_s:g} s.", may_be_billed=True)
    if any(isinstance(error, httpx2.TransportError) for error in chain):
        return failures.Transient("The connection was cut before the reply was whole.", may_be_billed=True)
    return failures.Garbled(f"The provider's reply could not be read: {quote}.", may_be_billed=True)


def _message_in(body: Any) -> str:
    if isinstance(body, dict):
        return _message_in(body.get("error") or body.get("message") or body.get("detail")) or str(body)
    return body if isinstance(body, str) else ""


def _wait_s(cause: Exception, body: Any) -> float | None:
    """From `Retry-After`, or from the body, where Gemini puts it."""
    header = (getattr(cause, "headers", None) or {}).get("retry-after")
    in_body = re.search(r"retryDelay\W+([\d.]+)s", str(body))
    for value in (getattr(cause, "retry_after", None), header, in_body and in_body[1]):
        try:
            if 0 <= float(value) < math.inf:  # type: ignore[arg-type]
                return float(value)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            continue
    return None
