"""Write a small Habitat data set: `python examples/habitat_data_set.py my_home`.

Boxes stand in for your own models: each a `.glb` from Blender, with its base at the origin.
"""

import json
import math
import sys
from pathlib import Path

import trimesh

# A template's size in metres (Habitat is Y-up: width, height, depth), colour and semantic id.
MODELS = {
    "table_oak": ((1.4, 0.75, 0.8), (150, 100, 50), 1),
    "stool_red": ((0.4, 0.45, 0.4), (200, 40, 40), 2),
    "stool_blue": ((0.4, 0.6, 0.4), (40, 70, 200), 2),
    "carton": ((0.3, 0.25, 0.2), (230, 200, 60), 3),
}
CATEGORIES = {1: "table", 2: "stool", 3: "box"}
# Each scene's objects: template, place, and degrees turned about the vertical.
SCENES = {
    "tidy": [("table_oak", (0, 0, 0), 0), ("stool_red", (-1.2, 0, 0), 0), ("stool_blue", (1.2, 0, 0), 0)],
    "untidy": [("table_oak", (0.5, 0, 0), 30), ("carton", (0.5, 0.75, 0), 70), ("stool_red", (-1, 0, 1), 45)],
}


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1))


def write_box(path: Path, size: tuple[float, ...], colour: tuple[int, ...], inwards: bool = False) -> None:
    box = trimesh.creation.box(size).apply_translation((0, size[1] / 2, 0))
    if inwards:
        box.invert()
    box.visual.vertex_colors = colour
    box.export(path)


def main(root: Path) -> None:
    write_json(
        root / "my_home.scene_dataset_config.json",
        {
            "stages": {"paths": {".json": ["stages"]}},
            "objects": {"paths": {".json": ["objects"]}},
            "scene_instances": {"paths": {".json": ["scenes"]}},
        },
    )
    classes = [{"id": number, "name": name} for number, name in CATEGORIES.items()]
    write_json(root / "my_home_semantic_lexicon.json", {"classes": classes})

    write_json(root / "stages/room.stage_config.json", {"render_asset": "room.glb"})
    write_box(root / "stages/room.glb", (7, 2.6, 6), (190, 190, 180), inwards=True)
    for name, (size, colour, semantic_id) in MODELS.items():
        config = {"render_asset": f"{name}.glb", "semantic_id": semantic_id}
        write_json(root / f"objects/{name}.object_config.json", config)
        write_box(root / f"objects/{name}.glb", size, colour)

    for name, objects in SCENES.items():
        instances = []
        for template, place, degrees in objects:
            half = math.radians(degrees) / 2
            rotation = [math.cos(half), 0, math.sin(half), 0]  # w, x, y, z
            instances.append({"template_name": template, "translation": place, "rotation": rotation})
        scene = {
            "stage_instance": {"template_name": "room"},
            "translation_origin": "asset_local",  # Otherwise a translation places the middle of the model.
            "object_instances": instances,
        }
        write_json(root / f"scenes/{name}.scene_instance.json", scene)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "my_home"))
