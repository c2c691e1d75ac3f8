"""What the peers without vertex colours draw."""

from scout_gym.render.parts import Part, parts_of
from scout_gym.world.scene import Scene


def solid_parts_of(scene: Scene) -> list[Part]:
    """For engines without vertex colours, which cannot draw the contact shadows and are spared them."""
    return [part for part in parts_of(scene) if part.material.alpha_mode != "overlay"]
