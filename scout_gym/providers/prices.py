"""Dollars from tokens. An unknown price is None, never zero."""

import math
from collections.abc import Callable
from typing import NamedTuple

from scout_gym.errors import ScoutError
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.messages import Usage

Tariff = Callable[[Usage], float]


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


def list_tariff(endpoint: Endpoint) -> Tariff | None:
    """From the table that is installed with genai-prices. Nothing is downloaded."""
    if endpoint.provider == "hf":
        return None
    import genai_prices

    reseller = "azure" if endpoint.is_azure else "openrouter" if endpoint.is_openrouter else None
    seller = reseller or endpoint.provider.removesuffix("-chat")

    def cost_usd(usage: Usage) -> float:
        counts = usage.model_dump()
        # The table refuses counts that do not add up, and a reply that is paid for must not be lost to that.
        counts["input_tokens"] = max(usage.input_tokens, usage.cache_read_tokens + usage.cache_write_tokens)
        for side in ("input", "output"):
            if part := counts.get(f"{side}_image_tokens"):
                counts[f"{side}_image_tokens"] = min(part, counts[f"{side}_tokens"])
        found = genai_prices.calc_price(genai_prices.Usage(**counts), endpoint.name, provider_id=seller)
        return float(found.total_price)

    try:
        return cost_usd if cost_usd(Usage(input_tokens=1000, output_tokens=1000)) > 0 else None
    except LookupError:
        return None
