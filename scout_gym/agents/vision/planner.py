"""Where to look next: at space not yet seen from near by, and again at whatever is doubtful."""

from collections.abc import Sequence

import numpy as np

from scout_gym.agents.planning.footprint import Footprint
from scout_gym.agents.planning.sightlines import Sightlines
from scout_gym.mapping.vision.atlas import Atlas
from scout_gym.mapping.vision.candidates import Candidate
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics, Pose

_EYES = 80
_EYE_HEIGHTS_M = (-0.6, 0.8)  # From the start's, like every height here.
_WALL_MARGIN_M = 0.4
_YAWS_DEG, _PITCHES_DEG = range(0, 360, 24), (-50, -33, -16, 8)
_SPOTS = 400
_RIM_M, _RIM_ODDS = 0.8, 2.0  # Most things stand along walls, and the outer ones are known.
_SPOT_HEIGHTS_M = (-1.3, -1.0, -0.9, -0.65, -0.6, -0.55, -0.3, 0.1, 0.7)
_FIND_RANGE_M = 3.0
_FIND_CHANCE = 0.65
_POINTS_PER_EYE = 70
_FRAME_SHARE = 0.85
_SPARE_WORTH, _ASIDE_WORTH = 0.4, 0.05
_SEARCH_SHARES = (0.3, 0.6, 0.9), (1.0, 0.4, 0.1)
"""Progress, and the share of views that only search."""


class Planner:
    def __init__(
        self, atlas: Atlas, footprint: Footprint, lens: Intrinsics, rng: np.random.Generator
    ) -> None:
        self._atlas, self._rng, self._focal_px = atlas, rng, lens.focal_px
        self._sightlines = Sightlines(footprint)
        self._standing_m, self._cell_m = footprint.points_m[footprint.inner(_WALL_MARGIN_M)], footprint.cell_m
        self._spots_m, self._fronts = _draw_spots(footprint, rng)
        self._half_view = _FRAME_SHARE * np.array([lens.width, lens.height]) / (2 * lens.focal_px)

    def next_views(self, count: int, progress: float) -> list[Pose]:
        """`progress` runs from 0 to 1. Searching has views of its own, or doubts would take them all."""
        chosen, spare = self._atlas.shortlist()
        sure = {c.category: min(c.votes.sum(), 3) / 3 for c in sorted(chosen, key=lambda c: -c.votes.sum())}
        stakes, explained = [], set[int]()
        for candidate in chosen:  # One that lives on another's sightings is probably no second object.
            fresh = [ray not in explained for ray in candidate.rays.tolist()]
            stakes.append(np.average(fresh, weights=candidate.votes) ** 2 * min(4 * candidate.votes.sum(), 1))
            explained.update(candidate.rays.tolist())
        spare = [c for c in spare if c.rays[c.votes.argmax()] not in explained]
        candidates = chosen + spare
        stakes += [_SPARE_WORTH * min(3 * c.votes.sum(), 1) * (1.1 - sure.get(c.category, 0)) for c in spare]
        poses = [photo.pose for photo in self._atlas.photos]
        past_m, past_axes = np.array([p[:3] for p in poses]), np.array([p.axes() for p in poses])
        centres_m = np.array([c.centre_m for c in candidates]).reshape(-1, 3)
        diagonals_m = np.array([c.diagonal_m for c in candidates])
        fits = np.zeros((len(poses), len(candidates)))
        for column, candidate in enumerate(candidates):
            fits[candidate.frames, column] = candidate.fits
        clarity = self._clarity(past_m, centres_m, diagonals_m)
        missed = self._in_frame(past_axes, centres_m - past_m[:, None]) & (fits == 0) & (clarity > 0.3)
        frames, columns = np.nonzero(((fits > 0.2) | missed) & (fits.sum(axis=0) > 1.2))
        self._sightlines.learn(past_m[frames], centres_m[columns], ~missed[frames, columns])

        eyes_m = self._draw_eyes(chosen)
        looked = self._in_frame(past_axes, self._spots_m - past_m[:, None]) * self._find_chances(past_m)
        unsearched = (1 - looked).prod(axis=0)
        search = self._find_chances(eyes_m) * unsearched**2
        revisit = self._sightlines.chances(eyes_m, centres_m) * self._clarity(eyes_m, centres_m, diagonals_m)
        revisit *= _outlook(eyes_m, centres_m, past_m, fits, missed) * stakes
        revisit *= 0.01 + np.exp(-((1.2 * fits + 0.3 * (missed | (fits > 0))) * clarity).sum(axis=0))
        searches = round(count * np.interp(progress, *_SEARCH_SHARES))
        views = self._best(eyes_m, self._spots_m, search, searches)
        points_m, worth = np.vstack([self._spots_m, centres_m]), np.hstack([_ASIDE_WORTH * search, revisit])
        return views + self._best(eyes_m, points_m, worth, count - searches)

    def _draw_eyes(self, known: Sequence[Candidate]) -> Array:
        """Places indoors, and clear of the objects that are known."""
        rng, count = self._rng, 2 * _EYES
        level_m = rng.choice(self._standing_m, count) + rng.uniform(-0.5, 0.5, (count, 2)) * self._cell_m
        eyes_m = np.column_stack([level_m, rng.uniform(*_EYE_HEIGHTS_M, count)])
        buried = np.zeros(count, bool)
        for candidate in known:
            buried |= np.linalg.norm(eyes_m - candidate.centre_m, axis=1) < 0.4 * candidate.diagonal_m + 0.15
        return eyes_m[np.argsort(buried, kind="stable")[:_EYES]]

    def _clarity(self, eyes_m: Array, centres_m: Array, diagonals_m: Array) -> Array:
        """(E, N) near 1 where an object would be large enough to tell, and still fit in the frame."""
        angles = diagonals_m / (np.linalg.norm(eyes_m[:, None] - centres_m, axis=-1) + 1e-6)
        return 1 / (1 + (0.09 / angles) ** 3) / (1 + (angles / 1.0) ** 6)

    def _find_chances(self, eyes_m: Array) -> Array:
        offsets_m = eyes_m[:, None] - self._spots_m
        in_front = (offsets_m[..., :2] * self._fronts).sum(axis=-1).clip(0, 1)
        near = in_front / (1 + ((offsets_m**2).sum(axis=-1) / _FIND_RANGE_M**2) ** 2)
        return _FIND_CHANCE * near * self._sightlines.chances(eyes_m, self._spots_m)

    def _best(self, eyes_m: Array, points_m: Array, worth: Array, count: int) -> list[Pose]:
        spin_deg = int(self._rng.integers(_YAWS_DEG[1]))
        facings = [Pose(0, 0, 0, yaw + spin_deg, pitch) for yaw in _YAWS_DEG for pitch in _PITCHES_DEG]
        axes = np.array([facing.axes() for facing in facings], np.float32)
        near = np.argsort(-worth, axis=1, kind="stable")[:, :_POINTS_PER_EYE]
        framed = self._in_frame(axes, (points_m[near] - eyes_m[:, None]).astype(np.float32)[:, None])
        views = []
        for _ in range(count):
            totals = np.einsum("efp,ep->ef", framed, np.take_along_axis(worth, near, axis=1))
            eye, facing = np.unravel_index(totals.argmax(), totals.shape)
            views.append(Pose._make([*eyes_m[eye].tolist(), *facings[facing][3:]]))
            covered = self._in_frame(axes[facing], points_m - eyes_m[eye])
            worth[:, covered] *= 1 - _FIND_CHANCE * worth[eye, covered] / (
                worth[:, covered].max(axis=0) + 1e-9
            )
            worth[np.ix_(np.linalg.norm(eyes_m - eyes_m[eye], axis=1) < 0.5, covered)] = 0
        return views

    def _in_frame(self, axes: Array, offsets_m: Array) -> Array:
        """Whether (..., P, 3) points, relative to cameras with (..., 3, 3) axes, are well in frame."""
        ahead, left, up = np.moveaxis(axes @ np.swapaxes(offsets_m, -1, -2), -2, 0)
        across, down = self._half_view.tolist()
        return (np.abs(left) < across * ahead) & (np.abs(up) < down * ahead)


