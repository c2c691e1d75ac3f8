"""Fetching the published data set from the Hugging Face hub, and checking what came."""

import hashlib
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scout_gym._files import field_at, read_json, read_text
from scout_gym.errors import SceneError, SceneWarning
from scout_gym.scenes.folder import LoadLog
from scout_gym.scenes.paper.index import DATA_SET, read_index
from scout_gym.scenes.paper.task import find_truth
from scout_gym.scenes.references import load_scene

TERMS = ["README.md", *(f"*{word}*" for word in ("LICEN", "Licen", "licen", "NOTICE"))]
SCENES = ["MANIFEST.json", "benchmark/*", "assets/scene_datasets/*"]
"""The rest of the data set is for the original's simulator."""


class DownloadFailed(Exception):
    """The hub could not be reached, or refused."""


class CheckedTask(NamedTuple):
    name: str
    has_truth: bool = False
    warnings: tuple[str, ...] = ()
    error: str | None = None


def fetch(folder: Path, patterns: list[str]) -> None:
    """Files that are already whole are kept, and the hub's client shows its progress on stderr."""
    from huggingface_hub import snapshot_download

    folder.mkdir(parents=True, exist_ok=True)
    try:
        snapshot_download(DATA_SET, repo_type="dataset", local_dir=folder, allow_patterns=patterns)
    except Exception as cause:  # Its HTTP library, and so its errors, differ between its releases.
        if isinstance(cause, OSError) and cause.errno:
            raise
        raise DownloadFailed(" ".join(str(cause).split())[:400]) from None


def licences(folder: Path) -> list[str]:
    """A line for the data set's card, and one for each licence file with its first words."""
    card = folder / "README.md"
    stated = (
        re.findall(r"^license(?:_name|_link)?:[ \t]*(\S.*)", read_text(card), re.MULTILINE)
        if card.exists()
        else []
    )
    lines = [f"{card}: licence {', '.join(stated) or 'not stated'}"] * card.exists()
    for path in sorted({path for pattern in TERMS[1:] for path in folder.rglob(pattern)}):
        if path.is_file() and path.relative_to(folder).parts[0] != ".cache":
            lines.append(
                f"{path}: {' '.join(path.read_bytes()[:200].decode(errors='replace').split())[:100]}"
            )
    return lines


def discard_damaged(folder: Path) -> list[str]:
    """Delete each file that lacks the hash in `MANIFEST.json`, so that the next download fetches it again."""
    manifest = folder / "MANIFEST.json"
    listed = field_at(read_json(manifest), "files") if manifest.exists() else None
    hashes = {str(field_at(row, "path")): field_at(row, "sha256") for row in listed or []}
    damaged = []
    for path in sorted(path for part in ("benchmark", "assets") for path in (folder / part).rglob("*")):
        if (expected := hashes.get(name := path.relative_to(folder).as_posix())) and path.is_file():
            with path.open("rb") as file:
                is_whole = hashlib.file_digest(file, "sha256").hexdigest() == expected
            if not is_whole:
                path.unlink()
                damaged.append(name)
    return damaged


def checked_tasks(folder: Path) -> Iterator[CheckedTask]:
    """Loading a task compares each of its boxes with the published ground truth."""
    index = read_index(folder, LoadLog())
    for name, task in index.tasks.items():
        try:
            with warnings.catch_warnings(action="ignore", category=SceneWarning):  # The scene keeps them.
                scene = load_scene(f"paper80/{name}", data=folder)
            yield CheckedTask(name, find_truth(index, task, LoadLog()) is not None, scene.warnings)
        except SceneError as cause:
            yield CheckedTask(name, error=str(cause))
