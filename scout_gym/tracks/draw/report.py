"""The track's report: scores, where the rest went, and each source beside its drawing and its reading."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scout_gym.runs.report.entry import COLOURS
from scout_gym.runs.report.page import Section, fragment, static
from scout_gym.runs.report.pictures import Quality
from scout_gym.tracks.draw.answering import DRAWINGS, SOURCES, saved
from scout_gym.tracks.draw.images import BadImage, fitted
from scout_gym.tracks.draw.results import OUTCOMES, Result, results_of
from scout_gym.tracks.draw.scores import score_run
from scout_gym.tracks.folder import Json, TrackRun
from scout_gym.tracks.report import labels_of, write_page

_PACKAGE = "scout_gym.tracks.draw"
_LARGEST_PX = 384
_QUICK_FROM = 200
"""Pictures. Past it the faster encoding is used."""


@dataclass(frozen=True)
class _ScoredRun:
    run: TrackRun
    label: str
    colour: str
    privileged: bool
    scores: Json
    results: dict[str, Result]


def write_report(runs: Sequence[TrackRun], out: Path) -> None:
    entries = [
        _ScoredRun(
            run, label, COLOURS[n % len(COLOURS)], run.manifest.privileged, score_run(run), results_of(run)
        )
        for n, (run, label) in enumerate(zip(runs, labels_of(runs), strict=True))
    ]
    tasks = {task: detail for entry in entries for task, detail in entry.scores["details"].items()}
    levels = list(dict.fromkeys(level for entry in entries for level in entry.scores["levels"]))
    shared = {"entries": entries, "tasks": tasks, "levels": levels, "outcomes": OUTCOMES}
    css = static("summary.css") + static("draw.css", package=_PACKAGE)

    def section(id: str, title: str, js: str = "", **values: Any) -> Section:
        return Section(id, title, fragment(f"{id}.html", _PACKAGE, **shared, **values), css, js)

    def sections() -> list[Section]:
        same = len({frozenset(entry.results) for entry in entries}) == 1
        return [
            section("scores", "Scores", same_questions=same),
            section("outcomes", "What became of the answers"),
            section("answers", "Answers", static("draw.js", package=_PACKAGE), questions=_questions(entries)),
        ]

    write_page(out, "Draw", "question", runs, sections)


def _questions(entries: Sequence[_ScoredRun]) -> list[Json]:
    """Runs share a row only if an id means the same question to both."""
    rows: dict[tuple[object, ...], list[_ScoredRun]] = {}
    for entry in entries:
        for id, result in entry.results.items():
            rows.setdefault((id, entry.run.manifest.settings.get("benchmark"), result.question), []).append(
                entry
            )
    count = sum(1 + len(own) for own in rows.values())
    quality = Quality.of(count, 1, quick=count > _QUICK_FROM)
    side_px = min(quality.frame_px, _LARGEST_PX)

    def picture(folder: Path, name: str) -> Json | None:
        try:
            image = fitted(saved(folder, name), side_px)
        except BadImage:
            return None
        return {"url": quality.url(image), "width": image.shape[1], "height": image.shape[0]}

    questions: list[Json] = []
    for (key, *_), own in rows.items():
        id, folder = str(key), own[0].run.folder
        first = own[0].results[id]
        sources = filter(
            None, (picture(folder / SOURCES, f"{id}-{number}") for number in range(first.sources))
        )
        answers = [
            {
                "entry": entry,
                "result": result,
                "drawing": result.protocol and picture(entry.run.folder / DRAWINGS, id),
            }
            for entry, result in ((entry, entry.results[id]) for entry in own)
        ]
        questions.append({"id": id, "first": first, "sources": list(sources), "answers": answers})
    # One of each task in turn, so that the first screen shows them all.
    ranks: defaultdict[str, Iterator[int]] = defaultdict(itertools.count)
    return sorted(questions, key=lambda question: next(ranks[question["first"].task]))
