"""Prices, and a spending cap that holds with many requests in flight. An unknown price is None, never 0."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pydantic import BaseModel

from scout_gym.errors import ScoutError
from scout_gym.providers.failures import Halt
from scout_gym.providers.messages import Reply, Request, Usage

PriceFn = Callable[[Usage], float]
"""From tokens to USD."""

_FIRST_REPLY_TOKENS = 256  # Assumed until a real reply has come. Chosen, not measured.
_FIRST_IMAGE_TOKENS = 4160  # OpenAI's best quality at 1024 px.


def dollars(amount: float | None) -> str:
    if amount is None:
        return "an unknown cost"
    return f"${amount:,.2f}" if amount >= 0.1 or amount == 0 else f"${amount:.4f}"


class Price(NamedTuple):
    """USD a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    @classmethod
    def parse(cls, text: str) -> "Price":
        """IN,OUT[,CACHE_READ[,CACHE_WRITE]]. A cache price that is left out is taken to be IN."""
        try:
            numbers = [float(part.strip().removeprefix("$")) for part in text.split(",")]
        except ValueError:
            numbers = []
        if not 2 <= len(numbers) <= 4 or not all(0 <= number < math.inf for number in numbers):
            raise ScoutError(
                "--price takes IN,OUT or IN,OUT,CACHE_READ,CACHE_WRITE in USD a million tokens, "
                f"such as 3,15; not {text!r}."
            )
        return cls(*numbers, *[numbers[0]] * (4 - len(numbers)))

    def cost_usd(self, usage: Usage) -> float:
        fresh = max(usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens, 0)
        counts = fresh, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens
        return sum(count * price for count, price in zip(counts, self, strict=True)) / 1e6


def list_price(seller: str, name: str, cache_ttl: str) -> PriceFn | None:
    """From the table that is installed with genai-prices. Nothing is downloaded."""
    import genai_prices

    def cost_usd(usage: Usage) -> float:
        counts = usage.model_dump()
        # The table refuses counts that do not add up, and a reply that is paid for must not be lost to that.
        counts["input_tokens"] = max(usage.input_tokens, usage.cache_read_tokens + usage.cache_write_tokens)
        if cache_ttl == "1h":
            counts["cache_write_1h_tokens"] = usage.cache_write_tokens
        for side in ("input", "output"):
            if part := counts.get(f"{side}_image_tokens"):
                counts[f"{side}_image_tokens"] = min(part, counts[f"{side}_tokens"])
        found = genai_prices.calc_price(genai_prices.Usage(**counts), name, provider_id=seller)
        return float(found.total_price)

    try:
        return cost_usd if cost_usd(Usage(input_tokens=1000, output_tokens=1000)) > 0 else None
    except LookupError:
        return None


class Charge(BaseModel):
    """What one attempt at a request cost."""

    usage: Usage = Usage()
    cost_usd: float | None = 0.0
    unconfirmed_usd: float = 0.0
    """The most that a request may have cost whose answer never came. It counts towards caps."""
    failure: str | None = None
    refused: bool = False
    """By the model, or by its provider's content filter."""

    @classmethod
    def of(cls, reply: Reply) -> "Charge":
        return cls(usage=reply.usage, cost_usd=reply.cost_usd, refused=reply.stop == "refusal")

    @property
    def counted_usd(self) -> float:
        return (self.cost_usd or 0.0) + self.unconfirmed_usd


class Budget:
    """Each request sets its cost aside before it goes. Threads share one."""

    def __init__(self, cap_usd: float | None = None) -> None:
        self.cap_usd, self.spent_usd, self.replies = cap_usd, 0.0, 0
        self._held: list[float] = []
        self._longest_reply, self._shortest_prompt, self._largest_image = 0, 0, 0
        self._change = threading.Condition()

    def add(self, *charges: Charge) -> None:
        with self._change:
            for charge in charges:
                self.spent_usd += charge.counted_usd
                self.replies += charge.failure is None
                self._longest_reply = max(self._longest_reply, charge.usage.output_tokens)
                self._largest_image = max(self._largest_image, charge.usage.output_image_tokens)
                if prompt := charge.usage.input_tokens:
                    self._shortest_prompt = min(self._shortest_prompt or prompt, prompt)

    def expected_usage(self, request: Request) -> Usage:
        """On the dear side: the prompt misses the cache, and the reply is as long as any so far."""
        prompt = max(request.tokens_at_most(), self._shortest_prompt)
        reply = self._longest_reply if self.replies else _FIRST_REPLY_TOKENS
        if request.wants_image:
            image = self._largest_image or _FIRST_IMAGE_TOKENS
            parts = {"input_image_tokens": prompt, "output_image_tokens": image}
            return Usage(input_tokens=prompt, output_tokens=max(reply, image), **parts)
        return Usage(input_tokens=prompt, cache_write_tokens=prompt, output_tokens=reply)

    @contextmanager
    def holding(self, request: Request, price: PriceFn) -> Iterator[float]:
        """Set a request's cost aside, waiting for others to settle if need be. Raises Halt at the cap."""
        with self._change:
            while True:
                amount_usd = price(self.expected_usage(request))
                if self.cap_usd is None:
                    break
                fits = self.spent_usd + sum(self._held) + amount_usd <= self.cap_usd
                if fits and (self.replies or not self._held):  # The first goes alone, to show what one costs.
                    break
                if not self._held:
                    raise Halt(
                        f"The run has used {dollars(self.spent_usd)} of --max-cost {self.cap_usd:g}, and the "
                        f"next request could cost {dollars(amount_usd)}. Raise --max-cost to go on."
                    )
                self._change.wait()
            self._held.append(amount_usd)
        try:
            yield amount_usd
        finally:
            with self._change:
                self._held.remove(amount_usd)
                self._change.notify_all()
