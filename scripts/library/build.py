"""The whole build: models, finishes, index, vocabulary and credits."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from scout_gym.errors import ScoutError, did_you_mean
from scout_gym.scenes import library
from scout_gym.scenes.library._catalogue import read_data
from scout_gym.scenes.library._format import encode_image
from scripts.library.bake import bake
from scripts.library.colours import to_bytes
from scripts.library.credits import credits_text
from scripts.library.importing import import_model
from scripts.library.index import extend_vocabulary, write_index, write_whole
from scripts.library.made import made_models
from scripts.library.made.finishes import made_finishes
from scripts.library.makers import parametric_models
from scripts.library.package import Source
from scripts.library.recipes import Recipe, read_recipes
from scripts.library.simplify import simplified
from scripts.library.soup import Soup
from scripts.library.splits import split_files

_FINISH_QUALITY = 90


def build(sources: Mapping[str, Source], folder: Path, rebuild: Sequence[str]) -> Iterator[str]:
    """Writes the library to `folder`, and yields a line about each file that it builds.

    Scenes are identified by their meshes, so what is already shipped is copied as it is, unless
    its name matches one of the `rebuild` patterns.
    """
    recipes, shipped = read_recipes(), library.catalogue()
    drawn = [*made_models(), *parametric_models()]
    jobs: list[tuple[Recipe, Soup | None]] = [*((recipe, None) for recipe in recipes), *drawn]
    _check_names([recipe for recipe, _ in jobs], sources)

    def is_wanted(name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in rebuild)

    files: dict[str, bytes] = {}
    models, finishes = [], []
    for recipe, soup in jobs:
        path, model = f"models/{recipe.name}.model", shipped.get(recipe.name)
        if model is None or is_wanted(recipe.name):
            soup = soup or simplified(import_model(recipe, sources[recipe.source]), recipe.detail)
            built, files[path] = bake(recipe, soup)
            yield f"{recipe.name}: {built.triangle_count} triangles, {_verdict(model, built.digest)}"
            model = built
        else:
            files[path] = read_data(path)
        models.append(model)
    for name, kind, tile_m, picture in made_finishes():
        path, finish = f"finishes/{name}.webp", library.finishes().get(name)
        if finish is None or is_wanted(name):
            files[path] = encode_image(to_bytes(picture), _FINISH_QUALITY)
            digest = hashlib.sha256(files[path]).hexdigest()
            yield f"{name}: {_verdict(finish, digest)}"
            finish = library.Finish(name, kind, tile_m, digest)
        else:
            files[path] = read_data(path)
        finishes.append(finish)

    files["CREDITS.md"] = credits_text(recipes, sources).encode()
    files |= split_files([recipe for recipe, _ in jobs])
    for path, data in files.items():
        write_whole(folder / path, data)
    extend_vocabulary(folder / "categories.txt", list(library.category_codes()), (m.category for m in models))
    write_index(folder, models, finishes)


def _check_names(recipes: Sequence[Recipe], sources: Mapping[str, Source]) -> None:
    names: set[str] = set()
    for recipe in recipes:
        if recipe.name in names:
            raise ScoutError(f"Two models are called {recipe.name}. Give the new one the next free number.")
        if recipe.source and recipe.source not in sources:
            hint = did_you_mean(recipe.source, sources)
            raise ScoutError(f"{recipe.name}: the package has no model {recipe.source!r}.{hint}")
        names.add(recipe.name)
    if missing := library.catalogue().keys() - names:
        raise ScoutError(
            f"{min(missing)} is shipped but no longer listed. Stored homes need it: put it back."
        )


def _verdict(shipped: library.Model | library.Finish | None, digest: str) -> str:
    return "new" if shipped is None else "as shipped" if shipped.digest == digest else "CHANGED"
