"""What an export keeps in `extras`, under the key `scout_gym`, because glTF has no field for it."""

from typing import Any, Literal, TypeVar

from pydantic import Field

from scout_gym.scenes.gltf.document import Document
from scout_gym.scenes.validation import Number, Record, Triple, validated
from scout_gym.world.lighting import MAX_SUNS, Lighting, Sun

KEY = "scout_gym"
FORMAT_VERSION = 1

R = TypeVar("R", bound=Record)


class StoredSun(Record):
    towards: Triple
    colour: Triple


class StoredLighting(Record):
    sky: Triple
    ground: Triple
    suns: tuple[StoredSun, ...] = Field((), max_length=MAX_SUNS)
    background: Triple

    def lighting(self) -> Lighting:
        suns = tuple(Sun(sun.towards, sun.colour) for sun in self.suns)
        return Lighting(self.sky, self.ground, suns, self.background)


class SceneExtras(Record):
    """Positions and directions here are in the world frame, with Z up."""

    camera_start: tuple[Number, Number, Number, Number, Number] | None = None
    lighting: StoredLighting | None = None
    kind: str = ""
    warnings: tuple[str, ...] = ()
    reach_m: Number | None = Field(default=None, gt=0)


class NodeExtras(Record):
    role: Literal["distractor"] | None = None


class MaterialExtras(Record):
    alpha_mode: Literal["overlay"] | None = None
    colour: Triple | None = None  # Only where it is brighter than a glTF factor can be.


class NodeLabels(Record):
    """What users may state in a node's `extras`."""

    category: str | None = None
    group: str | None = None
    target: bool | None = None


def read_extras(document: Document, model: type[R], extras: Any, where: str) -> R:
    """Our part of the `extras` of the item at `where`; the defaults if it has none."""
    ours = extras.get(KEY, {}) if isinstance(extras, dict) else {}
    version = ours.get("version", FORMAT_VERSION) if isinstance(ours, dict) else FORMAT_VERSION
    if version != FORMAT_VERSION:
        raise document.error(
            f"it is an export of format version {version!r:.20}, and this release reads {FORMAT_VERSION}",
            "Upgrade scout-gym.",
        )
    return validated(model, ours, document.path, f"{where}.extras.{KEY}")
