"""A scene's light. It is evaluated at vertices and casts no shadows; those are baked or overlaid."""

from dataclasses import dataclass

from scout_gym.world.arrays import Vec3
from scout_gym.world.hashing import spelled

MAX_SUNS = 3


@dataclass(frozen=True)
class Sun:
    """A directional light. `towards` points at the light and need not be a unit vector."""

    towards: Vec3
    colour: Vec3


@dataclass(frozen=True)
class Lighting:
    """Ambient light that runs from `ground` (facing down) to `sky` (facing up), plus up to three suns."""

    sky: Vec3 = (0.74, 0.74, 0.75)
    ground: Vec3 = (0.58, 0.57, 0.55)
    suns: tuple[Sun, ...] = (
        Sun((0.55, 0.3, 0.78), (0.3, 0.29, 0.27)),
        Sun((-0.75, -0.55, 0.2), (0.15, 0.16, 0.17)),
    )
    background: Vec3 = (0.0, 0.0, 0.0)

    def digest_text(self) -> str:
        """What a scene's digest hashes. A new field may add to it only where it is not at its default."""
        suns = [f"Sun(towards={spelled(sun.towards)}, colour={spelled(sun.colour)})" for sun in self.suns]
        return (
            f"Lighting(sky={spelled(self.sky)}, ground={spelled(self.ground)}, "
            f"suns=({', '.join(suns)}{',' * (len(suns) == 1)}), background={spelled(self.background)})"
        )
