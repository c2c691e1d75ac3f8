"""The daylight view that is painted on window panes."""

from functools import cache

import numpy as np

from scout_gym.scenes.homes.layout import Outlook
from scout_gym.scenes.homes.rng import Rng
from scout_gym.world.arrays import Array, Vec3
from scout_gym.world.mesh import Texture

_SIDE_PX = 128


@cache
def window_view(outlook: Outlook) -> Texture:
    """Sky and clouds over trees, roofs or hills: pale, as a bright day looks from indoors."""
    rng = Rng(f"outlook/{outlook}")
    down, across = (np.mgrid[:_SIDE_PX, :_SIDE_PX] + 0.5) / _SIDE_PX
    image = np.array([150.0, 196, 244]) + np.minimum(down / 0.65, 1)[..., None] * (88, 48, 8)

    def paint(cover: Array, colour: Vec3) -> None:
        image[:] += np.clip(cover, 0, 1)[..., None] * (colour - image)

    def blob(x: float, y: float, width: float, height: float) -> Array:
        dx, dy = (across - x) / width, (down - y) / height
        return 1 - dx * dx - dy * dy

    for _ in range(7):
        paint(0.8 * blob(rng.fraction(), rng.uniform(0.15, 0.45), 0.17, 0.04), (255, 255, 255))
    if outlook == "town":
        for number in range(14):
            x, roof, near = rng.fraction(), rng.uniform(0.48, 0.66) + 0.01 * number, number / 14
            block = (abs(across - x) < rng.uniform(0.05, 0.1)) & (down > roof)
            panes = (across * 32 % 1 < 0.5) & ((down - roof) * 21 % 1 > 0.5)
            paint(block * 1.0, (205 + 20 * near, 212 - 14 * near, 224 - 48 * near))
            paint((block & panes) * 0.4, (140, 160, 186))
    else:
        for y, colour in ((0.8, (186.0, 208.0, 214.0)), (0.88, (170.0, 202.0, 168.0))):
            for _ in range(3):
                paint(14 * blob(rng.fraction(), y, 0.5, rng.uniform(0.18, 0.28)), colour)
        paint((down - 0.78) * 30, (172, 206, 130))
    highest = {"garden": 0.56, "hills": 0.82, "town": 0.9}[outlook]
    for _ in range(90 if outlook == "garden" else 30):
        x, radius, light = rng.fraction(), rng.uniform(0.03, 0.07), rng.uniform(0, 46)
        y = rng.uniform(highest + 0.6 * x * (1 - x), 1.05)
        paint(4 * blob(x, y, radius, radius), (106 + light, 156 + light, 98 + 0.6 * light))
    return Texture(np.rint(image), ("clamp", "clamp"))
