"""Scoring a run folder, ours or the original harness's, from its files alone."""

from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from scout_gym.errors import ScoutError
from scout_gym.runs.diagnosis.evidence import is_capture
from scout_gym.runs.diagnosis.trajectory import analyse
from scout_gym.runs.folder import MANIFEST, Manifest, read_manifest
from scout_gym.runs.intervals import mean_interval
from scout_gym.runs.repeats import Homes, repeat_margin, standard_deviations
from scout_gym.runs.spending import Spending, saved_turns, spending_in, task_journal
from scout_gym.runs.task_folder import GROUND_TRUTH, PREDICTIONS, RECORD, StoredTask, read_record, read_task
from scout_gym.runs.trace import TRACE
from scout_gym.task import scoring
from scout_gym.task.calls import Json

_TASK_FILES = (GROUND_TRUTH, PREDICTIONS, TRACE, RECORD)


@dataclass
class StoredRun:
    """Tasks that are damaged or not yet complete are kept apart, with the reason, and never score zero."""

    manifest: Manifest | None
    tasks: dict[str, StoredTask] = field(default_factory=dict)
    damaged: dict[str, str] = field(default_factory=dict)
    incomplete: dict[str, str] = field(default_factory=dict)
    spending: dict[str, Spending] = field(default_factory=dict)
    """Of a model's tasks, complete or not."""

    def homes(self) -> dict[str, list[str]]:
        """The complete tasks of each scene, under the name of its first repeat."""
        listed = self.manifest.tasks if self.manifest else {}
        first = {task.scene: name for name, task in listed.items() if task.repeat == 1}
        homes: dict[str, list[str]] = {}
        for name in self.tasks:
            homes.setdefault(first.get(listed[name].scene, name) if listed else name, []).append(name)
        return homes


def read_run(folder: Path) -> StoredRun:
    if not folder.is_dir():
        raise ScoutError(f"{folder} is not a folder. Give the folder that `scout run` wrote.")
    run = StoredRun(read_manifest(folder))
    paths = {name: folder / name for name in run.manifest.tasks} if run.manifest else _task_folders(folder)
    if not paths:
        raise ScoutError(f"{folder} holds no run: it has no run.json, and no folder with {GROUND_TRUTH}.")
    for name, path in paths.items():
        try:
            record = read_record(path)
            if record and record.spending:
                run.spending[name] = record.spending
            if record and record.status != "complete":
                run.incomplete[name] = (record.error or record.status).strip().splitlines()[-1]
            elif run.manifest and not record:
                journal = task_journal(path)
                if journal.entries:
                    run.spending[name] = spending_in(journal)
                turns = saved_turns(journal)
                otherwise = "begun, and not finished" if (path / TRACE).exists() else "not run yet"
                run.incomplete[name] = f"saved up to turn {turns}" if turns else otherwise
            else:
                run.tasks[name] = read_task(path)
        except ScoutError as cause:
            run.damaged[name] = str(cause)
    return run


def _task_folders(folder: Path) -> dict[str, Path]:
    """Without a manifest, search: the original harness nests its tasks by batch."""
    found = sorted({path.parent for name in _TASK_FILES for path in folder.rglob(name)})
    for task in found:
        # Without its run.json a task would lose its privileged mark, and be pooled with other agents' tasks.
        if (task / RECORD).exists() and (task.resolve().parent / MANIFEST).exists():
            how, run = ("is one task of", task.resolve().parent) if task == folder else ("holds", task.parent)
            raise ScoutError(f"{folder} is not a run: it {how} the run {run}. Give a run's own folder.")
    return {folder.resolve().name if p == folder else p.relative_to(folder).as_posix(): p for p in found}


def score_run(run: StoredRun) -> Json:
    """What `scout score --json` prints."""
    tallies = {name: scoring.tally(task.answer, task.submissions) for name, task in run.tasks.items()}
    tasks = {name: scoring.figures(tallies[name]) | _effort(task) for name, task in run.tasks.items()}
    everything, finished = list(tallies.values()), [name for name in tasks if tasks[name]["finished"]]
    homes = list(run.homes().values())
    by_home = {
        key: [[tasks[name][key] for name in home] for home in homes]
        for key in (*scoring.FIGURES, "id_blind_mean_iou")
    }

    def macro(names: Container[str]) -> Json | None:
        """Each home counts once, however many of its repeats are among `names`."""
        means = list(
            filter(None, (scoring.macro([tallies[n] for n in home if n in names]) for home in homes))
        )
        known = {key: [mean[key] for mean in means if mean[key] is not None] for key in (means or [{}])[0]}
        return {key: sum(values) / len(values) if values else None for key, values in known.items()} or None

    settings = run.manifest.settings if run.manifest else {}
    spending = {
        **sum(run.spending.values(), Spending()).model_dump(),
        "tasks": {name: spent.model_dump() for name, spent in run.spending.items()},
    }
    return {
        **{key: settings.get(key) for key in ("agent", "model", "protocol")} | _originals_model(run),
        "privileged": run.manifest.privileged if run.manifest else None,
        "prompt_version": run.manifest.prompt_version if run.manifest and "model" in settings else None,
        "tasks": tasks,
        "macro": macro(tasks),
        "micro": scoring.micro(everything),
        "intervals": {key: mean_interval(values) for key, values in by_home.items()},
        "repeats": _repeats(run, tasks, by_home["all_mean_iou"]),
        "finished_only": {
            "tasks": len(finished),
            "macro": macro(finished),
            "micro": scoring.micro([tallies[name] for name in finished]),
        },
        "analysis": analyse(run.tasks, settings.get("max_turns")),
        "spending": spending if "model" in settings else None,
        "damaged": run.damaged,
        "incomplete": run.incomplete,
        "warnings": {n: t.record.warnings for n, t in run.tasks.items() if t.record and t.record.warnings},
        "advice": {n: t.record.advice for n, t in run.tasks.items() if t.record and t.record.advice},
    }


def _repeats(run: StoredRun, tasks: dict[str, Json], homes: Homes) -> Json | None:
    """Of the all-target mean IoU. None for a run without repeats."""
    listed = run.manifest.tasks if run.manifest else {}
    if (count := max((task.repeat for task in listed.values()), default=1)) == 1:
        return None
    scores = [
        [t["all_mean_iou"] for n, t in tasks.items() if listed[n].repeat == r] for r in range(1, count + 1)
    ]
    sd_repeats, sd_homes = standard_deviations(homes)
    return {
        "count": count,
        "homes": len(homes),
        "means": [fmean(each) if each else None for each in scores],
        "sd_between_repeats": sd_repeats,
        "sd_between_homes": sd_homes,
        "margin": repeat_margin(homes),
    }


def _originals_model(run: StoredRun) -> Json:
    """The original harness names it in each task."""
    models = {task.info.model for task in run.tasks.values() if task.info and task.info.model}
    return {"model": ", ".join(sorted(models))} if models else {}


def _effort(task: StoredTask) -> Json:
    counts = {key: getattr(task.record, key, None) for key in ("ending", "turns", "calls", "captures")}
    if task.record is None and task.last_turn:
        calls = [row for row in task.trace if "tool" in row]
        counts |= {"turns": task.last_turn, "calls": len(calls), "captures": sum(map(is_capture, calls))}
    spending = task.record and task.record.spending
    return {"finished": task.finished, **counts, "cost_usd": spending.cost_usd if spending else None}
