"""Scripted models. Like real ones, they know only what a request holds."""

import io
import json

import numpy as np
import PIL.Image

from tests.vlm.servers.base import Said

COLOURS = {"red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1)}
CAPTURE, FINISH, LIST = ("capture_image", {}), ("finish_mapping", {}), ("list_entities", {})
POSE = ("get_camera_pose", {})


def say(seen, *calls, text="Next."):
    """Native calls if the request offers tools, and tags if not."""
    if seen.tools:
        return Said(text, list(calls))
    tags = [f"<tool_call>{json.dumps({'name': name, 'arguments': a})}</tool_call>" for name, a in calls]
    return Said("\n".join([text, *tags]))


def results_in(seen):
    lines = "\n".join(seen.of("result") + seen.of("text")).splitlines()
    return [
        json.loads(line[line.index("{") : line.rindex("}") + 1])
        for line in lines
        if "{" in line and line[0] in "{<" and "tool_call" not in line
    ]


def asked_units(seen):
    return (
        "xy1000"
        if "as [x, y], each" in seen.system
        else "yx1000"
        if "as [y, x], each" in seen.system
        else "pixels"
    )


def find(image_bytes, colour, units):
    """The centre of a colour's patch in the image as it arrived, or None."""
    image = np.asarray(PIL.Image.open(io.BytesIO(image_bytes)), dtype=int)
    channel = COLOURS[colour].index(1)
    rows, columns = np.nonzero(image[..., channel] - np.delete(image, channel, axis=2).max(axis=2) > 100)
    if not len(rows):
        return None
    u, v = columns.mean() + 0.5, rows.mean() + 0.5
    x, y = round(1000 * u / image.shape[1]), round(1000 * v / image.shape[0])
    return {"pixels": [round(u, 1), round(v, 1)], "xy1000": [x, y], "yx1000": [y, x]}[units]


def colour_finder(seen, units=None):
    """Takes a second photo, triangulates each coloured block from the two, and submits."""
    results = results_in(seen)
    entities = next((result["entities"] for result in results if "entities" in result), None)
    if entities is None:
        return say(seen, LIST, ("move_camera", {"forward": 0, "right": 0.7, "up": 0}), CAPTURE)
    fixes = [{"id": r["id"], "xyz_m": r["xyz_m"]} for r in results if "ray_rms_m" in r]
    if fixes or any("Pixel" in r.get("error", "") or "ray" in r.get("error", "") for r in results):
        return say(seen, ("submit_positions", {"predictions": fixes}), FINISH, text="Done.")
    calls = []
    for entity in entities:
        points = [find(image, entity["category"], units or asked_units(seen)) for image in seen.of("image")]
        observations = [{"frame": f"frame_{n:04d}.png", "pixel_xy": point} for n, point in enumerate(points)]
        calls.append(("triangulate_observations", {"id": entity["id"], "observations": observations}))
    return say(seen, *calls)


def photographer(turns, per_turn=1):
    """Turns and captures until its last turn, whatever it is told."""

    def model(seen):
        turn = ("rotate_camera", {"yaw_deg": 3, "pitch_deg": 0})
        return say(seen, FINISH) if seen.turn >= turns else say(seen, turn, *[CAPTURE] * per_turn)

    return model


def examinee(units=None, blind=False):
    """Answers the questions of `--check`."""

    def model(seen):
        points = {c: find(seen.of("image")[-1], c, units or asked_units(seen)) for c in COLOURS}
        colour = next(name for name, point in points.items() if point)
        if "report_point" not in seen.latest:
            return Said("I see no picture." if blind else f"{colour.title()}.")
        return say(seen, ("report_point", {"pixel_xy": [5, 5] if blind else points[colour]}))

    return model
