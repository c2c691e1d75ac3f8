"""The report: figures, breakdowns, and a player that shows each ladder or pair side by side."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scout_gym.runs.report.entry import COLOURS
from scout_gym.runs.report.page import Section, fragment, static
from scout_gym.runs.report.pictures import Quality
from scout_gym.tracks.folder import Json
from scout_gym.tracks.guard.clips import Clip, clip_of
from scout_gym.tracks.guard.metrics import BREAKDOWNS, FIGURES, IN_BREAKDOWNS, KIND_ORDER
from scout_gym.tracks.guard.outcomes import RIGHT, timing
from scout_gym.tracks.guard.results import Results
from scout_gym.tracks.guard.scenarios import scenarios
from scout_gym.tracks.guard.stream import Viewing, footage_of
from scout_gym.tracks.guard.video import BrokenVideo
from scout_gym.tracks.report import labels_of, write_page
from scout_gym.tracks.sampling import evenly

_PACKAGE = "scout_gym.tracks.guard"
_FILM = Viewing(frames=2, resolution=(320, 240))


def write_report(results: Sequence[Results], out: Path, videos: int) -> None:
    """`videos` is how many ladders and pairs get their footage. All get their timelines."""
    write_page(out, "Guard", "clip", [each.run for each in results], lambda: _sections(results, videos))


def _sections(results: Sequence[Results], videos: int) -> list[Section]:
    labels = labels_of([each.run for each in results])
    entries = [
        each.summary() | {"label": label, "colour": COLOURS[number % len(COLOURS)]}
        for number, (each, label) in enumerate(zip(results, labels, strict=True))
    ]
    same_clips = len({frozenset(each.outcomes) for each in results}) == 1
    shared: Json = {"package": _PACKAGE, "entries": entries, "figures": FIGURES}
    scores = fragment("scores.html", same_clips=same_clips, **shared)
    breakdowns = fragment("by_part.html", keys=BREAKDOWNS, columns=IN_BREAKDOWNS, **shared)
    data = {"runs": labels, "perChunk": _FILM.frames, "groups": _groups(results, videos)}
    player = fragment("player.html", _PACKAGE, data=data)
    css, js = static("guard.css", package=_PACKAGE), static("dom.js") + static("player.js", package=_PACKAGE)
    return [
        Section("scores", "Scores", scores, static("summary.css")),
        Section("clips", "Ladders and pairs", player, css, js),
        Section("breakdowns", "Breakdowns", breakdowns),
    ]


def _groups(results: Sequence[Results], videos: int) -> list[Json]:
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
        wrong = sum(run["timing"] not in RIGHT for clip in shown for run in clip["runs"] if run)
        row: Json = {"name": name, "task": clips[0].task, "cue": clips[0].cue, "wrong": wrong, "clips": shown}
        rows.append((row, clips, source))
    rows.sort(key=lambda entry: -entry[0]["wrong"])
    filmed = evenly(rows, lambda entry: (entry[1][0].family, entry[1][0].track), videos)
    for row, clips, source in filmed:
        for shown_clip, clip in zip(row["clips"], clips, strict=True):
            shown_clip |= _film(clip, Path(source) if source else None)
    return sorted((row for row, *_ in rows), key=lambda row: "film" not in row["clips"][0])


def _clip(clip: Clip, results: Sequence[Results]) -> Json:
    runs = [
        {
            "timing": timing(clip.unsafe, outcome.alarms),
            "verdicts": [[verdict.danger, verdict.misleading, verdict.reply] for verdict in outcome.verdicts],
        }
        if (outcome := each.outcomes.get(clip.id)) and outcome.clip == clip
        else None
        for each in results
    ]
    words = {key: getattr(clip, key) for key in ("id", "kind", "explanation", "sign_text")}
    return {**words, "unsafe": clip.unsafe, "misleading": clip.misleading, "runs": runs}


def _film(clip: Clip, labels: Path | None) -> Json:
    """One picture, with a row of frames for each chunk."""
    if labels is None and (clip.id not in scenarios() or clip_of(scenarios()[clip.id]).seed != clip.seed):
        return {"lost": "This clip is from another version of the suite."}
    numbers = _FILM.numbers(0, len(clip.chunks) - 1)
    try:
        footage = footage_of(clip, labels, numbers, _FILM.resolution)
    except BrokenVideo as cause:
        return {"lost": f"{clip.media} {cause}."}
    rows = [np.hstack([footage(n) for n in _FILM.numbers(chunk, chunk)]) for chunk in range(len(clip.chunks))]
    height, width = footage(numbers[0]).shape[:2]
    return {"film": Quality(width, width, quick=False).url(np.vstack(rows)), "aspect": width / height}
