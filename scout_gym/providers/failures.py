"""The ways in which a request fails, sorted by what the caller should do next."""

import re
from typing import Literal

from scout_gym.providers.messages import Usage


class ProviderError(Exception):
    """This request cannot be answered now. It is not the model's fault, and others may still work."""


class Transient(ProviderError):
    """Worth another try.

    Args:
        wait_s: what the provider asked for.
        usage: of a reply that was billed and is of no use.
        may_be_billed: the request went out, and no answer came back.
    """

    def __init__(
        self,
        message: str,
        wait_s: float | None = None,
        usage: Usage | None = None,
        may_be_billed: bool = False,
    ) -> None:
        super().__init__(message)
        self.wait_s, self.usage, self.may_be_billed = wait_s, usage, may_be_billed


class Unreachable(Transient):
    """No connection could be made."""


class Garbled(Transient):
    """An answer came and could not be read. Each may be billed, and a server that does it tends to go on."""


class Rejected(ProviderError):
    """The provider will not take this request as it is."""


class Filtered(Rejected):
    """A content filter refused it. A backend turns this into a reply, since asking again changes nothing."""


class TooLarge(Rejected):
    def __init__(self, message: str, what: Literal["images", "bytes", "tokens"]) -> None:
        super().__init__(message)
        self.what = what

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (str(self), self.what)  # A cluster's worker sends it back.


class Halt(ProviderError):
    """No further request should be made: the money has run out, or the user has stopped the run."""


class Misconfigured(Halt):
    """No request can work until the user mends a key, a name or an option."""


SMALLER = (
    " If one request is over the limit, raise the account's limit, or begin a run with smaller requests: "
    "scout run has --keep-images and --context-tokens."
)

_TOO_MANY_IMAGES = re.compile(
    r"^(?=.*image).*(too many|too much|at most|up to|more than|max|limit|exceed)", re.IGNORECASE
)
_TOO_MANY_TOKENS = re.compile(
    r"context[ _](length|window|size|limit)|prompt is too long|maximum model length|input token count",
    re.IGNORECASE,
)
_TOO_MANY_BYTES = re.compile(r"(payload|request) size exceeds|request_too_large", re.IGNORECASE)


def rejection(status: int | None, message: str) -> Rejected:
    """Providers give no code for most of their limits, so these are known by their wording."""
    if _TOO_MANY_TOKENS.search(message):
        return TooLarge(message, "tokens")
    if _TOO_MANY_IMAGES.search(message):
        return TooLarge(message, "images")
    if status == 413 or _TOO_MANY_BYTES.search(message):
        return TooLarge(message, "bytes")
    return Rejected(message)
