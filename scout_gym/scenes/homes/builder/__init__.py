"""Layout -> scene. Stored homes depend on every number in here: a change needs a new format version."""

from functools import lru_cache

from scout_gym.scenes import library
from scout_gym.scenes.homes.builder.fittings import fitting
from scout_gym.scenes.homes.builder.quads import colour_of, placement
from scout_gym.scenes.homes.builder.room_light import light_of, lit
from scout_gym.scenes.homes.builder.shadows import contact_shadows
from scout_gym.scenes.homes.builder.shell import shell
from scout_gym.scenes.homes.layout import Decor, Layout, Placed, look_of
from scout_gym.world.arrays import Vec3
from scout_gym.world.camera import Pose
from scout_gym.world.lighting import Lighting, Sun
from scout_gym.world.mesh import Material
from scout_gym.world.scene import Instance, Role, Scene

_REACH_M = 20.0  # From any start, far enough to see the largest home from above.


def build(layout: Layout, distractors: bool) -> Scene:
    """The scene of a sound layout. Targets come first, so their instance ids are the same either way."""
    is_first = layout["format_version"] == 1
    extras = layout["distractors"] if distractors or not is_first else []
    instances = [
        *_objects(layout, layout["targets"], "target"),
        *shell(layout),
        *(fitting(index, opening, layout) for index, opening in enumerate(layout["openings"])),
        *contact_shadows(layout, layout["targets"] + extras),
        *_objects(layout, extras, "distractor"),
    ]
    start = Pose.parse(layout["camera_start"])
    lighting = _lighting(layout["decor"])
    reach_m = None if is_first else _REACH_M
    return Scene(layout["name"], tuple(instances), start, lighting, layout["kind"], layout, reach_m=reach_m)


def _objects(layout: Layout, objects: list[Placed], role: Role) -> list[Instance]:
    instances = []
    for placed in objects:
        category, look = placed["category"], look_of(layout, placed)
        model, tint = look["model"], colour_of(look["tint"]) if look["tint"] else None
        materials = _materials(model, tint, light_of(layout["rooms"][placed["room"]]))
        mesh, matrix = library.load_mesh(model), placement(*placed["pose"])
        instances.append(Instance(placed["id"], mesh, matrix, role, category, category, materials))
    return instances


@lru_cache(maxsize=8192)
def _materials(model: str, tint: Vec3 | None, light: Vec3 | None) -> tuple[Material, ...]:
    """Homes that share a material also share the work of packing it for the renderer."""
    own = library.tinted_materials(model, tint) if tint else library.load_mesh(model).materials
    return tuple(lit(material, light) for material in own)


def _lighting(decor: Decor) -> Lighting:
    suns = tuple(Sun(colour_of(sun["towards"]), colour_of(sun["colour"])) for sun in decor["suns"])
    return Lighting(colour_of(decor["sky"]), colour_of(decor["ground"]), suns)
