"""What a run is, apart from its scenes. Tasks with different settings never share a folder."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

from scout_gym.scenes.references import load_scene
from scout_gym.task.episode import Episode
from scout_gym.world.camera import Pose
from scout_gym.world.scene import Scene


@dataclass(frozen=True)
class Settings:
    """Each field is the command line's option of the same name.

    A new field needs a default that does what older versions did, so that their runs still resume.
    """

    agent: str
    seed: int = 0
    resolution: int = 512
    antialias: bool = True
    backend: str = "raster"
    max_turns: int | None = None
    distractors: bool = False
    target_count: int | None = None
    camera_start: Pose | None = None

    def as_json(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self)))

    def differences(self, stored: dict[str, Any]) -> list[str]:
        """A phrase for each setting that is not as `stored` has it."""
        now, then = self.as_json(), Settings(self.agent).as_json() | stored
        return [
            f"--{key.replace('_', '-')} was {json.dumps(value)} and is now {json.dumps(now.get(key))}"
            for key, value in then.items()
            if now.get(key) != value
        ]

    def scene(self, reference: str, data: str | None) -> Scene:
        options = {"camera_start": self.camera_start, "target_count": self.target_count}
        return load_scene(reference, data=data, distractors=self.distractors, **options)  # type: ignore[arg-type]

    def episode(self, scene: Scene) -> Episode:
        return Episode(scene, self.resolution, backend=self.backend, antialias=self.antialias)

    def task_seed(self, task: str) -> int:
        """Fixed by the task's name, so that order, workers and resuming change nothing."""
        return (
            int.from_bytes(hashlib.sha256(f"{self.seed}/{task}".encode(errors="replace")).digest()[:4]) >> 1
        )
