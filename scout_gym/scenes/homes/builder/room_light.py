"""A room's own light. The renderer lights a scene evenly, so it goes into the colours of what is there."""

from dataclasses import replace
from functools import lru_cache

from scout_gym.scenes.homes.builder.quads import colour_of
from scout_gym.scenes.homes.layout import Room
from scout_gym.world.arrays import Vec3
from scout_gym.world.mesh import Material

# With no reflections, clear glass all but vanishes. Both were set by eye.
_LEAST_OPACITY = 0.55
_GLASS_TINT = (0.72, 0.88, 0.92)


def light_of(room: Room) -> Vec3 | None:
    return colour_of(room["light"]) if "light" in room else None


@lru_cache(maxsize=16384)
def lit(material: Material, light: Vec3 | None) -> Material:
    """A material in that light, in which glass shows. With no light, it is unchanged."""
    if light is None or material.unlit:
        return material
    colour = _times(material.colour, light)
    if material.alpha_mode == "blend" and material.opacity < _LEAST_OPACITY:
        return replace(material, colour=_times(colour, _GLASS_TINT), opacity=_LEAST_OPACITY)
    return replace(material, colour=colour)


def _times(a: Vec3, b: Vec3) -> Vec3:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]
