"""From an outline to planes that touch the object."""

import math

from scout_gym._jit import kernel
from scout_gym.mapping.detection import OUTLINE_POINTS
from scout_gym.mapping.kernels.records import BOX_PLANES, MOST_PLANES, Record

_EDGE_PX = 1.0
_LEAST_AHEAD = 0.03


@kernel
def place(sighting: Record, state: Record) -> None:
    """Work out a sighting's ray and planes, and leave its points' rays in `state.rays`.

    Planes come in pairs that are hinged on a line through the camera and closed on the outline. The
    first two hinges give the sides of the image box. Hinges along the map's axes give the planes that
    a box's edges lie in, which say most about its faces. The last two are the image's diagonals.
    """
    rays, axes, ray = state.rays, sighting.axes, sighting.ray
    for k in range(OUTLINE_POINTS):
        sighting.pixels[k, 0] = min(max(sighting.pixels[k, 0], 0.0), state.width)
        sighting.pixels[k, 1] = min(max(sighting.pixels[k, 1], 0.0), state.height)
        left = (state.width / 2 - sighting.pixels[k, 0]) / state.focal_px
        up = (state.height / 2 - sighting.pixels[k, 1]) / state.focal_px
        for i in range(3):
            rays[k, i] = axes[0, i] + left * axes[1, i] + up * axes[2, i]
    step, pixels = OUTLINE_POINTS // 4, sighting.pixels
    right, bottom, left, top = pixels[0, 0], pixels[step, 1], pixels[2 * step, 0], pixels[3 * step, 1]
    across = (state.width - left - right) / (2 * state.focal_px)
    up = (state.height - top - bottom) / (2 * state.focal_px)
    length = math.sqrt(1 + across * across + up * up)
    for i in range(3):
        ray[i] = (axes[0, i] + across * axes[1, i] + up * axes[2, i]) / length
    sighting.spread = (right - left + bottom - top) / (4 * state.focal_px * length)

    sighting.planes = 0
    for hinge in range(MOST_PLANES // 2 if sighting.outlined else 2):
        if 2 <= hinge < 5:
            x, y, z = 1.0 * (hinge == 2), 1.0 * (hinge == 3), 1.0 * (hinge == 4)
        else:
            a = 0.0 if hinge == 0 else 1.0 if hinge < 6 else -1.0
            b = 0.0 if hinge == 1 else 1.0
            x, y, z = a * axes[1, 0] + b * axes[2, 0], a * axes[1, 1] + b * axes[2, 1], b * axes[2, 2]
        _close_pair(sighting, state, x, y, z)


@kernel
def _close_pair(sighting: Record, state: Record, x: float, y: float, z: float) -> None:
    ray, rays = sighting.ray, state.rays
    sx, sy, sz = y * ray[2] - z * ray[1], z * ray[0] - x * ray[2], x * ray[1] - y * ray[0]
    fx, fy, fz = sy * z - sz * y, sz * x - sx * z, sx * y - sy * x
    least_ahead = (
        _LEAST_AHEAD * math.sqrt(fx * fx + fy * fy + fz * fz) if sighting.planes >= BOX_PLANES else -1e9
    )
    for side in range(2):
        sign, widest, touching = 1.0 - 2 * side, -1e18, 0
        for k in range(OUTLINE_POINTS):
            ahead = rays[k, 0] * fx + rays[k, 1] * fy + rays[k, 2] * fz
            if ahead <= least_ahead:  # The hinge passes through the object.
                return
            slope = sign * (rays[k, 0] * sx + rays[k, 1] * sy + rays[k, 2] * sz) / ahead
            if slope > widest:
                widest, touching = slope, k
        px, py, pz = rays[touching, 0], rays[touching, 1], rays[touching, 2]
        nx, ny, nz = y * pz - z * py, z * px - x * pz, x * py - y * px
        scale, plane = sign / math.sqrt(nx * nx + ny * ny + nz * nz), sighting.planes
        normals, u, v = sighting.normals, sighting.pixels[touching, 0], sighting.pixels[touching, 1]
        normals[plane, 0], normals[plane, 1], normals[plane, 2] = nx * scale, ny * scale, nz * scale
        margin_px = _EDGE_PX + state.noise_px
        inside = (margin_px < u < state.width - margin_px) and (margin_px < v < state.height - margin_px)
        sighting.cut[plane] = not inside
        sighting.planes = plane + 1
