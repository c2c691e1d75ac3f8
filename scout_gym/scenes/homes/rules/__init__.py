"""Reading a folder of furnishing rules: `home.toml`, and a file for each kind of room in `rooms/`."""

import os
import re
import tomllib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from scout_gym._files import read_text
from scout_gym.errors import SceneError, did_you_mean
from scout_gym.scenes import library
from scout_gym.scenes.homes import schema
from scout_gym.scenes.homes.rules.model import (
    RELATIVE_PLACES,
    Clutter,
    FurnitureStep,
    HomeRules,
    Names,
    RoomRules,
    Rules,
    Thing,
)
from scout_gym.world.limits import MAX_TARGETS

RULES_FOLDER = Path(__file__).parent / "data"
_HARD_FOLDER = Path(__file__).parent / "hard"
_EXTENDED_LISTS = ("furniture", "clutter", "styles")
_HOME_PALETTES = ("trim", "door", "blind", "light")
_ROOM_SIDE_M = (1.2, 12.0)


@cache
def shipped_rules() -> Rules:
    return load_rules(RULES_FOLDER)


@cache
def hard_rules(split: str) -> Rules:
    """Generator 2's rules, which are laid over generator 1's, for one split of edition 2."""
    whole = library.Edition(library.catalogue(), library.finishes())
    return _read_rules([RULES_FOLDER, _HARD_FOLDER], whole, library.edition(f"2_{split}"))


def load_rules(folder: str | os.PathLike[str]) -> Rules:
    """The rules in a folder. A mistake raises `SceneError`, which names the file and the key."""
    return _read_rules([Path(folder)], library.edition(1), library.edition(1))


def _read_rules(folders: Sequence[Path], known: library.Edition, edition: library.Edition) -> Rules:
    """Rules that may name whatever is `known`, for homes that are furnished from `edition`."""
    path = folders[-1] / "home.toml"
    home: HomeRules = _read(HomeRules, [folder / path.name for folder in folders])
    room_paths: dict[str, list[Path]] = {}
    for room in (room for folder in folders for room in sorted(folder.glob("rooms/[!.]*.toml"))):
        room_paths.setdefault(room.stem, []).append(room)
    _check_home(home, known, room_paths, f"{path}:")
    rooms = {
        kind: _checked_room(_read(RoomRules, paths), home, known, room_paths, f"{paths[-1]}:")
        for kind, paths in room_paths.items()
    }
    for index, plan in enumerate(home.plans):
        for number, kind in enumerate(plan.rooms[1:], 1):
            _require(
                any(earlier in rooms[kind].opens_from for earlier in plan.rooms[:number]),
                f"{path}: plans[{index}] lists no room before {kind!r} that is in its opens_from.",
            )
    things = {name: home.things.get(name, Thing()) for name in known.categories}
    models = {name: _models(edition.categories.get(name, ()), thing) for name, thing in things.items()}
    alike = {
        name: tuple(other for group in home.alike if name in group for other in group) for name in models
    }
    styles = tuple(style for style in home.styles if edition.models.keys() >= set(style))
    return Rules(replace(home, styles=styles), rooms, models, things, alike, edition.finishes)


def _read(kind: type, paths: Sequence[Path]) -> Any:
    data: dict[str, Any] = {}
    for path in paths:
        try:
            data = _overlaid(data, tomllib.loads(read_text(path, SceneError)))
        except (tomllib.TOMLDecodeError, RecursionError) as cause:
            raise SceneError(f"{path} is not valid TOML: {cause}.") from None
    return schema.read(kind, data, f"{paths[-1]}:")


