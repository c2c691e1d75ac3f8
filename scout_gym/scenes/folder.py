"""The one door through which scene files are read: it keeps them inside their data set's folder."""

import os
import stat
import unicodedata
from pathlib import Path
from typing import Any

from scout_gym._files import parse_json
from scout_gym.errors import SceneError, did_you_mean

MAX_FILE_BYTES = 2**31
MAX_TEXT_BYTES = 2**29
# How files become scenes. Whatever changes the scene that a file gives is a new reading, and the old ones
# stay, for the runs that used them. `docs/own_scenes.md` lists them.
LATEST_READING = 2
_LFS_POINTER = b"version https://git-lfs"

Stamp = tuple[int, int, int, int] | None


def stamp_of(path: str) -> Stamp:
    """A value that changes whenever the file does; None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path costs more than the call, and this runs on each reset)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def absolute(path: str | os.PathLike[str]) -> Path:
    """A path from the file system's root, with `~` expanded and links left as they are."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def names_in_folder(folder: Path) -> list[str]:
    """Sorted; none if it cannot be listed."""
    try:
        return sorted(path.name for path in folder.iterdir())
    except OSError:
        return []


class LoadLog:
    """The record of one load: its reading, the files that it depends on, and where it strayed from them."""

    def __init__(self, reading: int = LATEST_READING) -> None:
        self.reading = reading
        self.stamps: dict[str, Stamp] = {}
        self.warnings: list[str] = []

    def watch(self, path: Path) -> None:
        self.stamps.setdefault(str(path), stamp_of(str(path)))

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def include(self, other: "LoadLog") -> None:
        self.stamps.update(other.stamps)
        for message in other.warnings:
            self.warn(message)

    def is_current(self) -> bool:
        return all(stamp_of(path) == stamp for path, stamp in self.stamps.items())


class DataFolder:
    """A folder that its scene files may not lead out of, by `..`, an absolute path, a URL or a link."""

    def __init__(self, root: Path, log: LoadLog) -> None:
        self.root = absolute(root)
        self.log = log
        real = Path(os.path.realpath(root))
        # In the Hugging Face cache, every file under `snapshots/` is a link into the `blobs/` beside it.
        self._allowed = [real, *(up.with_name("blobs") for up in real.parents if up.name == "snapshots")]

    def find(self, name: str, named_by: str, base: Path | None = None) -> Path:
        """The file that `name` means, relative to `base` or else the root. `named_by` starts any error."""
        path = self._locate(name, named_by, base)
        if stamp_of(str(path)) is None:
            siblings = names_in_folder(path.parent)
            raise SceneError(
                f"{named_by} needs {path}, which does not exist.{did_you_mean(path.name, siblings)} "
                "Copy or download it to there."
            )
        if not path.is_file():
            raise SceneError(f"{named_by} names {path}, which is not a file. Correct the name.")
        return path

    def find_below(self, parent: str, name: str, named_by: str) -> Path:
        """The file `name` in the folder `parent`, or else in the first of its subfolders that has one."""
        for between in (".", *names_in_folder(self.root / parent)):
            if stamp_of(str(self.root / parent / between / name)):
                return self.find(f"{parent}/{between}/{name}", named_by)
        raise SceneError(
            f"{named_by} needs {name!r:.200}, which is not in {self.root / parent} or a folder in it. "
            "Copy or download it to there."
        )

    def exists(self, name: str, named_by: str, base: Path | None = None) -> bool:
        """Whether `find` would find it. A name that leads outside is still an error."""
        path = self._locate(name, named_by, base)
        self.log.watch(path)
        return stamp_of(str(path)) is not None

    def _locate(self, name: str, named_by: str, base: Path | None) -> Path:
        way_out = f"Put the file inside {self.root} and name it by a relative path."
        name = name.replace("\\", "/")
        if len(name) > 4096 or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
            raise SceneError(f"{named_by} names {name[:200]!r}, which is not a file name. {way_out}")
        if "://" in name or name.startswith("//"):
            raise SceneError(f"{named_by} names the URL {name[:200]!r}; URLs are never opened. {way_out}")
        # macOS and the rest spell accents differently, and archives carry either spelling.
        spellings = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
        paths = [Path(os.path.normpath((base or self.root) / spelling)) for spelling in spellings]
        inside = name[1:3] != ":/" and paths[0].is_relative_to(self.root)
        path = next((path for path in paths if inside and stamp_of(str(path))), paths[0])
        if not inside or not any(Path(os.path.realpath(path)).is_relative_to(ok) for ok in self._allowed):
            raise SceneError(f"{named_by} names {name[:200]!r}, which leads outside its folder. {way_out}")
        return path

    def read_bytes(self, path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
        """The content of a file that the user named, or that `find` gave."""
        self.log.watch(path)
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise SceneError(f"{path} is not a file. Name the scene file itself.")
            if status.st_size > limit:
                raise SceneError(
                    f"{path} has {status.st_size:,} bytes, and the limit is {limit:,}. "
                    "Decimate its meshes or shrink its textures."
                )
            content = path.read_bytes()
        except FileNotFoundError:
            raise SceneError(f"{path} does not exist. Check the path.") from None
        except OSError as cause:
            raise SceneError(f"{path} cannot be read: {cause.strerror}.") from None
        if content.startswith(_LFS_POINTER):
            raise SceneError(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull` there.")
        if not content:
            raise SceneError(f"{path} is empty. Download or export it again.")
        return content

    def read_json(self, path: Path) -> Any:
        return parse_json(self.read_bytes(path, MAX_TEXT_BYTES), path, SceneError)
