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
_WALL_MARGIN_M = 0.2
_YAWS_DEG, _PITCHES_DEG = range(0, 360, 24), (-50, -33, -16, 8)
_SPOTS = 300
_SPOT_HEIGHTS_M = (-1.3, -1.0, -0.9, -0.65, -0.6, -0.55, -0.3, 0.1, 0.7)
_FIND_RANGE_M = 3.0
_FIND_CHANCE = 0.65
_POINTS_PER_EYE = 70
_FRAME_SHARE = 0.85
_SPARE_WORTH = 0.4


class Planner:
    def __init__(
        self, atlas: Atlas, footprint: Footprint, lens: Intrinsics, rng: np.random.Generator
    ) -> None:
        self._atlas, self._rng, self._focal_px = atlas, rng, lens.focal_px
        self._sightlines = Sightlines(footprint)
        self._standing_m, self._cell_m = footprint.points_m[footprint.inner(_WALL_MARGIN_M)], footprint.cell_m
        indoors_m = footprint.points_m[footprint.indoors]
        self._spots_m = np.column_stack([rng.choice(indoors_m, _SPOTS), rng.choice(_SPOT_HEIGHTS_M, _SPOTS)])
        self._half_view = _FRAME_SHARE * np.array([lens.width, lens.height]) / (2 * lens.focal_px)

    def next_views(self, count: int) -> list[Pose]:
        chosen, spare = self._atlas.shortlist()
        sure = {c.category: min(c.votes.sum(), 3) / 3 for c in sorted(chosen, key=lambda c: -c.votes.sum())}
        explained = {ray for candidate in chosen for ray in candidate.rays.tolist()}
        spare = [c for c in spare if c.rays[c.votes.argmax()] not in explained]
        candidates = chosen + spare
        stakes = [1.0] * len(chosen)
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
        missing = self._atlas.counts.total() - sum(min(c.votes.sum(), 1) for c in chosen)
        search = self._find_chances(eyes_m) * unsearched / max(unsearched.sum(), 1e-9) * (2 + 1.5 * missing)
        revisit = self._sightlines.chances(eyes_m, centres_m) * self._clarity(eyes_m, centres_m, diagonals_m)
        revisit *= _outlook(eyes_m, centres_m, past_m, fits, missed) * stakes
        revisit *= 0.03 + np.exp(-0.8 * (fits * clarity).sum(axis=0))
        return self._best(eyes_m, np.vstack([self._spots_m, centres_m]), np.hstack([search, revisit]), count)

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
        ranges_m = np.linalg.norm(eyes_m[:, None] - self._spots_m, axis=-1)
        near = (ranges_m > 0.7) / (1 + (ranges_m / _FIND_RANGE_M) ** 4)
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


def _outlook(eyes_m: Array, centres_m: Array, past_m: Array, fits: Array, missed: Array) -> Array:
    """(E, N) discounts for directions like those from which a candidate was hidden, or already seen."""
    new, old = eyes_m - centres_m[:, None], past_m - centres_m[:, None]
    new, old = (rays / (np.linalg.norm(rays, axis=-1, keepdims=True) + 1e-9) for rays in (new, old))
    cosines = new @ np.swapaxes(old, 1, 2)
    hits, misses = (np.einsum("nep,pn->en", np.exp(3 * (cosines - 1)), a) for a in (fits > 0, missed))
    repeats = np.einsum("nep,pn->en", np.exp(20 * (cosines - 1)), fits)
    return (hits + 0.5) / (hits + misses + 1) / (1 + 2 * repeats)
