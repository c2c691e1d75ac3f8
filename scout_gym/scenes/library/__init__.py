"""The models and the wall and floor finishes that ship with the package.

A model's frame is in metres with Z up. Its origin is the centre of the bottom of its tight box,
its front faces -Y and its width runs along X.
"""

from scout_gym.scenes.library._assets import load_finish, load_mesh, shadow_texture, tinted_materials
from scout_gym.scenes.library._catalogue import (
    OPEN_CLEARANCE_M,
    Edition,
    Finish,
    Model,
    Surface,
    catalogue,
    category_codes,
    edition,
    finishes,
    models_of,
)

__all__ = [
    "OPEN_CLEARANCE_M",
    "Edition",
    "Finish",
    "Model",
    "Surface",
    "catalogue",
    "category_codes",
    "edition",
    "finishes",
    "load_finish",
    "load_mesh",
    "models_of",
    "shadow_texture",
    "tinted_materials",
]
