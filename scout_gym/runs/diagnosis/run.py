"""The causes of a whole run. A task that cannot be replayed keeps its scores, and says why it has none."""

from dataclasses import dataclass, field
from pathlib import Path

from scout_gym.errors import ScoutError
from scout_gym.runs.diagnosis.causes import TargetDiagnosis, losses, verdicts
from scout_gym.runs.diagnosis.visibility import Visibility
from scout_gym.runs.scores import StoredRun
from scout_gym.task.calls import Json

_FOREIGN = "The run has no run.json, so its scenes are unknown."


@dataclass
class Diagnosis:
    folder: Path
    run: StoredRun
    data: str | None = None
    verdicts: dict[str, list[TargetDiagnosis]] = field(default_factory=dict)
    not_replayed: dict[str, str] = field(default_factory=dict)

    def add(self, name: str) -> Visibility | None:
        """Diagnose one task. Its replay is returned and not kept, since a scene is large."""
        task, visibility = self.run.tasks[name], None
        try:
            if self.run.manifest is None:
                raise ScoutError(_FOREIGN)
            replayed = Visibility(self.folder / name, self.data)
            if replayed.numbers.keys() != set(task.answer.ids):
                raise ScoutError(f"The ground truth of {name} does not list the targets of its scene.")
            lacks_frames = task.record and task.record.captures >= len(replayed.frames)
            if lacks_frames or task.submissions.keys() - replayed.submitted:
                raise ScoutError(f"The trace of {name} does not hold all of its captures and submissions.")
            visibility = replayed
        except ScoutError as cause:
            self.not_replayed[name] = str(cause)
        self.verdicts[name] = verdicts(task, visibility)
        return visibility

    def summary(self) -> Json:
        """`causes` in `scout score --causes --json`."""
        replayed = {name: found for name, found in self.verdicts.items() if name not in self.not_replayed}
        return {
            "totals": losses(list(replayed.values())) if replayed else None,
            "tasks": {
                name: {verdict.id: verdict.cause for verdict in found} for name, found in replayed.items()
            },
            "not_replayed": self.not_replayed,
        }


def diagnose(folder: Path, run: StoredRun, data: str | None = None) -> Diagnosis:
    diagnosis = Diagnosis(folder, run, data)
    for name in run.tasks:
        diagnosis.add(name)
    return diagnosis
