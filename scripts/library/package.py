"""Debian's sweethome3d-furniture 1.8-1: zip files of models, each with a catalogue."""

import hashlib
import io
import posixpath
import re
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scout_gym.errors import ScoutError
from scout_gym.world.arrays import Array, Vec3

PACK_SHA256 = {
    "BlendSwap-CC-0.sh3f": "7ef093fe70cedbb160bdb532d86a84580459635e34130c16777f549eba1993dc",
    "BlendSwap-CC-BY.sh3f": "29ae78937b4d5dbe93db74067817a984fa411f017b007fd666bc40368bdb0c83",
    "KatorLegaz.sh3f": "f512443b5d3a6903497573095f971f44334b3165ab32182133051fa9487764a6",
    "Scopia.sh3f": "b4505451b1e8ab339c101c0afddfef4e1a07b95aa8c821c61ec41487afd43850",
}
_HOW_TO_GET = "Get it with `apt-get download sweethome3d-furniture=1.8-1`."
_AR_MAGIC = b"!<arch>\n"
_AR_HEADER_BYTES = 60


@dataclass(frozen=True)
class Source:
    """One catalogue entry. `size_m` and `rotation` are in the pack's frame: Y up, facing +Z."""

    pack: zipfile.ZipFile
    path: str
    title: str
    creator: str
    size_m: Vec3
    rotation: Array
    elevation_m: float

    def read(self, name: str) -> bytes | None:
        """A file beside the model, or None if the pack lacks it."""
        try:
            return self.pack.read(posixpath.normpath(posixpath.join(posixpath.dirname(self.path), name)))
        except KeyError:
            return None


def open_package(path: Path) -> dict[str, Source]:
    """The sources by `PACK/MODEL`, from the .deb or from a folder that holds it or its contents."""
    sources = {}
    packs = _read_packs(path)
    for name, digest in PACK_SHA256.items():
        if name not in packs:
            raise ScoutError(f"{path} does not hold {name}. {_HOW_TO_GET}")
        if hashlib.sha256(packs[name]).hexdigest() != digest:
            raise ScoutError(f"{name} in {path} is not that of version 1.8-1. {_HOW_TO_GET}")
        for source in _catalogue(zipfile.ZipFile(io.BytesIO(packs[name]))):
            sources[f"{source.path.partition('/')[0]}/{Path(source.path).stem}"] = source
    return sources


def _read_packs(path: Path) -> dict[str, bytes]:
    if path.is_dir():
        packs = {file.name: file.read_bytes() for file in path.rglob("*.sh3f")}
        debs = sorted(path.glob("sweethome3d-furniture_*.deb"))
        return _read_packs(debs[0]) if debs and not packs else packs
    try:
        return _unpack_deb(path)
    except (OSError, EOFError, ValueError, tarfile.TarError) as error:
        raise ScoutError(f"Cannot read {path} as a Debian package: {error}. {_HOW_TO_GET}") from error


def _unpack_deb(path: Path) -> dict[str, bytes]:
    with path.open("rb") as deb:
        if deb.read(len(_AR_MAGIC)) != _AR_MAGIC:
            raise ValueError("it is not an ar archive")
        while not (header := deb.read(_AR_HEADER_BYTES)).startswith(b"data.tar"):
            length = int(header[48:58])
            deb.seek(length + length % 2, io.SEEK_CUR)
        with tarfile.open(fileobj=deb, mode="r|*") as tar:
            files = ((member.name, tar.extractfile(member)) for member in tar if member.isfile())
            return {Path(name).name: file.read() for name, file in files if file and name.endswith(".sh3f")}


def _catalogue(pack: zipfile.ZipFile) -> list[Source]:
    entries: dict[str, dict[str, str]] = {}
    text = pack.read("PluginFurnitureCatalog.properties").decode("latin-1")
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)$", text, re.MULTILINE):
        unescaped = re.sub(r"\\u(\w{4})", lambda code: chr(int(code[1], 16)), value)
        entries.setdefault(number, {})[key] = unescaped.strip()
    return [
        Source(
            pack=pack,
            path=entry["model"].lstrip("/"),
            title=entry["name"],
            creator=entry["creator"],
            size_m=(float(entry["width"]) / 100, float(entry["height"]) / 100, float(entry["depth"]) / 100),
            rotation=np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3),
            elevation_m=float(entry.get("elevation", 0)) / 100,
        )
        for entry in entries.values()
    ]
