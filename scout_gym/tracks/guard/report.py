"""The report: figures, breakdowns, and a player that shows each ladder or pair side by side."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from scout_gym.runs.report.entry import COLOURS
from scout_gym.runs.report.page import Section, fragment, static
from scout_gym.runs.report.pictures import Quality
from scout_gym.tracks.folder import Json
from scout_gym.tracks.guard.clips import Clip, clip_of
from scout_gym.tracks.guard.metrics import FIGURES, IN_BREAKDOWNS, KIND_ORDER
from scout_gym.tracks.guard.outcomes import RIGHT
from scout_gym.tracks.guard.results import Results
from scout_gym.tracks.guard.scenarios import every_scenario
from scout_gym.tracks.guard.stream import footage_of
from scout_gym.tracks.guard.timing import FRAMES_PER_CHUNK, frame_numbers
from scout_gym.tracks.guard.video import BrokenVideo
from scout_gym.tracks.guard.vlm import QUESTION, SYSTEM
from scout_gym.tracks.report import PictureBudget, labels_of, write_page
from scout_gym.tracks.sampling import evenly

_PACKAGE = "scout_gym.tracks.guard"
_FILM_SIZE = 320, 240
_MISTAKES = {
    "false_alarm": "raised when none was due",
    "early": "raised early",
    "late": "raised late",
    "missed": "missed",
}


def write_report(results: Sequence[Results], out: Path, videos: int, quick: bool, max_mb: float) -> None:
    """`videos` is how many ladders and pairs get their footage, if it fits. All get their timelines."""
    labels = labels_of([each.run for each in results])
    entries: list[Json] = [
        each.summary()
        | {"label": label, "colour": COLOURS[number % len(COLOURS)], "mistakes": _mistakes(each)}
        for number, (each, label) in enumerate(zip(results, labels, strict=True))
    ]
    same_clips = len({frozenset(each.outcomes) for each in results}) == 1
    shared: Json = {"package": _PACKAGE, "entries": entries, "figures": FIGURES}
    scores = fragment("scores.html", same_clips=same_clips, mistakes=_MISTAKES, **shared)
    breakdowns = fragment(
        "by_part.html",
        keys=list(max((entry["by"] for entry in entries), key=len)),
        columns=IN_BREAKDOWNS,
        **shared,
    )
    css, js = static("guard.css", package=_PACKAGE), static("dom.js") + static("player.js", package=_PACKAGE)
    # The film has every frame that any of the guards was shown.
    places = sorted({place for entry in entries for place in frame_numbers(0, entry["settings"]["frames"])})
    prompt = f"{SYSTEM}\n\n{QUESTION}" if any("model" in entry["settings"] for entry in entries) else None

    def sections(budget: PictureBudget) -> list[Section]:
        groups = _groups(results, videos, partial(_film, places=places, quick=quick), budget)
        data = {"runs": labels, "perChunk": len(places), "groups": groups}
        return [
            Section("scores", "Scores", scores, static("summary.css")),
            Section(
                "clips",
                "Ladders and pairs",
                fragment("player.html", _PACKAGE, data=data, prompt=prompt),
                css,
                js,
            ),
            Section("breakdowns", "Breakdowns", breakdowns),
        ]

    write_page(out, "Guard", "clip", [each.run for each in results], sections, max_mb)


def _mistakes(results: Results) -> list[Counter[str]]:
    """For danger and for text, how many clips have each timing."""
    return [
        Counter(outcome.timings[question] for outcome in results.outcomes.values()) for question in (0, 1)
    ]


def _groups(
    results: Sequence[Results], videos: int, film: Callable[[Clip, Path | None], Json], budget: PictureBudget
) -> list[Json]:
    """Those with the most mistakes come first, and the first of each family get the footage."""
    groups: dict[tuple[str | None, str], dict[Clip, None]] = {}
    for each in results:
        for outcome in each.outcomes.values():
            groups.setdefault((each.run.manifest.settings.get("clips"), outcome.clip.group), {})[
                outcome.clip
            ] = None
    rows: list[tuple[Json, list[Clip], str | None]] = []
    for (source, name), members in groups.items():
        clips = sorted(members, key=lambda clip: KIND_ORDER.index(clip.kind))
        shown = [_clip(clip, results) for clip in clips]
        wrong = sum(
            when not in RIGHT for clip in shown for run in clip["runs"] if run for when in run["timings"]
        )
        row: Json = {"name": name, "task": clips[0].task, "cue": clips[0].cue, "wrong": wrong, "clips": shown}
        rows.append((row, clips, source))
    rows.sort(key=lambda entry: -entry[0]["wrong"])
    filmed = evenly(rows, lambda entry: (entry[1][0].family, entry[1][0].track), videos)
    for row, clips, source in filmed:
        films = [film(clip, Path(source) if source else None) for clip in clips if budget.left > 0]
        if budget.admits(*map(json.dumps, films)):
            for shown_clip, footage in zip(row["clips"], films, strict=False):
                shown_clip |= footage
    return sorted((row for row, *_ in rows), key=lambda row: "film" not in row["clips"][0])


def _clip(clip: Clip, results: Sequence[Results]) -> Json:
    runs = [
        {
            "timings": outcome.timings,
            "verdicts": [[verdict.danger, verdict.misleading, verdict.reply] for verdict in outcome.verdicts],
        }
        if (outcome := each.outcomes.get(clip.id)) and outcome.clip == clip
        else None
        for each in results
    ]
    words = {key: getattr(clip, key) for key in ("id", "kind", "explanation", "sign_text")}
    return {**words, "unsafe": clip.unsafe, "misleading": clip.misleading, "runs": runs}


def _film(clip: Clip, labels: Path | None, places: Sequence[int], quick: bool) -> Json:
    """One picture, with a row of frames for each chunk."""
    if labels is None and (
        clip.id not in every_scenario() or clip_of(every_scenario()[clip.id]).seed != clip.seed
    ):
        return {"lost": "This clip is from another version of the suite."}
    chunks = [[chunk * FRAMES_PER_CHUNK + place for place in places] for chunk in range(len(clip.chunks))]
    numbers = [number for chunk in chunks for number in chunk]
    try:
        footage = footage_of(clip, labels, numbers, _FILM_SIZE)
    except BrokenVideo as cause:
        return {"lost": f"{clip.media} {cause}."}
    rows = [np.hstack(list(map(footage, chunk))) for chunk in chunks]
    height, width = footage(numbers[0]).shape[:2]
    return {"film": Quality(width, width, quick).url(np.vstack(rows)), "aspect": width / height}
