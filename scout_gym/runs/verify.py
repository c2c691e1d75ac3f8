"""`scout verify`: playing each task again on its scene, and comparing all that was stored with that."""

import json
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from scout_gym._files import field_at, read_json
from scout_gym.agents.registry import BASELINES, find_class, is_privileged
from scout_gym.agents.vlm.conversation import ContextLimits, Conversation
from scout_gym.agents.vlm.entries import Start
from scout_gym.errors import SceneWarning, ScoutError
from scout_gym.render import make_renderer
from scout_gym.runs.folder import MANIFEST, Manifest, read_manifest
from scout_gym.runs.model_pool import Watcher
from scout_gym.runs.replay import first_difference
from scout_gym.runs.settings import Settings
from scout_gym.runs.spending import saved_turns, spending_in, task_journal
from scout_gym.runs.task_folder import (
    GROUND_TRUTH,
    LAYOUT,
    PREDICTIONS,
    RECORD,
    TaskRecord,
    ground_truth_of,
    log_hashes,
    predictions_of,
    read_record,
    read_task,
)
from scout_gym.runs.trace import TRACE, read_trace, turn_lines
from scout_gym.scenes.suites import suite_of
from scout_gym.task.calls import Json, brief
from scout_gym.task.dialogue import NO_MORE_PHOTOS
from scout_gym.task.episode import Episode
from scout_gym.task.scoring import all_mean_iou
from scout_gym.task.turns import NO_TURNS_LEFT, TOO_MANY_CALLS, thumbnail
from scout_gym.world.arrays import Image
from scout_gym.world.scene import Scene

WHO = (
    "It cannot prove who made the calls or the answers, nor what they were shown: someone who knows the "
    "truth can write a run that replays."
)
_THUMBNAIL_LEVELS = 3  # Of 255. It allows for a draft's fewer pixels, and for another CPU's rounding.
_DRAFT_PX = 128  # Frames are drawn this small first, and at full size only if that does not match.
_REFUSED_UNPLAYED = (NO_MORE_PHOTOS, NO_TURNS_LEFT, TOO_MANY_CALLS.partition(",")[0])
"""The turn rules refuse such calls before the episode gets them."""


@dataclass
class Verification:
    """What `scout verify --json` prints, with `sound`."""

    verified: list[str] = field(default_factory=list)
    differences: dict[str, str] = field(default_factory=dict)
    """By task or item, the first one; or why it could not be checked."""
    scores: dict[str, float] = field(default_factory=dict)
    """Worked out from the replay alone, if all is sound."""
    unproven: list[str] = field(default_factory=lambda: [WHO])

    def check_each(self, names: Sequence[str], check: Callable[[str], None], watcher: Watcher) -> None:
        """`check` raises ScoutError at the first difference."""
        watcher.start(0, len(names))
        for name in names:
            try:
                with warnings.catch_warnings(action="ignore", category=SceneWarning):  # The run has them.
                    check(name)
                self.verified.append(name)
            except ScoutError as cause:
                self.differences[name] = str(cause)
            watcher.advance(name)

    def cannot_prove(self, sentence: str) -> None:
        if sentence not in self.unproven:
            self.unproven.append(sentence)

    def add_unlisted(self, names: Iterable[str]) -> None:
        """Taking a poor result off the list would raise the mean."""
        self.differences |= dict.fromkeys(sorted(names), f"It has a result, and {MANIFEST} does not list it.")


def require_same(what: str, stored: Any, ours: Any) -> None:
    if difference := first_difference(stored, ours):
        raise ScoutError(f"{what}: {difference}.")


