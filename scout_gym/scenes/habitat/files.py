"""Finding scene files. This runs for every reference, so it imports little."""

import json
from pathlib import Path

from scout_gym.scenes.folder import stamp_of

SCENE_SUFFIX = ".scene_instance.json"
_DEEPEST = 5
_EMPTY_SCENE_BYTES = 2048


def scene_files_in(folder: Path) -> list[Path]:
    """Those in a folder or a few levels below it, sorted. Bare stages, with nothing to map, are left out."""
    found = (
        path for depth in range(_DEEPEST) for path in folder.glob("[!.]*/" * depth + f"[!.]*{SCENE_SUFFIX}")
    )
    return sorted(path for path in found if not _is_bare_stage(path))


def _is_bare_stage(path: Path) -> bool:
    stamp = stamp_of(str(path))
    if stamp is None or not 0 < stamp[2] <= _EMPTY_SCENE_BYTES:  # A data set may have 10,000 large ones.
        return False
    try:
        scene = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return False  # Loading it will say what is wrong.
    return isinstance(scene, dict) and not (
        scene.get("object_instances") or scene.get("articulated_object_instances")
    )
