"""One cause for each target's score. `docs/report.md` gives the rules in order."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scout_gym.runs.diagnosis.difficulty import Difficulty, difficulties
from scout_gym.runs.diagnosis.evidence import SAME_POINT_M, Triangulation, backing
from scout_gym.runs.diagnosis.matching import Match, matches, to_world
from scout_gym.runs.diagnosis.visibility import Visibility
from scout_gym.runs.task_folder import StoredTask
from scout_gym.task.calls import Json
from scout_gym.task.scoring import THRESHOLDS
from scout_gym.task.triangulation import CAUTION_RMS_M
from scout_gym.world.arrays import Array

CAUSES = {
    "never_in_view": "never in view",
    "not_submitted": "seen but not submitted",
    "no_evidence": "submitted without evidence",
    "different_objects": "pixels on different objects",
    "wrong_object": "pixels on the wrong object",
    "different_points": "different points of the right object",
    "not_centre": "right point, but not the centre",
    "twin_box": "right centre, but a twin's box",
    "good": "good",
}
MEANINGS = {
    "never_in_view": "No frame showed it.",
    "not_submitted": "A frame showed it, and no position was given for it.",
    "no_evidence": "Its position came from no triangulation, or lies far from it.",
    "different_objects": "The marked pixels did not all lie on one thing.",
    "wrong_object": "The marked pixels all lay on something else.",
    "different_points": "The marked pixels lay on it, but far apart.",
    "not_centre": "The rays met on it, and that point is not its box's centre.",
    "twin_box": "The centre is right, but under a twin's id, whose box is scored.",
    "good": "IoU over 0.5.",
}
GOOD_IOU = THRESHOLDS["gt50"]
_SAME_POINT_SHARE, _SAME_POINT_PX = 0.1, 4  # Of the box's diagonal; and pixels, for what is small or far.


@dataclass
class TargetDiagnosis:
    """What became of one target."""

    id: str
    group: str
    box: Array
    has_twin: bool
    match: Match | None
    evidence: Triangulation | None
    cause: str | None = None
    """A key of `CAUSES`; None without a replay."""
    pixels_on: tuple[str, ...] = ()
    """What lay under each pixel of the evidence, where that decided the cause."""
    best_frame: str | None = None
    """The frame that showed the most of it; not sought for a good one."""
    difficulty: Difficulty | None = None
    """None without a replay."""

    @property
    def iou(self) -> float:
        return self.match.iou if self.match else 0.0

    @property
    def size_m(self) -> float:
        """The longest side."""
        return float(np.ptp(self.box, axis=0).max())


def verdicts(task: StoredTask, visibility: Visibility | None) -> list[TargetDiagnosis]:
    answer, backed = task.answer, backing(task)
    paired = matches(answer, task.submissions, {})
    if visibility:  # Among twins that all miss, a submission belongs to the one that it pointed at.
        misses = [match.id for match in paired.values() if match.iou == 0 and match.id in backed]
        pointed = {id: visibility.name(visibility.hit(backed[id].marks[0])) for id in misses}
        paired = matches(answer, task.submissions, pointed) if pointed else paired
    sizes = Counter(answer.groups)
    found = []
    for id, group, box in zip(answer.ids, answer.groups, answer.boxes, strict=True):
        match = paired.get(id)
        found.append(
            TargetDiagnosis(id, group, box, sizes[group] > 1, match, backed.get(match.id) if match else None)
        )
    if visibility:
        best = visibility.best_frames([verdict.id for verdict in found if verdict.iou <= GOOD_IOU])
        hard = difficulties(visibility.scene)
        for verdict in found:
            verdict.best_frame, verdict.difficulty = best.get(verdict.id), hard[verdict.id]
            verdict.cause, verdict.pixels_on = _cause(verdict, task, visibility)
    return found


def _cause(verdict: TargetDiagnosis, task: StoredTask, visibility: Visibility) -> tuple[str, tuple[str, ...]]:
    match, fix, (low, high) = verdict.match, verdict.evidence, verdict.box
    diagonal_m = math.dist(low, high)
    if verdict.iou > GOOD_IOU:
        return "good", ()
    if match and match.own_box_iou > GOOD_IOU:
        return "twin_box", ()
    if verdict.best_frame is None:
        return "never_in_view", ()
    if match is None:
        return "not_submitted", ()
    if fix is None or math.dist(fix.xyz_m, task.submissions[match.id]) > diagonal_m + SAME_POINT_M:
        return "no_evidence", ()

    hits = [visibility.hit(mark, verdict.id) for mark in fix.marks]
    names = tuple(map(visibility.name, hits))
    instances = {hit.instance for hit in hits}
    points_m = np.array([hit.world_m for hit in hits])
    spread_m = np.linalg.norm(points_m[:, None] - points_m, axis=2).max()
    allowed_m = max(_SAME_POINT_SHARE * diagonal_m, _SAME_POINT_PX * max(hit.pixel_m for hit in hits))
    if instances == {visibility.numbers[verdict.id]}:
        return "different_points" if spread_m > allowed_m else "not_centre", names
    # Rays aimed at the middle of a table pass between its legs, and land on whatever is behind.
    fix_m = to_world(task.answer, fix.xyz_m)
    meet_inside = ((low <= fix_m) & (fix_m <= high)).all() and (fix.ray_rms_m or 0) <= CAUTION_RMS_M
    if meet_inside and spread_m > allowed_m:
        return "not_centre", names
    return "wrong_object" if len(instances) == 1 else "different_objects", names


def losses(tasks: Sequence[Sequence[TargetDiagnosis]]) -> dict[str, Json]:
    """By cause, its `targets` and `iou_lost`. The losses add up to 1 minus these tasks' macro mean IoU."""
    table: dict[str, Json] = {cause: {"targets": 0, "iou_lost": 0.0} for cause in CAUSES}
    for task in tasks:
        for verdict in task:
            assert verdict.cause
            table[verdict.cause]["targets"] += 1
            table[verdict.cause]["iou_lost"] += (1 - verdict.iou) / len(task) / len(tasks)
    return table
