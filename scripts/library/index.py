"""The index and the category vocabulary."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple
from pathlib import Path

from scout_gym.scenes.library import Finish, Model
from scout_gym.scenes.library._catalogue import INDEX_VERSION


def write_index(folder: Path, models: Iterable[Model], finishes: Iterable[Finish]) -> None:
    """Writes index.json, an entry a line so that a change shows as a small diff."""
    ordered = sorted(models, key=lambda model: (model.category, int(model.name.rpartition("_")[2])))
    entries = [asdict(model) | {"surfaces": [astuple(s) for s in model.surfaces]} for model in ordered]
    sections = f'"models": {_lines(entries)},\n"finishes": {_lines([asdict(f) for f in finishes])}'
    write_whole(folder / "index.json", f'{{"version": {INDEX_VERSION},\n{sections}}}\n'.encode())


def extend_vocabulary(path: Path, known: Sequence[str], categories: Iterable[str]) -> None:
    """Writes the known categories and then the new ones. None moves, since its line number is its code."""
    names = [*known, *sorted(set(categories) - set(known))]
    write_whole(path, "".join(f"{name}\n" for name in names).encode())


def write_whole(path: Path, data: bytes) -> None:
    """Replaces a file in one step, so that an interrupted build leaves none half written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.part")
    draft.write_bytes(data)
    draft.replace(path)


def _lines(entries: Sequence[object]) -> str:
    return "[\n" + ",\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries) + "\n]"
