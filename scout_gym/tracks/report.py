"""A track's report, in the shell of the main one. A track keeps its own `templates` and `static` folders."""

from collections.abc import Callable, Sequence
from pathlib import Path

from scout_gym._files import write_atomic
from scout_gym.errors import ScoutError
from scout_gym.runs.report.build import check_destination
from scout_gym.runs.report.page import Section, render_page
from scout_gym.tracks.folder import TrackRun

_MARKUP_BYTES = 300  # More than the markup around any one picture.


class PictureBudget:
    """The bytes that a page has left for pictures."""

    def __init__(self, size: float) -> None:
        self.left = size

    def admits(self, *urls: str) -> bool:
        """Whether these fit. After the first that do not, nothing does, so that no more need be drawn."""
        self.left -= sum(len(url) + _MARKUP_BYTES for url in urls)
        return self.left >= 0


def write_page(
    out: Path,
    title: str,
    noun: str,
    runs: Sequence[TrackRun],
    sections: Callable[[PictureBudget], Sequence[Section]],
    max_mb: float,
) -> None:
    """`sections` is called twice: the pictures get the room that a page without them leaves."""
    check_destination(out)
    count = len({item for run in runs for item in run.results})
    who = runs[0].manifest.label if len(runs) == 1 else f"{len(runs)} runs"
    subtitle = f"{who} on {count:,} {noun}{'s' * (count != 1)}"
    bare = len(render_page(title, subtitle, sections(PictureBudget(0))))
    if bare > max_mb * 1e6:
        raise ScoutError(f"Without any picture, this report takes {bare / 1e6:.1f} MB. Raise --max-mb.")
    write_atomic(out, render_page(title, subtitle, sections(PictureBudget(max_mb * 1e6 - bare))))


def labels_of(runs: Sequence[TrackRun]) -> list[str]:
    """With the folder added where two runs have one label."""
    labels = [run.manifest.label for run in runs]
    return [
        f"{label} ({run.folder})" if labels.count(label) > 1 else label
        for label, run in zip(labels, runs, strict=True)
    ]
