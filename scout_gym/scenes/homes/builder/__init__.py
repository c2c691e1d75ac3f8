"""Layout -> scene. Stored homes depend on every number in here: a change needs a new format version."""

from functools import lru_cache

from scout_gym.scenes import library
from scout_gym.scenes.homes.builder.fittings import fitting
from scout_gym.scenes.homes.builder.quads import colour_of, placement
from scout_gym.scenes.homes.builder.shadows import contact_shadows
from scout_gym.scenes.homes.builder.shell import shell
from scout_gym.scenes.homes.layout import Decor, Layout, Placed
from scout_gym.world.camera import Pose
from scout_gym.world.lighting import Lighting, Sun
from scout_gym.world.scene import Instance, Role, Scene

# Homes that share a material also share the work of packing it for the renderer.
_tinted_materials = lru_cache(maxsize=1024)(library.tinted_materials)


def build(layout: Layout, distractors: bool) -> Scene:
    """The scene of a sound layout. Targets come first, so their instance ids are the same either way."""
    extras = layout["distractors"] if distractors else []
    instances = [
        *_objects(layout, layout["targets"], "target"),
        *shell(layout),
        *(fitting(index, opening, layout["decor"]) for index, opening in enumerate(layout["openings"])),
        *contact_shadows(layout, layout["targets"] + extras),
        *_objects(layout, extras, "distractor"),
    ]
    start = Pose.parse(layout["camera_start"])
    lighting = _lighting(layout["decor"])
    return Scene(layout["name"], tuple(instances), start, lighting, kind=layout["kind"], layout=layout)


def _objects(layout: Layout, objects: list[Placed], role: Role) -> list[Instance]:
    instances = []
    for placed in objects:
        category = placed["category"]
        model, tint = layout["looks"][category]["model"], layout["looks"][category]["tint"]
        materials = _tinted_materials(model, colour_of(tint)) if tint else ()
        mesh, matrix = library.load_mesh(model), placement(*placed["pose"])
        instances.append(Instance(placed["id"], mesh, matrix, role, category, category, materials))
    return instances


def _lighting(decor: Decor) -> Lighting:
    suns = tuple(Sun(colour_of(sun["towards"]), colour_of(sun["colour"])) for sun in decor["suns"])
    return Lighting(colour_of(decor["sky"]), colour_of(decor["ground"]), suns)
