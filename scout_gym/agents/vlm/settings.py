"""What a run with a model is. Every field can change a result or a bill, so a run folder keeps them all."""

from dataclasses import dataclass

from scout_gym.errors import ScoutError
from scout_gym.providers.endpoint import Endpoint
from scout_gym.task.prompt import PROMPT_VERSION, Briefing

PROTOCOLS = ("full", "published")
PUBLISHED_FRAME_PX, PUBLISHED_IMAGE_PX, PUBLISHED_QUALITY = 512, 384, 82  # The original harness's.


@dataclass(frozen=True)
class ModelSettings(Endpoint):
    """Each field is the command line's option of the same name; `prompt` is the file's text."""

    tool_mode: str = "native"
    coordinates: str = "pixels"
    protocol: str = "full"
    prompt: str | None = None
    max_images: int | None = None
    max_request_mb: float | None = None
    context_tokens: int | None = None
    keep_images: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.protocol not in PROTOCOLS:
            raise ScoutError(f"--protocol must be full or published, not {self.protocol!r}.")
        if "seed" in (self.extra_body or {}):
            raise ScoutError("Each task's seed is made from --seed. Leave it out of --extra-body.")
        if (self.provider, self.briefing().tool_mode) == ("hf", "native"):
            raise ScoutError("An hf: model is given its tools as text. Leave out --tool-mode.")

    def briefing(self, version: int = PROMPT_VERSION, takes_tools: bool = True) -> Briefing:
        """A server that says that it drops tools gets them as text."""
        tool_mode, published = self.tool_mode if takes_tools else "text", self.protocol == "published"
        return Briefing(self.coordinates, tool_mode, self.prompt, published, self.keep_images, version)
