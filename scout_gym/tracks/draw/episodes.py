"""The closed loop: an image model takes SpatialScout, as the eyes of `sweep`'s planner and mapper.

The run is a track's, with one item a scene, so that each drawing is paid for once. Its episodes are an
ordinary run folder inside it, which is scored and diagnosed like any other.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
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
from scout_gym.runs.user_code import is_users, traits_of
from scout_gym.runs.workers import Abandoned, WorkerFailed
from scout_gym.task.access import Tools, Truth
from scout_gym.tracks.draw.answering import drawn_by_model
from scout_gym.tracks.draw.detector import DrawingDetector, PaintRequest, true_painting
from scout_gym.tracks.draw.drawers import distorted, drawer_class, painted_by
from scout_gym.tracks.draw.evaluation import TRACK
from scout_gym.tracks.draw.images import BadImage, decode
from scout_gym.tracks.folder import AGENT_SOURCE, Json, TrackManifest
from scout_gym.tracks.runner import ItemJob, TrackWork
from scout_gym.world.arrays import Image

EPISODES = "episodes"
_PAINTERS = ("reference", "distorted")


class _Stopped(BaseException):
    """Carries a failure of the provider, the drawer or the disk through the agent, which is not to blame."""


@dataclass
class Episodes(TrackWork):
    """One of `model` and `drawer` paints."""

    references: Sequence[str]
    captures: int
    data: str | None = None
    model: Endpoint | None = None
    drawer: str | None = None
    _names: dict[str, str] = field(default_factory=dict, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def __post_init__(self) -> None:
        self._privileged, self._users = self.drawer in _PAINTERS, is_users(self.drawer or "")
        if not (self.model or self._privileged or self._users):
            raise ScoutError(
                f"The drawers that can map are {', '.join(_PAINTERS)} and module:Class, not {self.drawer!r}."
            )
        self._label = self.model.model if self.model else str(self.drawer)
        self._settings = Settings(agent=f"draw {self._label}")

    def read_scenes_as(self, folder: Path) -> None:
        """Keep to the reading of scene files that the run in `folder` began with, if there is one."""
        if stored := read_manifest(folder / EPISODES):
            self._settings = replace(self._settings, reading=stored.scene_reading)

    def manifest(self) -> TrackManifest:
        who: Json = self.model.as_json() if self.model else {"drawer": self.drawer}
        if self._users:
            who[AGENT_SOURCE] = traits_of(str(self.drawer), drawer_class).source_digest
        return TrackManifest(
            track=TRACK,
            label=self._label,
            privileged=self._privileged,
            settings={"command": "map", "captures": self.captures, **who},
            items={ref: self._settings.scene(ref, self.data).digest[:16] for ref in self.references},
        )

    def work(self, job: ItemJob) -> Json:
        name, counts, episodes = self._name(job), {"drawings": 0, "failed": 0}, self

        class Agent:
            privileged = self._privileged

            def run(self, tools: Tools, seed: int, truth: Any = None) -> None:
                def paint(commission: PaintRequest) -> Image | None:
                    drawing = episodes._paint(job, f"{name}-{commission.name}", commission, truth, use)
                    counts["drawings"] += 1
                    counts["failed"] += drawing is None
                    return drawing

                entities = tools.call("list_entities").data["entities"]
                detector = DrawingDetector((entity["category"] for entity in entities), paint)
                sweep(tools, detector, seed, episodes.captures, detector.noise_px)

        task = TaskJob(job.folder / EPISODES / name, job.item, self._settings, self.data)
        try:
            with job.instance(str(self.drawer), drawer_class) if self._users else nullcontext() as use:
                outcome = run_job(task, agent=Agent)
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
                fresh = Manifest(settings=self._settings.as_json(), privileged=self._privileged)
                write_manifest(folder, manifest := merged(folder, fresh, self._settings, self.references))
                self._names = {task.scene: name for name, task in manifest.tasks.items()}
        return self._names[job.item]

    def _paint(
        self, job: ItemJob, name: str, commission: PaintRequest, truth: Truth, use: Callable[..., Any] | None
    ) -> Image | None:
        try:
            if self.model:
                return drawn_by_model(job, name, commission.prompt, [commission.image])
            job.check_stop()
            if use:
                return (drawing := use(painted_by, commission.prompt, [commission.image])) and decode(drawing)
            image = true_painting(commission, truth)
            return image if self.drawer == "reference" else decode(distorted(image, Random(name)))
        except BadImage:
            return None
        except (ProviderError, OSError, ScoutError, WorkerFailed, Abandoned) as cause:
            raise _Stopped(cause) from None
