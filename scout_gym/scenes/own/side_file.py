"""`FILE.scout.toml`: a user's choices for the scene in `FILE`, which override the loader's."""

import json
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field

from scout_gym._files import read_text, write_atomic
from scout_gym.errors import SceneError
from scout_gym.scenes.folder import LoadLog, stamp_of
from scout_gym.scenes.own.objects import SceneObject
from scout_gym.scenes.selection import MAX_SCALE, Options, Up
from scout_gym.scenes.validation import Number, Record, validated
from scout_gym.world.scene import Role

FORMAT_VERSION = 1
MAX_BYTES = 2**25
_GUIDE = """\
# The loader follows these choices for the scene beside this file. Delete a line to leave it to the loader.
format_version = {version}
{frame}

# role:     "target", "structure" (always drawn) or "distractor" (drawn with --distractors)
# category: what an agent is asked to find. Targets of one category are twins, unless you give them a group.
# part_of = "Other" joins an object to another, and split = true makes an object of each of its children.
[objects]
"""


class NodeChoice(Record):
    model_config = ConfigDict(extra="forbid")
    role: Role | None = None
    category: str | None = Field(default=None, min_length=1)
    group: str | None = None
    part_of: str | None = None
    split: bool = False


class Choices(Record):
    model_config = ConfigDict(extra="forbid")
    format_version: Literal[1] = 1
    scale: float | None = Field(default=None, ge=1 / MAX_SCALE, le=MAX_SCALE)
    up: Up | None = None
    camera_start: tuple[Number, Number, Number, Number, Number] | None = None
    objects: dict[str, NodeChoice] = Field(default_factory=dict)


def side_file_of(scene: Path) -> Path:
    return scene.with_name(f"{scene.name}.scout.toml")


def read_choices(scene: Path, log: LoadLog) -> Choices:
    """None are made if there is no side file."""
    path = side_file_of(scene)
    log.watch(path)
    if (stamp := stamp_of(str(path))) is None:
        return Choices()
    if not path.is_file() or stamp[2] > MAX_BYTES:
        raise SceneError(f"{path} must be a file of at most {MAX_BYTES:,} bytes. Delete it.")
    try:
        stated = tomllib.loads(read_text(path, SceneError))
    except (tomllib.TOMLDecodeError, RecursionError) as cause:
        raise SceneError(f"{path} is not valid TOML: {cause}.") from None
    if isinstance(version := stated.get("format_version"), int) and version > FORMAT_VERSION:
        raise SceneError(f"{path} has format_version {version}. Upgrade scout-gym.")
    return validated(Choices, stated, path, way_out="Correct it.")


def write_side_file(scene: Path, objects: Iterable[SceneObject], options: Options) -> Path:
    """State what was chosen, with the reasons as comments. Returns the new file's path."""
    path = side_file_of(scene)
    if path.exists():
        raise SceneError(f"{path} exists, and may hold your edits. Edit it, or delete it to start again.")
    frame = (
        f"{'# ' * (given is None)}{key} = {json.dumps(given or example)}  # {meaning}"
        for key, given, example, meaning in (
            ("scale", options.scale, 1.0, "the metres in one of the file's units"),
            ("up", options.up, "y", "the axis of the file that points up"),
            ("camera_start", options.camera_start, [0, 0, 1.45, 90, -12], "x, y, z, yaw_deg, pitch_deg"),
        )
    )
    lines = [_GUIDE.format(version=FORMAT_VERSION, frame="\n".join(frame))]
    for one in objects:
        instance = one.instance
        stated = {"role": instance.role, "category": instance.category}
        stated |= {"group": instance.group} if instance.group != instance.category else {}
        pairs = ", ".join(f"{key} = {_quoted(value)}" for key, value in stated.items() if value)
        lines.append(f"{_quoted(one.key)} = {{ {pairs} }}  # {one.why}\n")
    write_atomic(path, "".join(lines).encode())
    return path


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
