"""A spending cap that holds with many requests in flight: each sets its cost aside before it goes."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydantic import BaseModel

from scout_gym.providers.failures import Halt
from scout_gym.providers.messages import Reply, Request, Usage
from scout_gym.providers.money import dollars
from scout_gym.providers.prices import Tariff

_LEAST_REPLY_TOKENS = 256
_FIRST_IMAGE_TOKENS = 4160  # OpenAI's best quality at 1024 px.


class Charge(BaseModel):
    """What one attempt at a request cost."""

    usage: Usage = Usage()
    cost_usd: float | None = 0.0
    unconfirmed_usd: float = 0.0
    """The most that a request may have cost whose answer never came. It counts towards caps."""
    failure: str | None = None

    @classmethod
    def of(cls, reply: Reply) -> "Charge":
        return cls(usage=reply.usage, cost_usd=reply.cost_usd)

    @property
    def counted_usd(self) -> float:
        return (self.cost_usd or 0.0) + self.unconfirmed_usd


class Budget:
    """Threads share one. `earlier` is what the run spent before it was resumed."""

    def __init__(self, cap_usd: float | None = None, earlier: Iterable[Charge] = ()) -> None:
        self.cap_usd, self.spent_usd, self.replies = cap_usd, 0.0, 0
        self._held: list[float] = []
        self._longest_reply, self._shortest_prompt, self._largest_image = 0, 0, 0
        self._change = threading.Condition()
        for charge in earlier:
            self.add(charge)

    def add(self, charge: Charge) -> None:
        with self._change:
            self.spent_usd += charge.counted_usd
            self.replies += charge.failure is None
            self._longest_reply = max(self._longest_reply, charge.usage.output_tokens)
            self._largest_image = max(self._largest_image, charge.usage.output_image_tokens)
            if prompt := charge.usage.input_tokens:
                self._shortest_prompt = min(self._shortest_prompt or prompt, prompt)

    def expected_usage(self, request: Request) -> Usage:
        """On the dear side: the prompt misses the cache, and the reply is as long as any so far."""
        prompt = max(request.tokens_at_most(), self._shortest_prompt)
        reply = self._longest_reply if self.replies else _LEAST_REPLY_TOKENS
        if request.wants_image:
            image = self._largest_image or _FIRST_IMAGE_TOKENS
            parts = {"input_image_tokens": prompt, "output_image_tokens": image}
            return Usage(input_tokens=prompt, output_tokens=max(reply, image), **parts)
        return Usage(input_tokens=prompt, cache_write_tokens=prompt, output_tokens=reply)

    @contextmanager
    def holding(self, request: Request, tariff: Tariff) -> Iterator[float]:
        """Set a request's cost aside, waiting for others to settle if need be. Raises Halt at the cap."""
        with self._change:
            while True:
                amount_usd = tariff(self.expected_usage(request))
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
