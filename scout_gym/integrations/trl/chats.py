"""`chats.jsonl`: one episode a line, for supervised training."""

import json
import os
from pathlib import Path

from scout_gym._files import numbered_lines
from scout_gym.errors import ScoutError
from scout_gym.task.calls import Json

CHATS = "chats.jsonl"
CHATS_VERSION = 1


def read_chats(folder: str | os.PathLike[str]) -> list[Json]:
    """What `scout export` wrote, as rows for TRL's `SFTTrainer`.

    That trainer does not fill image parts in tool messages from `images`, so here each part gets its own
    absolute path. `images` stays, empty, since it is how the trainer knows that the data has pictures.
    """
    path, rows = Path(folder).expanduser().absolute() / CHATS, []
    for number, line in numbered_lines(path):
        try:
            rows.append(_row(json.loads(line), path))
        except ScoutError:
            raise
        except (ValueError, LookupError, TypeError, RecursionError):
            raise ScoutError(f"{path}, line {number}, is damaged. Delete it, or export again.") from None
    return rows


def _row(chat: Json, path: Path) -> Json:
    if chat["format_version"] > CHATS_VERSION:
        raise ScoutError(f"{path} is in a format newer than this scout-gym reads. Upgrade it.")
    parts = [part for message in chat["messages"] for part in message["content"] if part["type"] == "image"]
    for part, name in zip(parts, chat["images"], strict=True):
        if not (picture := path.parent / name).is_file():
            raise ScoutError(f"{path} needs {picture}, which does not exist. Copy the whole folder.")
        part["image"] = str(picture)
    return {"messages": chat["messages"], "tools": chat["tools"], "images": []}
