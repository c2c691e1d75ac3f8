"""Writing and reading video files, with OpenCV's own FFmpeg."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

import cv2

from scout_gym.errors import ScoutError
from scout_gym.tracks.guard.timing import FRAMES_PER_S
from scout_gym.world.arrays import Image

_SLACK_S = 0.002  # A frame that is stamped this little after a wanted time still counts as showing then.


class BrokenVideo(ScoutError):
    """Its message is a reason that follows the file's name."""


def write_video(path: Path, frames: Iterable[Image], size: tuple[int, int]) -> None:
    """The file appears only once it is whole, and has been read back."""
    draft, count = path.resolve().with_name(f".{path.name}"), 0
    writer = cv2.VideoWriter(str(draft), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), FRAMES_PER_S, size)
    try:
        for frame in frames if writer.isOpened() else ():
            writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
            count += 1
        writer.release()
        read_frames(draft, [count - 1], size)  # OpenCV does not report a write that fails.
        draft.replace(path)
    except BrokenVideo:
        raise ScoutError(f"{path} could not be written. Check its folder, and the free space.") from None
    finally:
        writer.release()
        draft.unlink(missing_ok=True)


def media_path(folder: Path, media: str) -> Path:
    relative = PurePosixPath(media.replace("\\", "/"))
    if relative.is_absolute() or ".." in relative.parts or ":" in media or "\0" in media:
        raise BrokenVideo("is not a path inside the labels' folder")
    return folder / relative


def read_frames(path: Path, numbers: Sequence[int], most: tuple[int, int]) -> dict[int, Image]:
    """What is on screen at each of these rising tenths of a second, shrunk to fit in `most`."""
    video, frames, waiting = _opened(path), {}, list(numbers)
    shown, shown_s = None, 0.0
    try:
        while waiting:
            found, picture = video.read()
            if found:
                next_s = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            elif shown is None:
                raise BrokenVideo("cannot be decoded")
            else:
                next_s = shown_s + 1 / max(video.get(cv2.CAP_PROP_FPS), 1)
            while shown is not None and waiting and waiting[0] / FRAMES_PER_S < next_s - _SLACK_S:
                frames[waiting.pop(0)] = _fitted(shown, most)
            if waiting and not found:
                raise BrokenVideo(f"ends after {next_s:.1f} s, before its labels do")
            shown, shown_s = picture, next_s
    finally:
        video.release()
    return frames


def _opened(path: Path) -> cv2.VideoCapture:
    try:
        if not path.is_file():
            raise BrokenVideo("does not exist")
        with path.open("rb") as file:
            head = file.read(12)
    except OSError as cause:
        raise BrokenVideo(f"cannot be read: {cause.strerror}") from None
    # FFmpeg would also take a playlist, and open whatever that names.
    if head[4:8] != b"ftyp" and head[:4] != b"\x1a\x45\xdf\xa3" and head[8:] != b"AVI ":
        raise BrokenVideo("is not an MP4, MOV, WebM, MKV or AVI video")
    # We give the reason ourselves, so neither FFmpeg nor OpenCV need print theirs.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    return cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)


def _fitted(picture: Image, most: tuple[int, int]) -> Image:
    height, width = picture.shape[:2]
    if (scale := min(most[0] / width, most[1] / height)) < 1:
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
