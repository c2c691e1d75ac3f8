"""What a run is, apart from its scenes. Tasks with different settings never share a folder."""

import hashlib
import json
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from scout_gym._files import differences
from scout_gym.agents.vlm.settings import PUBLISHED_FRAME_PX, ModelSettings
from scout_gym.errors import ScoutError
from scout_gym.scenes.folder import LATEST_READING
from scout_gym.scenes.references import load_with
from scout_gym.scenes.selection import Options
from scout_gym.task.conditions import Conditions
from scout_gym.task.episode import Episode
from scout_gym.world.camera import Pose, Resolution
from scout_gym.world.scene import Scene

MODEL_AGENT = "vlm"


@dataclass(frozen=True)
class Settings:
    """Each field is the command line's option of the same name.

    A new field needs a default that does what older versions did, so that their runs still resume.
    """

    agent: str
    seed: int = 0
    resolution: Resolution = 512
    antialias: bool = True
    backend: str = "raster"
    max_turns: int | None = None
    distractors: bool = False
    target_count: int | None = None
    camera_start: Pose | None = None
    collisions: bool = False
    pose_noise_m: float = 0.0
    pose_noise_deg: float = 0.0
    withhold_radius: bool = False
    max_rise_m: float | None = None
    max_photos: int | None = None
    max_path_m: float | None = None
    drift_m: float = 0.0
    drift_deg: float = 0.0
    open_list: bool = False
    vlm: ModelSettings | None = None
    """Stored beside the other fields, if there is a model."""
    scale: float | None = None
    up: str | None = None
    fov_deg: float | None = None
    """No option: it comes from a saved model, as a resolution that is not square does."""
    reading: int = LATEST_READING
    """No option: a run keeps the one that it began with, as its manifest's `scene_reading`."""
    detector: str | None = None
    segmenter: str | None = None
    labeller: str | None = None

    def __post_init__(self) -> None:
        self.conditions()
        self.scene_options()
        for role, name in self._networks.items():
            if self.agent != "zero-shot":
                raise ScoutError(f"--{role} is for --agent zero-shot.")
            if not name.strip():
                raise ScoutError(f"--{role} must be a name on the Hugging Face hub, or a folder.")
        if self.vlm and self.vlm.protocol == "published" and self.resolution != PUBLISHED_FRAME_PX:
            raise ScoutError(
                f"--protocol published has {PUBLISHED_FRAME_PX} px frames. Leave out --resolution."
            )

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Settings":
        model = {field.name: stored[field.name] for field in fields(ModelSettings) if field.name in stored}
        try:
            return TypeAdapter(cls).validate_python(stored | {"vlm": model or None})
        except ValidationError as cause:
            fault = cause.errors()[0]
            raise ScoutError(f"The run's setting {fault['loc'][-1:]} is damaged: {fault['msg']}.") from None

    def as_json(self) -> dict[str, Any]:
        values = asdict(self)
        del values["reading"]
        model = values.pop("vlm") or {}
        model.pop("answers", None)  # Always text here.
        return json.loads(json.dumps(values | model))

    def chosen(self) -> dict[str, Any]:
        """Only what differs from the defaults, which a later release's new options leave as it is."""
        defaults = _defaults()
        return {key: value for key, value in sorted(self.as_json().items()) if value != defaults[key]}

    def differences(self, stored: dict[str, Any]) -> list[str]:
        """A phrase for each setting that is not as `stored` has it."""
        if bool(self.vlm) != ("model" in stored):
            return [
                f"it was run with --model {stored['model']}" if "model" in stored else "it had no --model"
            ]
        defaults, now = _defaults(), self.as_json()
        return differences(
            {key: defaults[key] for key in now} | stored, now, {"prompt": "--prompt had another text"}
        )

    @property
    def _networks(self) -> dict[str, str]:
        """Those that were chosen, as the agent's keywords."""
        names = {"detector": self.detector, "segmenter": self.segmenter, "labeller": self.labeller}
        return {role: name for role, name in names.items() if name is not None}

    def for_repeat(self, repeat: int) -> "Settings":
        """Counted from 1. Each has other pose noise, and other seeds for its agents."""
        return replace(self, seed=self.seed + repeat - 1)

    def scene_options(self) -> Options:
        options = Options.parse(self.camera_start, self.target_count, self.distractors, self.scale, self.up)
        return options._replace(reading=self.reading)

    def scene(self, reference: str, data: str | None) -> Scene:
        return load_with(reference, self.scene_options(), data)

    def conditions(self) -> Conditions:
        return Conditions(**{field.name: getattr(self, field.name) for field in fields(Conditions)})

    def episode(self, scene: Scene) -> Episode:
        conditions = self.conditions()
        seed = self.task_seed(scene.digest) if conditions.noisy else 0  # The same again in a replay.
        return Episode(
            scene,
            self.resolution,
            backend=self.backend,
            antialias=self.antialias,
            conditions=conditions,
            seed=seed,
            fov_deg=self.fov_deg,
        )

    def task_seed(self, task: str) -> int:
        """Fixed by the task's name, so that order, workers and resuming change nothing."""
        return (
            int.from_bytes(hashlib.sha256(f"{self.seed}/{task}".encode(errors="replace")).digest()[:4]) >> 1
        )


def _defaults() -> dict[str, Any]:
    return {field.name: field.default for field in (*fields(Settings), *fields(ModelSettings))}
