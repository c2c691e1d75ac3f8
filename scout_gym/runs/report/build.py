"""From run folders to the report's file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from scout_gym._files import write_atomic
from scout_gym.errors import ScoutError
from scout_gym.runs.diagnosis.causes import CAUSES, MEANINGS
from scout_gym.runs.report.charts import charts
from scout_gym.runs.report.comparisons import breakdowns, differences, scores_by_task
from scout_gym.runs.report.entry import ReportedRun, read_entries
from scout_gym.runs.report.page import Section, fragment, render_page, static
from scout_gym.runs.report.pictures import DEFAULT_MAX_MB
from scout_gym.runs.report.tasks import task_section

REPORT = "report.html"


def write_report(
    folders: Sequence[Path],
    out: Path,
    *,
    data: str | None = None,
    quick: bool = False,
    max_mb: float = DEFAULT_MAX_MB,
    sections: Sequence[Section] = (),
    advance: Callable[[int, int], None] = lambda done, total: None,
) -> list[ReportedRun]:
    """Write one page for these runs, with `sections` after its own. `quick` spends less on pictures."""
    entries = read_entries(folders, data)
    check_destination(out)
    tasks = task_section(entries, quick, max_mb, advance)
    count = len({task for entry in entries for task in scores_by_task(entry)})
    who = entries[0].label if len(entries) == 1 else f"{len(entries)} runs"
    subtitle = f"{who} on {count} task{'s' * (count != 1)}"
    write_atomic(out, render_page("SpatialScout", subtitle, [*_summaries(entries), tasks, *sections]))
    return entries


def check_destination(out: Path) -> None:
    """Before the slow part. The suffix keeps a slip from replacing one of a run's own files."""
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        raise ScoutError(f"Give -o a file whose name ends in .html, not {out}.")
    out.parent.mkdir(parents=True, exist_ok=True)


def _summaries(entries: Sequence[ReportedRun]) -> list[Section]:
    def section(id: str, title: str, **values: Any) -> Section:
        return Section(id, title, fragment(f"{id}.html", entries=entries, **values), static("summary.css"))

    same_tasks = len({frozenset(scores_by_task(entry)) for entry in entries}) == 1
    totals = [entry.diagnosis.summary()["totals"] for entry in entries]
    return [
        section("leaderboard", "Leaderboard", same_tasks=same_tasks, differences=differences(entries)),
        section("causes", "Where the IoU went", causes=CAUSES, meanings=MEANINGS, totals=totals),
        section("breakdowns", "Breakdowns", breakdowns=breakdowns(entries), charts=charts(entries)),
        section("trajectories", "Trajectories"),
    ]
