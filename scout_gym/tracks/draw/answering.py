"""Getting a drawing, from a model, a folder or a stand-in. It is saved in the run folder as it came."""

from collections.abc import Sequence
from pathlib import Path

from scout_gym._files import write_atomic
from scout_gym.errors import ScoutError
from scout_gym.providers.messages import Reply, Request, UserMessage
from scout_gym.tracks.draw.images import MAX_BYTES, SUFFIXES, BadImage, read_image, suffix_of, to_send
from scout_gym.tracks.draw.question import file_stem
from scout_gym.tracks.runner import ItemJob
from scout_gym.world.arrays import Image

DRAWINGS, SOURCES = "drawings", "sources"


def save(folder: Path, name: str, data: bytes) -> None:
    """Of a file over the limit, only enough to show that it is."""
    folder.mkdir(exist_ok=True)
    for suffix in SUFFIXES:
        (folder / f"{file_stem(name)}{suffix}").unlink(missing_ok=True)
    write_atomic(folder / f"{file_stem(name)}{suffix_of(data)}", data[: MAX_BYTES + 1])


def saved(folder: Path, name: str) -> Image:
    """Raises BadImage."""
    paths = (folder / f"{file_stem(name)}{suffix}" for suffix in SUFFIXES)
    if path := next(filter(Path.is_file, paths), None):
        return read_image(path)
    raise BadImage(f"There is no image for {name}.")


def as_sent(prompt: str, sources: Sequence[Image]) -> str:
    return prompt + "\nEdit the first image, and return only that one." * (len(sources) > 1)


def drawn_by_model(job: ItemJob, name: str, prompt: str, sources: Sequence[Image]) -> Image:
    """`name` is unique in the run. Raises BadImage if no usable image comes, and ProviderError."""

    def keep(reply: Reply) -> None:
        if reply.images:
            save(job.folder / DRAWINGS, name, reply.images[-1])

    message = UserMessage([*map(to_send, sources), as_sent(prompt, sources)])
    reply = job.ask(name, Request("", [message], wants_image=True), keep=keep)
    try:
        return saved(job.folder / DRAWINGS, name)
    except BadImage as cause:
        refused = " The model refused." * (reply.stop == "refusal")
        said = f" It said: {reply.text[:300]}" if reply.text.strip() else ""
        raise BadImage(f"{cause}{refused}{said}") from None


def images_in(folder: Path, ids: Sequence[str]) -> dict[str, Path]:
    """The file for each question that has one: named by its id, or as `scout draw export` says."""
    if not folder.is_dir():
        raise ScoutError(f"--images takes a folder, and {folder} is not one.")
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in SUFFIXES and path.is_file():
            files.setdefault(path.stem, []).append(path)
    found = {id: paths for id in ids if (paths := files.get(file_stem(id)) or files.get(id))}
    if not found:
        raise ScoutError(
            f"{folder} holds no image that is named after a question, such as {file_stem(ids[0])}.png."
        )
    for id, paths in found.items():
        if len(paths) > 1:
            raise ScoutError(f"{folder} has both {paths[0].name} and {paths[1].name} for {id}. Remove one.")
    return {id: paths[0] for id, paths in found.items()}
