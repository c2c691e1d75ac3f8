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
from scout_gym.tracks.report import PictureBudget, labels_of, write_page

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


def write_report(runs: Sequence[TrackRun], out: Path, quick: bool, max_mb: float) -> None:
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

    def sections(budget: PictureBudget) -> list[Section]:
        questions = _questions(entries, quick, budget)
        same = len({frozenset(entry.results) for entry in entries}) == 1
        return [
            section("scores", "Scores", same_questions=same),
            section("outcomes", "What became of the answers"),
            section(
                "answers",
                "Answers",
                static("draw.js", package=_PACKAGE),
                questions=questions,
                cut=budget.left < 0,
            ),
        ]

    write_page(out, "Draw", "question", runs, sections, max_mb)


def _questions(entries: Sequence[_ScoredRun], quick: bool, budget: PictureBudget) -> list[Json]:
    """Runs share a row only if an id means the same question to both."""
    rows: dict[tuple[object, ...], list[tuple[_ScoredRun, Result]]] = {}
    for entry in entries:
        for id, result in entry.results.items():
            key = id, entry.run.manifest.settings.get("benchmark"), result.question
            rows.setdefault(key, []).append((entry, result))
    count = sum(own[0][1].sources + len(own[0][1].options) + len(own) for own in rows.values())
    quality = Quality.of(count, 1, quick or count > _QUICK_FROM, max(budget.left, 0) / 1e6)
    side_px = min(quality.frame_px, _LARGEST_PX)

    def picture(folder: Path, name: str) -> Json | None:
        try:
            image = fitted(saved(folder, name), side_px) if budget.left > 0 else None
        except BadImage:
            return None
        if image is None or not budget.admits(url := quality.url(image)):
            return None
        return {"url": url, "width": image.shape[1], "height": image.shape[0]}

    def question(id: str, own: Sequence[tuple[_ScoredRun, Result]]) -> Json:
        entry, first = max(own, key=lambda answer: len(answer[1].options))  # The first release saved none.
        folder = entry.run.folder / SOURCES
        sources = [picture(folder, f"{id}-{number}") for number in range(first.sources)]
        options = {label: picture(folder, f"{id}-option-{n}") for n, label in enumerate(first.options)}
        answers = [
            {
                "entry": entry,
                "result": result,
                "drawing": result.protocol and picture(entry.run.folder / DRAWINGS, id),
            }
            for entry, result in own
        ]
        return {
            "id": id,
            "first": first,
            "sources": list(filter(None, sources)),
            "options": options,
            "answers": answers,
        }

    # One of each task in turn, so that the first screen shows them all.
    ranks: defaultdict[str, Iterator[int]] = defaultdict(itertools.count)
    return [
        question(str(key[0]), rows[key])
        for key in sorted(rows, key=lambda key: next(ranks[rows[key][0][1].task]))
    ]
