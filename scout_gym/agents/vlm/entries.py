"""The entries of a task's journal. A conversation is rebuilt from these and the scene, and nothing else."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from scout_gym.providers.costs import Charge
from scout_gym.providers.messages import Reply, ToolAnswer
from scout_gym.task.dialogue import FrameLimit
from scout_gym.task.tools import Tool


class Start(BaseModel):
    """The prompt is kept, so that a run goes on with the one it began with."""

    kind: Literal["start"] = "start"
    scene_hash: str
    system: str
    tools: list[Tool]
    parameters: dict[str, Any]
    prompt_version: int = 1
    seed: int | None = None
    """Sent with each request."""


class Shown(BaseModel):
    """Stands for a picture, which can be drawn again."""

    frame: str
    sha256: str


class Sent(BaseModel):
    answers: list[ToolAnswer] = []
    content: list[str | Shown] = []


class Exchange(BaseModel):
    """One turn: the message that was added, the reply, and the limit under which its calls ran."""

    kind: Literal["turn"] = "turn"
    turn: int
    sent: Sent
    reply: Reply
    room: FrameLimit | None = None

    @property
    def charge(self) -> Charge:
        return Charge.of(self.reply)


class Narrowed(BaseModel):
    """The provider refused the last turn's results as too large. That turn runs again, with less room."""

    kind: Literal["narrowed"] = "narrowed"
    room: FrameLimit
    cause: str


class Lost(BaseModel):
    """An attempt that gave no usable reply."""

    kind: Literal["lost"] = "lost"
    charge: Charge


Entry = Annotated[Start | Exchange | Narrowed | Lost, Field(discriminator="kind")]
