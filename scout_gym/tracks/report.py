"""A track's report, in the shell of the main one. A track keeps its own `templates` and `static` folders."""

from collections.abc import Callable, Sequence
from pathlib import Path

from scout_gym._files import write_atomic
from scout_gym.runs.report.build import check_destination
from scout_gym.runs.report.page import Section, render_page
from scout_gym.tracks.folder import TrackRun


def write_page(
    out: Path, title: str, noun: str, runs: Sequence[TrackRun], sections: Callable[[], Sequence[Section]]
) -> None:
    """`sections` is called once `out` is known to be usable. `noun` names one item."""
    check_destination(out)
    count = len({item for run in runs for item in run.results})
    who = runs[0].manifest.label if len(runs) == 1 else f"{len(runs)} runs"
    write_atomic(out, render_page(title, f"{who} on {count:,} {noun}{'s' * (count != 1)}", sections()))


def labels_of(runs: Sequence[TrackRun]) -> list[str]:
    """With the folder added where two runs have one label."""
    labels = [run.manifest.label for run in runs]
    return [
        f"{label} ({run.folder})" if labels.count(label) > 1 else label
        for label, run in zip(labels, runs, strict=True)
    ]