def _overlaid(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, a few lists grow, and any other value is replaced."""
    merged = under | over
    for key in under.keys() & over.keys():
        if isinstance(over[key], dict):
            merged[key] = _overlaid(under[key], over[key])
        elif key in _EXTENDED_LISTS:
            merged[key] = under[key] + over[key]
    return merged


def _models(models: Iterable[library.Model], thing: Thing) -> tuple[library.Model, ...]:
    models = sorted(models, key=lambda model: model.name)
    return tuple(m for m in models if m.name not in thing.never and m.name in (thing.models or [m.name]))


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise SceneError(fault)


def _check_known(names: Iterable[str], known: Collection[str], noun: str, where: str) -> None:
    for name in names:
        if name not in known:
            advice = did_you_mean(name, known) or f" Some that exist: {', '.join(list(known)[:8])}."
            raise SceneError(f"{where} names the unknown {noun} {name!r}.{advice}")


def _check_home(home: HomeRules, edition: library.Edition, rooms: Collection[str], where: str) -> None:
    categories = edition.categories
    _require(home.plans, f"{where} plans must not be empty.")
    _require(home.twin_share[1] <= 1, f"{where} twin_share must be from 0 to 1.")
    _require(home.ceiling_m[0] >= 2.3 and home.ceiling_m[1] <= 5, f"{where} ceiling_m must be from 2.3 to 5.")
    for index, plan in enumerate(home.plans):
        at = f"{where} plans[{index}]"
        _require(1 <= len(plan.rooms) <= 12, f"{at}.rooms must list 1 to 12 rooms.")
        _require(plan.weight > 0, f"{at}.weight must be above 0.")
        _require(1 <= plan.targets[0] <= plan.targets[1] <= MAX_TARGETS, f"{at}.targets must be 1 to 500.")
        _check_known(plan.rooms, rooms, "room", f"{at}.rooms")
    for name in _HOME_PALETTES:
        _require(name in home.palettes, f"{where} palettes lacks {name!r}, which every home uses.")
    for name, colours in home.palettes.items():
        sound = colours and all(re.fullmatch("#[0-9a-fA-F]{6}", colour) for colour in colours)
        _require(sound, f'{where} palettes.{name} must list colours such as "#c8a47e".')
    _check_known(home.matched_palettes, home.palettes, "palette", f"{where} matched_palettes")
    for name, members in home.sets.items():
        _require(name not in categories, f"{where} sets.{name} has a category's name. Rename it.")
        _check_known(members, categories, "category", f"{where} sets.{name}")
    for key in ("alike", "lookalikes"):
        grouped = [name for group in getattr(home, key) for name in group]
        _check_known(grouped, categories, "category", f"{where} {key}")
    styled = [name for style in home.styles for name in style]
    _check_known(styled, edition.models, "model", f"{where} styles")
    _check_known(home.things, categories, "category", f"{where} things")
    for name, thing in home.things.items():
        at = f"{where} things.{name}"
        _check_known(thing.models + thing.never, [m.name for m in categories[name]], "model", at)
        _require(min(thing.most_in_room, thing.most_in_home) >= 1, f"{at} must allow at least one.")
        _check_known([thing.palette] if thing.palette else [], home.palettes, "palette", at)


def _checked_room(
    room: RoomRules, home: HomeRules, edition: library.Edition, rooms: Collection[str], where: str
) -> RoomRules:
    """The room's rules, with each set's name replaced by its categories."""

    def expanded(names: Names, at: str) -> Names:
        _check_known(names, [*edition.categories, *home.sets], "category", at)
        return tuple(member for name in names for member in home.sets.get(name, (name,)))

    def checked_step(step: FurnitureStep, at: str, companion: bool) -> FurnitureStep:
        _require(step.put, f"{at}.put must name a category.")
        _require(1 <= step.count[0] <= step.count[1] <= 20, f"{at}.count must be from 1 to 20.")
        _require(0 <= step.chance <= 1, f"{at}.chance must be from 0 to 1.")
        _require(step.weight > 0, f"{at}.weight must be above 0.")
        _require(min(step.clear_m, step.sides_m, step.headroom_m) >= 0, f"{at} has a negative length.")
        anchored = step.of or companion or step.at not in RELATIVE_PLACES
        _require(anchored, f'{at} is at "{step.at}", so it needs `of`: what to place it by.')
        _require(step.at != "hung" or step.height_m[0], f"{at} is hung, so it needs `height_m`.")
        then = tuple(checked_step(s, f"{at}.then[{n}]", True) for n, s in enumerate(step.then))
        put, of, unless = (expanded(getattr(step, key), f"{at}.{key}") for key in ("put", "of", "unless"))
        return replace(step, put=put, of=of, unless=unless, then=then)

    def checked_clutter(entry: Clutter, at: str) -> Clutter:
        _require(entry.put and entry.on, f"{at} must name what to put, and on what.")
        _require(entry.weight > 0, f"{at}.weight must be above 0.")
        return replace(entry, put=expanded(entry.put, f"{at}.put"), on=expanded(entry.on, f"{at}.on"))

    low, high = _ROOM_SIDE_M
    sides = (*room.width_m, *room.length_m, *(side + room.alone_extra_m for side in room.width_m))
    _require(all(low <= side <= high for side in sides), f"{where} a room's sides must be {low} to {high} m.")
    for key in ("doorway_m", "window_widths_m"):
        widths = getattr(room, key)
        _require(widths and min(widths) >= 0.4, f"{where} {key} must list widths of 0.4 m or more.")
    _require(0.3 <= room.sill_m <= 1.7, f"{where} sill_m must be from 0.3 to 1.7.")
    _check_known(room.opens_from, rooms, "room", f"{where} opens_from")
    _check_coverings(room, home, edition, where)
    furniture = [
        checked_step(step, f"{where} furniture[{n}]", False) for n, step in enumerate(room.furniture)
    ]
    clutter, shelved = (
        tuple(checked_clutter(entry, f"{where} {key}[{n}]") for n, entry in enumerate(getattr(room, key)))
        for key in ("clutter", "shelved")
    )
    return replace(room, furniture=tuple(furniture), clutter=clutter, shelved=shelved)


def _check_coverings(room: RoomRules, home: HomeRules, edition: library.Edition, where: str) -> None:
    finishes = [*edition.finishes, *(finish.kind for finish in edition.finishes.values())]
    used = {"floors": 1.0, "walls": 1.0, "accent_walls": room.accent_chance, "dados": room.dado_chance}
    for key, chance in used.items():
        _require(getattr(room, key) or not chance, f"{where} {key} must not be empty.")
        for index, covering in enumerate(getattr(room, key)):
            at = f"{where} {key}[{index}]"
            _check_known(covering.finish, finishes, "finish", at)
            _check_known([covering.palette], home.palettes, "palette", at)
            _require(covering.weight > 0, f"{at}.weight must be above 0.")
            _require(key != "dados" or 0.2 <= covering.height_m <= 2.2, f"{at}.height_m must be 0.2 to 2.2.")
