"""Writing clips as MP4 files, with their labels."""

from collections.abc import Iterator
from pathlib import Path

from scout_gym._files import check_empty, write_atomic
from scout_gym.errors import ScoutError
from scout_gym.tracks.guard.clips import Clip
from scout_gym.tracks.guard.labels_file import LABELS, as_lines, read_labels
from scout_gym.tracks.guard.stream import footage_of
from scout_gym.tracks.guard.timing import FRAMES, RESOLUTION
from scout_gym.tracks.guard.video import write_video


def export(clips: list[Clip], suite: list[Clip], folder: Path) -> Iterator[Clip]:
    """Yields each clip once it is there. What an earlier export left is kept, and not drawn again."""
    labels = folder / LABELS
    if not labels.exists():
        check_empty(folder)
    kept = set(read_labels(labels)) if labels.exists() else set()
    if not kept <= set(suite):
        raise ScoutError(f"{labels} holds other clips, or edited labels. Export to another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    listed = kept.union(clips)
    write_atomic(labels, as_lines([clip for clip in suite if clip in listed]))
    (folder / "clips").mkdir(exist_ok=True)
    for clip in clips:
        if clip not in kept or not (folder / clip.media).exists():
            footage = footage_of(clip, None, range(FRAMES), RESOLUTION)
            write_video(folder / clip.media, map(footage, range(FRAMES)), RESOLUTION)
        yield clip