def _draw_spots(footprint: Footprint, rng: np.random.Generator) -> tuple[Array, Array]:
    """(N, 3) places to search, and the (N, 2) side to see each from, as it may have its back to a wall."""
    rim = footprint.indoors & ~footprint.inner(_RIM_M)
    odds = (footprint.inner(0.2) * (1.0 + _RIM_ODDS * rim)).ravel()
    level_m = rng.choice(footprint.points_m.reshape(-1, 2), 2 * _SPOTS, p=odds / odds.sum())
    fronts = rng.choice([(1, 0), (0, 1), (-1, 0), (0, -1)], 2 * _SPOTS)
    roomy = footprint.indoors.ravel()[footprint.cells(level_m + 1.2 * fronts)]
    kept = np.argsort(~roomy, kind="stable")[:_SPOTS]
    return np.column_stack([level_m[kept], rng.choice(_SPOT_HEIGHTS_M, _SPOTS)]), fronts[kept]


def _outlook(eyes_m: Array, centres_m: Array, past_m: Array, fits: Array, missed: Array) -> Array:
    """(E, N) discounts for directions like those from which a candidate was hidden, or already seen."""
    new, old = eyes_m - centres_m[:, None], past_m - centres_m[:, None]
    new, old = (rays / (np.linalg.norm(rays, axis=-1, keepdims=True) + 1e-9) for rays in (new, old))
    cosines = new @ np.swapaxes(old, 1, 2)
    hits, misses = (np.einsum("nep,pn->en", np.exp(3 * (cosines - 1)), a) for a in (fits > 0, missed))
    repeats = np.einsum("nep,pn->en", np.exp(20 * (cosines - 1)), fits)
    return (hits + 0.5) / (hits + misses + 1) / (1 + 2 * repeats)
