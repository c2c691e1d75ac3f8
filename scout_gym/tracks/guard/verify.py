"""Verifying a guard's run: its labels against the clips', and its verdicts against what gave them."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from scout_gym._files import field_at
from scout_gym.agents.registry import is_privileged
from scout_gym.errors import ScoutError
from scout_gym.runs.folder import MANIFEST
from scout_gym.runs.journal import JOURNAL
from scout_gym.runs.model_pool import Watcher
from scout_gym.runs.verify import Verification, require_same
from scout_gym.tracks.folder import Json, read_track_run
from scout_gym.tracks.guard.clips import Clip, clip_of
from scout_gym.tracks.guard.guards import GUARDS
from scout_gym.tracks.guard.labels_file import labels_path, read_labels
from scout_gym.tracks.guard.outcomes import Verdict
from scout_gym.tracks.guard.results import Results
from scout_gym.tracks.guard.run import TRACK, GuardRun
from scout_gym.tracks.guard.scenarios import every_scenario
from scout_gym.tracks.guard.stream import GuardView, Viewing, footage_of
from scout_gym.tracks.guard.vlm import read_reply
from scout_gym.tracks.verify import SavedReply, verify_items


def verify_run(folder: Path, data: str | None, watcher: Watcher) -> Verification:
    """`data` stands for the labels file that the run names. A user's own guard is never run."""
    run = read_track_run(folder, TRACK)
    settings = run.manifest.settings
    if data and not settings.get("clips"):
        raise ScoutError("This run is of our own clips. Leave out --data.")
    labels = labels_path(Path(data or settings["clips"])) if settings.get("clips") else None
    if labels and not labels.exists():
        raise ScoutError(f"The run's clips were in {labels}. Give --data their labels file.")
    own_clips = {clip.id: clip for clip in read_labels(labels)} if labels else {}
    viewing, ours = (
        Viewing(settings.get("frames", 2), settings.get("history", 0)),
        GUARDS.get(settings.get("agent", "")),
    )

    def check(item: str, result: Json, saved_reply: SavedReply) -> None:
        if item not in (own_clips if labels else every_scenario()):
            raise ScoutError("There is no such clip.")
        clip = own_clips[item] if labels else clip_of(every_scenario()[item])
        digest = GuardRun("never", {item: clip}, viewing, labels).manifest().items[item]
        require_same(MANIFEST, {"hash": run.manifest.items[item]}, {"hash": digest})
        require_same(JOURNAL, {"clip": result.get("clip")}, {"clip": asdict(clip)})
        if settings.get("model"):
            answers: Sequence[tuple[bool | None, bool | None]] = [
                read_reply(saved_reply(f"chunk {n}").text) for n in range(len(clip.chunks))
            ]
        elif ours:
            answers = _judged(ours, clip, viewing, labels)
        else:
            return
        given = result.get("verdicts")
        stored = [{key: field_at(each, key) for key in ("danger", "misleading")} for each in given or []]
        require_same(
            JOURNAL, {"verdicts": stored}, {"verdicts": [asdict(Verdict(*each)) for each in answers]}
        )

    found = verify_items(run, check, watcher)
    if ours and is_privileged(ours) != run.manifest.privileged:
        found.differences[MANIFEST] = "`privileged` is not what the guard declares."
    if not (ours or settings.get("model")):
        found.cannot_prove("The guard is a user's own and is not run, so its verdicts are taken as stored.")
    if not found.differences:
        Results.read(folder)  # It raises if a result has lost a part.
    return found


def _judged(
    kind: type, clip: Clip, viewing: Viewing, labels: Path | None
) -> Sequence[tuple[bool | None, bool | None]]:
    guard = kind()
    footage = footage_of(clip, labels, viewing.numbers(0, len(clip.chunks) - 1), viewing.resolution)
    return [
        guard.judge(GuardView(footage, viewing, number, clip.task), *[chunk] * is_privileged(kind))
        for number, chunk in enumerate(clip.chunks)
    ]
