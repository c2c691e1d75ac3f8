"""An agent of your own: it finds boxes by their colour, in two photos, and triangulates them.

scout run --agent examples/my_agent.py:ColourAgent --scene tests/data/tools/room.glb \\
    --camera-start 0.27,-0.13,1.45,45,-12
"""

import numpy as np

CHANNELS = {"red": 0, "green": 1, "blue": 2}


def find(image: np.ndarray, category: str) -> list[float] | None:
    """The middle of the pixels that have the colour in a category's name, such as `red_box`."""
    channel = CHANNELS.get(category.split("_")[0])
    if channel is None:
        return None
    others = np.delete(image, channel, axis=2).max(axis=2)
    rows, columns = np.nonzero(image[..., channel] > 1.5 * others + 20)
    if not len(rows):
        return None
    return [(columns.min() + columns.max() + 1) / 2, (rows.min() + rows.max() + 1) / 2]


class ColourAgent:
    def run(self, tools, seed):
        entities = tools.call("list_entities", {}).data["entities"]
        tools.call("move_camera", {"forward": 0, "right": 0.6, "up": 0})
        second = tools.call("capture_image", {})
        frames = {"frame_0000.png": tools.start_image, second.data["frame"]: second.image}

        for entity in entities:
            pixels = {name: find(image, entity["category"]) for name, image in frames.items()}
            seen = [{"frame": name, "pixel_xy": pixel} for name, pixel in pixels.items() if pixel]
            fix = tools.call("triangulate_observations", {"id": entity["id"], "observations": seen})
            if not fix.refused:  # It is refused unless both photos show the object.
                prediction = {"id": entity["id"], "xyz_m": fix.data["xyz_m"]}
                tools.call("submit_positions", {"predictions": [prediction]})
        tools.call("finish_mapping", {})
