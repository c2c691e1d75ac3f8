"""The closed loop: an image model takes SpatialScout, as the eyes of `sweep`'s planner and mapper.

The run is a track's, with one item a scene, so that each drawing is paid for once. Its episodes are an
ordinary run folder inside it, which is scored and diagnosed like any other.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Any

from scout_gym.agents.sweep import sweep
from scout_gym.errors import ScoutError
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import ProviderError
from scout_gym.runs.folder import Manifest, merged, read_manifest, write_manifest
from scout_gym.runs.job import TaskJob, run_job
from scout_gym.runs.settings import Settings
from scout_gym.task.access import Tools, Truth
from scout_gym.tracks.draw.answering import drawn_by_model
from scout_gym.tracks.draw.detector import DrawingDetector, PaintRequest, true_painting
from scout_gym.tracks.draw.drawers import distorted
from scout_gym.tracks.draw.evaluation import TRACK
from scout_gym.tracks.draw.images import BadImage, decode
from scout_gym.tracks.folder import Json, TrackManifest
from scout_gym.tracks.runner import ItemJob
from scout_gym.world.arrays import Image

EPISODES = "episodes"
_PAINTERS = ("reference", "distorted")


class _Stopped(BaseException):
    """Carries a failure of the provider or the disk through the agent, which is not to blame for it."""


@dataclass
class Episodes:
    """One of `model` and `drawer` paints."""

    references: Sequence[str]
    captures: int
    data: str | None = None
    model: Endpoint | None = None
    drawer: str | None = None
    _names: dict[str, str] = field(default_factory=dict, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def __post_init__(self) -> None:
        if not self.model and self.drawer not in _PAINTERS:
            raise ScoutError(f"The drawers that can map are {' and '.join(_PAINTERS)}, not {self.drawer!r}.")
        self._label = self.model.model if self.model else str(self.drawer)
        self._settings = Settings(agent=f"draw {self._label}")

    def read_scenes_as(self, folder: Path) -> None:
        """Keep to the reading of scene files that the run in `folder` began with, if there is one."""
        if stored := read_manifest(folder / EPISODES):
            self._settings = replace(self._settings, reading=stored.scene_reading)

    def manifest(self) -> TrackManifest:
        who = self.model.as_json() if self.model else {"drawer": self.drawer}
        return TrackManifest(
            track=TRACK,
            label=self._label,
            privileged=not self.model,
            settings={"command": "map", "captures": self.captures, **who},
            items={ref: self._settings.scene(ref, self.data).digest[:16] for ref in self.references},
        )

    def work(self, job: ItemJob) -> Json:
        name, counts, episodes = self._name(job), {"drawings": 0, "failed": 0}, self

        class Agent:
            privileged = not self.model

            def run(self, tools: Tools, seed: int, truth: Any = None) -> None:
                def paint(commission: PaintRequest) -> Image | None:
                    drawing = episodes._paint(job, f"{name}-{commission.name}", commission, truth)
                    counts["drawings"] += 1
                    counts["failed"] += drawing is None
                    return drawing

                entities = tools.call("list_entities").data["entities"]
                detector = DrawingDetector((entity["category"] for entity in entities), paint)
                sweep(tools, detector, seed, episodes.captures, detector.noise_px)

        try:
            outcome = run_job(
                TaskJob(job.folder / EPISODES / name, job.item, self._settings, self.data), agent=Agent
            )
        except _Stopped as stop:
            raise stop.args[0] from None
        if not outcome.record or outcome.record.error:
            raise ScoutError(outcome.record.error if outcome.record else outcome.bad_input)
        return counts

    def _name(self, job: ItemJob) -> str:
        """The first call, which the run's lock covers, lists the scenes in the inner folder."""
        with self._lock:
            if not self._names:
                folder = job.folder / EPISODES
                folder.mkdir(exist_ok=True)
                fresh = Manifest(settings=self._settings.as_json(), privileged=not self.model)
                write_manifest(folder, manifest := merged(folder, fresh, self._settings, self.references))
                self._names = {task.scene: name for name, task in manifest.tasks.items()}
        return self._names[job.item]

    def _paint(self, job: ItemJob, name: str, commission: PaintRequest, truth: Truth) -> Image | None:
        if not self.model:
            image = true_painting(commission, truth)
            return image if self.drawer == "reference" else decode(distorted(image, Random(name)))
        try:
            return drawn_by_model(job, name, commission.prompt, [commission.image])
        except BadImage:
            return None
        except (ProviderError, OSError, ScoutError) as cause:
            raise _Stopped(cause) from None
