"""`all_mean_iou` for a dense reward: only the groups whose submissions changed are scored again."""

from collections.abc import Iterable

import numpy as np

from scout_gym.task.scoring import Answer, Submissions, all_mean_iou, best_total


class RunningScore:
    """Works in plain floats, since NumPy is slower on groups of a few boxes."""

    def __init__(self, answer: Answer) -> None:
        self._answer, self._count = answer, len(answer.ids)
        self._group_of = dict(zip(answer.ids, answer.groups, strict=True))
        self._to_world = np.column_stack([answer.task_to_world, answer.origin_m]).ravel().tolist()
        halves = ((answer.boxes[:, 1] - answer.boxes[:, 0]) / 2).tolist()
        self._halves = dict(zip(answer.ids, halves, strict=True))
        self._members: dict[str, list[tuple[str, list[float]]]] = {}
        for id, group, box in zip(
            answer.ids, answer.groups, answer.boxes.reshape(-1, 6).tolist(), strict=True
        ):
            self._members.setdefault(group, []).append((id, box))
        self._rows: dict[str, list[float]] = {}
        self._totals = dict.fromkeys(self._members, 0.0)

    def update(self, submissions: Submissions, changed: Iterable[str]) -> float:
        """The score, given the ids that may have moved since the last update."""
        if self._answer.open_list:
            return all_mean_iou(self._answer, submissions)
        groups = set()
        for id in changed:
            if id in submissions:
                self._rows[id] = self._overlaps(id, *submissions[id])
                groups.add(self._group_of[id])
        for group in groups:
            rows = [self._rows[id] for id, _ in self._members[group] if id in self._rows]
            self._totals[group] = max(rows[0]) if len(rows) == 1 else _best_total(rows)
        return sum(self._totals.values()) / self._count

    def _overlaps(self, id: str, forward: float, left: float, up: float) -> list[float]:
        """The IoU of an id's box, at a point in the task frame, with each box of its group."""
        a, b, c, x, d, e, f, y, g, h, i, z = self._to_world
        x, y = a * forward + b * left + c * up + x, d * forward + e * left + f * up + y
        z = g * forward + h * left + i * up + z
        hx, hy, hz = self._halves[id]
        row = []
        for _, (x0, y0, z0, x1, y1, z1) in self._members[self._group_of[id]]:
            if x0 - hx < x < x1 + hx and y0 - hy < y < y1 + hy and z0 - hz < z < z1 + hz:
                shared = (min(x + hx, x1) - max(x - hx, x0)) * (min(y + hy, y1) - max(y - hy, y0))
                shared *= min(z + hz, z1) - max(z - hz, z0)
                union = 8 * hx * hy * hz + (x1 - x0) * (y1 - y0) * (z1 - z0) - shared
                row.append(min(shared / union, 1.0) if shared > 0 else 0.0)
            else:
                row.append(0.0)
        return row


def _best_total(rows: list[list[float]]) -> float:
    """Twins seldom want the same target, and then there is nothing to solve."""
    total, taken = 0.0, set()
    for row in rows:
        if best := max(row):
            if (column := row.index(best)) in taken:
                return best_total(np.array(rows))
            total += best
            taken.add(column)
    return total
