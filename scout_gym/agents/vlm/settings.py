"""What a run with a model is. Every field can change a result or a bill, so a run folder keeps them all."""

from dataclasses import dataclass

from scout_gym.errors import ScoutError
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.messages import Picture
from scout_gym.providers.prices import Price
from scout_gym.task.dialogue import Briefing
from scout_gym.world.arrays import Image

PROTOCOLS = ("full", "published")
PUBLISHED_FRAME_PX, PUBLISHED_IMAGE_PX, PUBLISHED_QUALITY = 512, 384, 82


@dataclass(frozen=True)
class ModelSettings:
    """Each field is the command line's option of the same name; `prompt` is the file's text."""

    model: str
    base_url: str | None = None
    effort: str | None = None
    temperature: float | None = None
    max_output_tokens: int | None = None
    cache: bool = True
    tool_mode: str = "native"
    coordinates: str = "pixels"
    protocol: str = "full"
    prompt: str | None = None
    max_images: int | None = None
    max_request_mb: float | None = None
    context_tokens: int | None = None
    price: Price | None = None

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise ScoutError(f"--protocol must be full or published, not {self.protocol!r}.")
        if (self.endpoint.provider, self.briefing.tool_mode) == ("hf", "native"):
            raise ScoutError("An hf: model is given its tools as text. Leave out --tool-mode.")

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(
            self.model, self.base_url, self.effort, self.temperature, self.max_output_tokens, self.cache
        )

    @property
    def briefing(self) -> Briefing:
        return Briefing(self.coordinates, self.tool_mode, self.prompt)

    def picture(self, frame: Image) -> Picture:
        """JPEG, since a hundred PNG frames are more than a request may hold."""
        if self.protocol == "published":
            return Picture.jpeg(frame, PUBLISHED_QUALITY, PUBLISHED_IMAGE_PX)
        return Picture.jpeg(frame)
