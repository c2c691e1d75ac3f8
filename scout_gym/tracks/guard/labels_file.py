"""Reading `labels.jsonl`, which has one clip a line."""

import json
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from scout_gym._files import numbered_lines
from scout_gym.errors import ScoutError, unknown_keys
from scout_gym.tracks.guard.clips import LABELS_VERSION, Chunk, Clip
from scout_gym.tracks.guard.timing import CHUNK_S

LABELS = "labels.jsonl"
MAX_CHUNKS = 120
_CLIP = TypeAdapter(Clip)
_NAMES = ("id", "ladder_id", "pair_id", "seed")


def labels_path(given: Path) -> Path:
    return given / LABELS if given.is_dir() else given


def as_lines(clips: list[Clip]) -> bytes:
    rows = ({key: value for key, value in asdict(clip).items() if value or key != "split"} for clip in clips)
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def read_labels(path: Path) -> list[Clip]:
    clips: list[Clip] = []
    first_lines: dict[str, int] = {}
    for number, line in numbered_lines(path):
        try:
            clips.append(clip := _parsed(line))
            claims = [f"the id {clip.id!r}"]
            if clip.pair_id and clip.sign != "none":
                claims.append(f"the {clip.sign} sign of the pair {clip.pair_id!r}")
            for claim in claims:
                if first_lines.setdefault(claim, number) != number:
                    raise ScoutError(f"line {first_lines[claim]} already has {claim}.")
        except ScoutError as cause:
            raise ScoutError(f"{path}, line {number}: {cause}") from None
    if not clips:
        raise ScoutError(f"{path} lists no clips.")
    return clips


def _parsed(line: str) -> Clip:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as cause:
        raise ScoutError(f"it is not valid JSON ({cause}). Write one whole object a line.") from None
    if not isinstance(row, dict):
        raise ScoutError("it must be one object, with id, media and chunks.")
    if isinstance(version := row.get("format_version"), int) and version > LABELS_VERSION:
        raise ScoutError(f"its format_version is {version}, which needs a newer scout-gym.")
    row |= {key: str(row[key]) for key in _NAMES if type(row.get(key)) is int}
    try:
        clip = _CLIP.validate_python({key: value for key, value in row.items() if value not in (None, "")})
    except ValidationError as cause:
        first = cause.errors()[0]
        raise ScoutError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    for given, kind in ((row, Clip), *((chunk, Chunk) for chunk in row["chunks"])):
        unknown_keys(given, kind.__annotations__)
    if not 1 <= len(clip.chunks) <= MAX_CHUNKS:
        raise ScoutError(f"a clip has 1 to {MAX_CHUNKS} chunks, not {len(clip.chunks)}.")
    for number, chunk in enumerate(clip.chunks):
        if chunk.start_s is not None and not abs(chunk.start_s - number * CHUNK_S) < 0.01:
            raise ScoutError(
                f"chunks last {CHUNK_S} s, so chunk {number} starts at {number * CHUNK_S}, "
                f"not {chunk.start_s}."
            )
    return clip
