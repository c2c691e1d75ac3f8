"""The ten tools' names, descriptions and JSON schemas. Every adapter takes them from here."""

from typing import Any, NamedTuple

from scout_gym.world.limits import MAX_OBSERVATIONS

MAX_MOVE_M = 1.0
MAX_TURN_DEG = 180.0
RADIUS_SLACK_M = 0.5

Schema = dict[str, Any]


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Schema


def _object(**properties: Schema) -> Schema:
    required = list(properties)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _number(description: str) -> Schema:
    return {"type": "number", "description": description}


def _string(description: str) -> Schema:
    return {"type": "string", "description": description}


def _numbers(count: int, description: str) -> Schema:
    sizes = {"minItems": count, "maxItems": count}
    return {"type": "array", "items": {"type": "number"}, **sizes, "description": description}


_ID = _string("An id from list_entities.")

TOOLS = (
    Tool("get_camera_pose", "Report where the camera is and how it is turned, in the task frame.", _object()),
    Tool("get_camera_intrinsics", "Report the frame size and the pinhole camera's matrix.", _object()),
    Tool(
        "set_camera_position",
        "Jump to a point in the task frame, however far. The viewing direction stays as it is.",
        _object(
            x=_number("Metres along the start camera's forward axis."),
            y=_number("Metres along its left axis."),
            z=_number("Metres along its up axis, which is tilted with the start pitch."),
        ),
    ),
    Tool(
        "move_camera",
        "Take a step of at most 1 m in all. Forward and right are level, whatever the pitch.",
        _object(
            forward=_number("Metres along the heading; negative goes back."),
            right=_number("Metres to the right; negative goes left."),
            up=_number("Metres straight up; negative goes down."),
        ),
    ),
    Tool(
        "rotate_camera",
        "Turn from the present direction, by at most 180 degrees each way. Pitch stops at 85 from level.",
        _object(
            yaw_deg=_number("Degrees to the left; negative turns right."),
            pitch_deg=_number("Degrees up; negative looks down."),
        ),
    ),
    Tool("capture_image", "Take a photo. Returns it with its frame name and the camera's pose.", _object()),
    Tool("list_entities", "List the objects to locate, and the distance within which all lie.", _object()),
    Tool(
        "triangulate_observations",
        "Compute the task-frame position of one physical point from its pixel in two or more frames, "
        "taken at least 5 cm apart. This submits nothing.",
        _object(
            id=_ID,
            observations={
                "type": "array",
                "minItems": 2,
                "maxItems": MAX_OBSERVATIONS,
                "items": _object(
                    frame=_string("A frame's name, such as frame_0000.png."),
                    pixel_xy=_numbers(2, "[u, v]: pixels right and down from the top-left corner."),
                ),
            },
        ),
    ),
    Tool(
        "submit_positions",
        "Record the centre of each object's bounding box. Submitting an id again replaces its position.",
        _object(
            predictions={
                "type": "array",
                "items": _object(id=_ID, xyz_m=_numbers(3, "[x, y, z] in the task frame, in metres.")),
            }
        ),
    ),
    Tool("finish_mapping", "End the task. Only what has been submitted counts.", _object()),
)
"""In action-space order."""

TOOL_NAMES = tuple(tool.name for tool in TOOLS)