def verify_run(folder: Path, data: str | None, watcher: Watcher) -> Verification:
    """Nothing of the run's own is executed: an agent's file is never imported."""
    manifest = read_manifest(folder)
    if manifest is None or not manifest.tasks:
        raise ScoutError(f"{folder} has no {MANIFEST} with tasks. Give a folder that this package wrote.")
    settings, found, ious = Settings.from_json(manifest.settings), Verification(), dict[str, list[float]]()
    baseline = BASELINES.get(settings.agent)
    if baseline and is_privileged(find_class(*baseline.split(":"))) != manifest.privileged:
        found.differences[MANIFEST] = f"`privileged` is not what the agent {settings.agent} declares."

    def check(name: str) -> None:
        iou = _TaskCheck(folder / name, manifest, settings, data, found).run()
        ious.setdefault(manifest.tasks[name].scene, []).append(iou)

    found.check_each(list(manifest.tasks), check, watcher)
    found.add_unlisted(
        {path.parent.name for path in folder.glob(f"*/{GROUND_TRUTH}")} - manifest.tasks.keys()
    )
    if not found.differences:
        found.scores["all_mean_iou"] = fmean(map(fmean, ious.values()))
    return found


class _TaskCheck:
    """Each method raises ScoutError at the first difference."""

    def __init__(
        self, folder: Path, manifest: Manifest, settings: Settings, data: str | None, found: Verification
    ) -> None:
        self._folder, self._listed, self._data, self._found = folder, manifest.tasks[folder.name], data, found
        self._settings = replace(
            settings.for_repeat(self._listed.repeat), backend="raster", reading=manifest.scene_reading
        )
        self._draws_alike = settings.backend == "raster"

    def run(self) -> float:
        """Returns the task's all-target mean IoU."""
        folder, record = self._folder, read_record(self._folder)
        if record is None or record.status != "complete":
            raise ScoutError("It is not complete, so it has no result to check.")
        scene, rows = self._scene(record), read_trace(folder / TRACE)
        episode = self._replay(scene, rows, record)
        ours = ground_truth_of(folder.name, episode)
        require_same(GROUND_TRUTH, read_json(folder / GROUND_TRUTH), ours)
        predictions = field_at(read_json(folder / PREDICTIONS), "predictions")
        require_same(PREDICTIONS, {"predictions": predictions}, {"predictions": predictions_of(episode)})
        stored = read_task(folder)  # The comparisons let a missing key pass, and what is scored must not.
        iou = episode.score()["all_mean_iou"]
        require_same("The score", all_mean_iou(stored.answer, stored.submissions), iou)

        edited = [
            name for name, digest in log_hashes(folder).items() if record.log_hashes.get(name) != digest
        ]
        if self._settings.vlm:
            self._check_journal(scene, rows, record, is_unedited=not edited)
        if not record.log_hashes:
            self._found.cannot_prove(
                "This run has no hashes of its logs, so an edit that changes no result may pass."
            )
        elif edited:
            raise ScoutError(
                f"{edited[0]} was edited after the task ended: it no longer has the hash in {RECORD}."
            )
        return iou

    def _scene(self, record: TaskRecord) -> Scene:
        """From its reference, and never from the task's own layout, which could be edited with the truth."""
        reference = self._listed.scene
        beside = self._folder.absolute().parents[1] / reference
        is_beside = not suite_of(reference) and not Path(reference).exists() and beside.exists()
        scene = self._settings.scene(str(beside) if is_beside else reference, self._data)
        if {record.scene_hash, self._listed.scene_hash or record.scene_hash} != {scene.digest}:
            raise ScoutError(f"{reference} is not the scene that the task was run on: its hash differs.")
        if scene.layout is not None:
            require_same(LAYOUT, read_json(self._folder / LAYOUT), scene.layout)
        return scene

    def _replay(self, scene: Scene, rows: list[Json], record: TaskRecord) -> Episode:
        episode, turn, calls, last_turn = self._settings.episode(scene), 1, 0, record.turns
        self._full_size = episode.renderer
        draft = episode.intrinsics.scaled(
            _DRAFT_PX / max(episode.intrinsics.width, episode.intrinsics.height)
        )
        episode.renderer = make_renderer("raster", scene, draft, True)
        for number, row in enumerate(rows, 1):
            where = f"{TRACE}, line {number}"
            if type(row.get("turn")) is not int or not turn <= row["turn"] <= last_turn:
                raise ScoutError(
                    f"{where}: its turn is {brief(row.get('turn'))}, and must be from {turn} to {last_turn}."
                )
            turn = row["turn"]
            if not (self._settings.vlm and row.keys() - {"turn"} in ({"reply"}, {"notice"})):
                self._play(episode, row, where)
                calls += 1
        ours = {
            "scene": self._listed.scene,
            "seed": self._settings.task_seed(self._folder.name),
            "calls": calls,
            "captures": len(episode.frames) - 1,
            "turns": turn if episode.finished else min(last_turn, self._settings.max_turns or last_turn),
            "finished": episode.finished,
        }
        stored = record.model_dump(include=set(ours)) | {"finished": record.ending == "finished"}
        require_same(f"{RECORD} against {TRACE}", stored, ours)
        return episode

    def _play(self, episode: Episode, row: Json, where: str) -> None:
        key, stored = "late_tool" if episode.finished else "tool", row.get("result")
        if key not in row or not isinstance(stored, dict) or not stored:
            raise ScoutError(f"{where}: it must have `{key}` and a `result`.")
        if str(stored.get("error")).startswith(_REFUSED_UNPLAYED):
            return
        result = episode.call(row[key], row.get("arguments"))
        if result.refused != ("error" in stored):
            what = f"refuses it ({result.data['error']})" if result.refused else "does not refuse it"
            raise ScoutError(f"{where}: the replay {what}.")
        if not result.refused:  # A refusal's wording may change between releases.
            require_same(where, {"result": stored}, {"result": result.data})
        if result.image is None or self._shows(row.get("thumbnail"), result.image):
            return
        if not self._shows(row.get("thumbnail"), self._full_size.rgb(episode.world_pose)):
            raise ScoutError(f"{where}: {result.data['frame']} is not the picture that the replay draws.")

    def _shows(self, stored: Any, frame: Image) -> bool:
        if not self._draws_alike or (stored is None and not self._settings.vlm):
            why = "drawn by another renderer" if stored else "not recorded"
            self._found.cannot_prove(f"This run's pictures were {why}, so only their poses are checked.")
        if stored is None or not self._draws_alike:
            return True
        ours = thumbnail(frame).ravel().astype(int)
        try:
            return bool(
                np.abs(np.frombuffer(bytes.fromhex(stored), np.uint8) - ours).max() <= _THUMBNAIL_LEVELS
            )
        except (TypeError, ValueError):
            return False

    def _check_journal(self, scene: Scene, rows: list[Json], record: TaskRecord, is_unedited: bool) -> None:
        """The trace must follow from the model's replies, and its photos must be the scene's."""
        settings, journal = self._settings, task_journal(self._folder)
        name = journal.path.name
        if saved_turns(journal) != record.turns:
            raise ScoutError(f"{name} has {saved_turns(journal)} turns, and {RECORD} counts {record.turns}.")
        starts = [entry for entry in journal.entries if isinstance(entry, Start)]
        if not starts:
            raise ScoutError(f"{name} has no conversation.")
        assert settings.vlm
        limits = ContextLimits(None, None, None)  # Each turn has the limit that it ran under.
        replayed = Conversation(
            settings.episode(scene), settings.max_turns, settings.vlm, limits, starts[-1], journal.entries
        )
        ours = map(json.loads, b"".join(map(turn_lines, replayed.played)).splitlines())
        for (number, row), (_, own) in zip_longest(_facts(rows), _facts(ours), fillvalue=(len(rows), None)):
            require_same(f"{TRACE}, line {number}, against {name}", row, own)
        spent = record.spending and record.spending.model_dump(exclude_unset=True)
        require_same(
            f"{RECORD} against {name}", {"spending": spent}, {"spending": spending_in(journal).model_dump()}
        )
        if replayed.redrawn_differently and self._draws_alike:
            if not is_unedited:
                raise ScoutError(
                    f"{name}: {replayed.redrawn_differently[0]} is not the picture that the replay draws. "
                    "It was edited, or made with another JPEG library."
                )
            self._found.cannot_prove(
                "Its photos match in colour, but this machine's JPEG files have other bytes."
            )


def _facts(rows: Iterable[Json]) -> list[tuple[int, Json | None]]:
    """Numbered from 1: the replies, and the calls that ran. The rest is wording, or has been checked."""
    return [
        (number, {key: value for key, value in row.items() if key != "thumbnail"})
        for number, row in enumerate(rows, 1)
        if "notice" not in row and field_at(row, "result", "error") is None
    ]
