"""The one way to ask a model: with retries, prices and the spending cap."""

import random
import threading
import time
from collections.abc import Callable

from scout_gym.providers.costs import Budget, Charge, PriceFn
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import (
    SMALLER,
    Garbled,
    Halt,
    Misconfigured,
    ProviderError,
    Transient,
    Unreachable,
)
from scout_gym.providers.messages import Backend, Reply, Request, Usage

# Chosen, not measured. The waits double, so the default six retries take from 32 to 63 seconds.
FIRST_WAIT_S, LONGEST_BACKOFF_S = 1.0, 60.0
LONGEST_WAIT_S = 900.0  # A longer `Retry-After` is a spent quota, and stops the run.
MAX_GARBLED = 3  # Each unreadable answer may be billed.
DEFAULT_RETRIES, DEFAULT_TIMEOUT_S = 6, 600.0


class StopSignal:
    """Once it is set, nothing more is sent. Requests in flight are paid for, so they are left to finish."""

    def __init__(self) -> None:
        self.cause: Halt | None = None
        self._event = threading.Event()

    def set(self, cause: Halt) -> Halt:
        """The first cause is kept. Returns the one given, to be raised."""
        self.cause = self.cause or cause
        self._event.set()
        return cause

    def sleep(self, seconds: float) -> None:
        self._event.wait(seconds)


class Client:
    """Threads share one, and so share its waits. A run's clients share its budget and its stop signal."""

    def __init__(
        self,
        backend: Backend,
        price: PriceFn | None,
        budget: Budget,
        stop: StopSignal,
        retries: int,
        note: Callable[[str], None],
    ) -> None:
        self.backend, self.price, self.budget, self.stop = backend, price, budget, stop
        self._retries, self._note = retries, note
        self._quiet_until = 0.0
        self._connected = False

    def ask(self, request: Request, on_failure: Callable[[Charge], None] = lambda charge: None) -> Reply:
        """Raises ProviderError. `on_failure` is told of each attempt that is lost."""
        attempt, garbled, not_before = 0, 0, 0.0
        while True:
            attempt += 1
            try:
                self._wait(not_before)
                return self._attempt(request, on_failure)
            except Halt as cause:
                self.stop.set(cause)
                raise
            except Transient as cause:
                garbled += isinstance(cause, Garbled)
                if garbled >= MAX_GARBLED:
                    raise ProviderError(str(cause)) from None
                not_before = time.monotonic() + self._pause_s(cause, attempt)

    def _attempt(self, request: Request, on_failure: Callable[[Charge], None]) -> Reply:
        with self.budget.holding(request, self.cost_or_zero) as held_usd:
            self._wait(0.0)
            started = time.perf_counter()
            try:
                reply = self.backend.send(request)
            except Transient as cause:
                self._connected |= not isinstance(cause, Unreachable)
                charge = Charge(failure=str(cause), unconfirmed_usd=held_usd * cause.may_be_billed)
                if cause.usage and cause.usage.input_tokens:
                    charge.usage, charge.cost_usd = cause.usage, self._cost(cause.usage)
                self.budget.add(charge)
                on_failure(charge)
                raise
            except Halt as cause:
                self.stop.set(cause)  # Before the hold ends, since that lets the next request go.
                raise
            self._connected = True
            reply.seconds, reply.cost_usd = round(time.perf_counter() - started, 3), self._cost(reply.usage)
            if reply.stop == "refusal" and self.price and reply.cost_usd is None:
                reply.cost_usd = 0.0  # A content filter answers with an error, which is not billed.
            self.budget.add(Charge.of(reply))
            if reply.cost_usd is None and self.budget.cap_usd is not None:
                self.stop.set(
                    Misconfigured("The server reports no token counts, so --max-cost cannot be kept.")
                )
        return reply

    def _pause_s(self, cause: Transient, attempt: int) -> float:
        """How long to wait before the next attempt. Raises if there is to be none."""
        if isinstance(cause, Unreachable) and not self._connected and attempt > min(self._retries, 1):
            raise self.stop.set(Halt(f"{cause} Check that the server is up, and --base-url.")) from None
        if cause.wait_s is not None and cause.wait_s > LONGEST_WAIT_S:
            raise self.stop.set(
                Halt(f"{cause} It asks for a wait of {cause.wait_s / 60:,.0f} minutes.")
            ) from None
        if cause.wait_s is not None:  # A rate limit is the account's, so every thread keeps to it.
            self._quiet_until = max(self._quiet_until, time.monotonic() + cause.wait_s)
        if attempt > self._retries:
            gave_up = f"Gave up after {attempt} attempt{'s' * (attempt > 1)}."
            raise ProviderError(f"{cause} {gave_up}{SMALLER * ('tokens per min' in str(cause))}") from None
        backoff_s = min(FIRST_WAIT_S * 2 ** min(attempt - 1, 20), LONGEST_BACKOFF_S)
        pause_s = (cause.wait_s or 0) + backoff_s * random.uniform(*((0, 0.25) if cause.wait_s else (0.5, 1)))
        self._note(f"{cause} Trying again in {pause_s:.1f} s.")
        return pause_s

    def _wait(self, not_before: float) -> None:
        while (left_s := max(not_before, self._quiet_until) - time.monotonic()) > 0 and not self.stop.cause:
            self.stop.sleep(left_s)
        if self.stop.cause:
            raise type(self.stop.cause)(str(self.stop.cause))

    def _cost(self, usage: Usage) -> float | None:
        return self.price(usage) if self.price and usage.input_tokens else None

    def cost_or_zero(self, usage: Usage) -> float:
        return self._cost(usage) or 0.0


def connect(endpoint: Endpoint, timeout_s: float = DEFAULT_TIMEOUT_S) -> Backend:
    """Sends nothing yet. Each SDK takes seconds to import, so only the one that is needed is."""
    try:
        if endpoint.provider == "hf":
            from scout_gym.providers.local import LocalBackend

            return LocalBackend.load(endpoint)
        endpoint.key()
        if endpoint.answers == "image":
            from scout_gym.providers.images import ImageBackend

            return ImageBackend(endpoint, timeout_s)
        from scout_gym.providers.hosted import HostedBackend

        return HostedBackend(endpoint, timeout_s)
    except ImportError as cause:
        raise endpoint.missing_extra(cause) from None
