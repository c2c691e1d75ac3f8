"""One run in a report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from scout_gym.errors import ScoutError
from scout_gym.runs.diagnosis.run import Diagnosis
from scout_gym.runs.scores import read_run, score_run
from scout_gym.runs.settings import Settings
from scout_gym.scenes.suites import suite_of
from scout_gym.task.calls import Json
from scout_gym.task.prompt import PROMPT_VERSION

COLOURS = ("#2563eb", "#d9480f", "#0f9d76", "#9333ea", "#c2255c", "#0891b2", "#a16207", "#475569")
_UNREMARKABLE = ("agent", "vlm", "seed", "max_turns")


@dataclass
class ReportedRun:
    label: str
    scores: Json
    diagnosis: Diagnosis
    colour: str = ""

    @property
    def privileged(self) -> bool:
        return bool(self.scores["privileged"])

    @property
    def remarks(self) -> list[str]:
        """What makes its scores unlike those of a default run."""
        manifest = self.diagnosis.run.manifest
        if manifest is None:
            return ["another harness"]
        remarks = ["published protocol"] if self.scores["protocol"] == "published" else []
        if self.scores["prompt_version"] not in (None, PROMPT_VERSION):
            remarks.append(f"prompt version {self.scores['prompt_version']}")
        if keep := manifest.settings.get("keep_images"):
            remarks.append(f"keep_images {keep}")
        for field in fields(Settings):
            value = manifest.settings.get(field.name, field.default)
            if field.name not in _UNREMARKABLE and value != field.default:
                remarks.append(field.name if value is True else f"{field.name} {value}")
        return remarks

    @property
    def on_published_tasks(self) -> bool:
        manifest = self.diagnosis.run.manifest
        suites = [suite_of(task.scene) for task in manifest.tasks.values()] if manifest else []
        return any(suite and suite.source == "downloaded" for suite in suites)

    @property
    def left_out(self) -> dict[str, str]:
        return self.scores["damaged"] | self.scores["incomplete"]

    @property
    def captures(self) -> float:
        """The mean for a task."""
        return self.scores["analysis"]["captures"] / len(self.scores["tasks"])

    @property
    def cost_usd(self) -> float | None:
        """The mean for a task, if all are known."""
        costs = [task["cost_usd"] for task in self.scores["tasks"].values()]
        return None if None in costs else sum(costs) / len(costs)


def read_entries(folders: Sequence[Path], data: str | None) -> list[ReportedRun]:
    """Best first, and not yet diagnosed. A folder that is named twice counts once."""
    entries = []
    for folder in {folder.resolve(): folder for folder in folders}.values():
        run = read_run(folder)
        if not run.tasks:
            name, reason = next(iter((run.damaged | run.incomplete).items()))
            raise ScoutError(f"{folder} has no complete task to report on. {name}: {reason}")
        scores = score_run(run)
        agent = str(scores["agent"]).rpartition(":")[2] if scores["agent"] else folder.resolve().name
        entries.append(ReportedRun(str(scores["model"] or agent), scores, Diagnosis(folder, run, data)))
    for qualifier in (lambda folder: folder.resolve().name, str):
        repeated = Counter(entry.label for entry in entries)
        for entry in entries:
            if repeated[entry.label] > 1:
                entry.label += f" ({qualifier(entry.diagnosis.folder)})"
    entries.sort(key=lambda entry: -entry.scores["macro"]["all_mean_iou"])
    for number, entry in enumerate(entries):
        entry.colour = COLOURS[number % len(COLOURS)]
    return entries
