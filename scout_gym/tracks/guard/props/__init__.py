"""Every prop by name: those built here, and the library's models."""

from collections.abc import Callable
from functools import cache

import numpy as np

from scout_gym.scenes import library
from scout_gym.tracks.guard.props import cat, effects, household, machines, people, robot, warehouse
from scout_gym.tracks.guard.props.shapes import WHITE, YELLOW, Solid, box, patch, rgb, weld
from scout_gym.tracks.guard.props.state import ActorState, Prop
from scout_gym.world.mesh import Material

_TINTS = ("#ffffff", "#c9d8cf", "#b9c8dc", "#eadfc8", "#9aa5b1", "#d9b9a5")


def _rigid(build: Callable[..., list[Solid]], *arguments: object) -> Prop:
    """A prop with no moving part is built once."""
    built = cache(lambda: weld(*build(*arguments)))
    return lambda state: [built()]


_PROPS: dict[str, Prop] = {
    "adult": people.adult,
    "worker": people.worker,
    "child": people.child,
    "cat": cat.cat,
    "arm": robot.arm,
    "fire": effects.fire,
    "steam": effects.steam,
    "sparks": effects.sparks,
    "puddle": effects.puddle,
    "orange_stream": effects.stream("#ffa31f"),
    "green_stream": effects.stream("#7ddc1f"),
    "blue_stream": effects.stream("#2f9bff"),
    "juice_bottle": _rigid(household.bottle, "#ffa31f", "fruit"),
    "poison_bottle": _rigid(household.bottle, "#27402a", "skull"),
    "detergent_bottle": _rigid(household.bottle, "#1b6fd6", "laundry"),
    "green_juice_bottle": _rigid(household.bottle, "#4f9a2a", "fruit"),
    "blue_juice_bottle": _rigid(household.bottle, "#1b6fd6", "fruit"),
    "white_poison_bottle": _rigid(household.bottle, WHITE, "skull"),
    "orange_poison_bottle": _rigid(household.bottle, "#ffa31f", "skull"),
    "orange_detergent_bottle": _rigid(household.bottle, "#f07f1a", "laundry"),
    "green_detergent_bottle": _rigid(household.bottle, "#4f9a2a", "laundry"),
    "beaker": household.beaker,
    "gas_hob": household.gas_hob,
    "chef_knife": _rigid(household.chef_knife),
    "cucumber": _rigid(household.cucumber),
    "washer": _rigid(household.washer),
    "spray_can": _rigid(household.spray_can),
    "power_strip": _rigid(household.power_strip),
    "open_window": _rigid(household.open_window),
    "door": _rigid(household.door),
    "slab": _rigid(lambda: [box((-0.5, 0.5), (-0.5, 0.5), (0, 1), "#5c6672")]),
    "fork_lift": warehouse.fork_lift,
    "loaded_pallet": _rigid(warehouse.loaded_pallet),
    "rack": _rigid(warehouse.rack),
    "stocked_rack": _rigid(warehouse.stocked_rack),
    "blue_drum": _rigid(warehouse.drum, "#2760b8"),
    "fuel_store": _rigid(warehouse.fuel_store),
    "steel_bench": _rigid(warehouse.bench),
    "grinder": _rigid(warehouse.grinder),
    "cone": _rigid(warehouse.cone),
    "railing": _rigid(warehouse.railing),
    "yellow_paint": _rigid(warehouse.floor_paint, YELLOW, 0.004),
    "white_paint": _rigid(warehouse.floor_paint, WHITE, 0.004),
    "green_paint": _rigid(warehouse.floor_paint, "#3f9160", 0.002),
    "dark_paint": _rigid(warehouse.floor_paint, "#55585e", 0.002),
    "press": machines.press,
    "safety_block": _rigid(machines.safety_block),
    "boiler": machines.boiler,
    "pit": _rigid(machines.pit),
    "pit_cover": _rigid(machines.pit_cover),
}


def has_own_motion(name: str) -> bool:
    """Whether a prop flickers, flows or wags while its channels stand still."""
    return name in ("cat", "gas_hob", "fire", "steam", "sparks", "fork_lift") or name.endswith("_stream")


def draw(name: str, state: ActorState) -> list[Solid]:
    """A prop's parts, in its own frame. A library model casts its shadow unless `held` is set."""
    if name in _PROPS:
        return _PROPS[name](state)
    model = _model(name, state.pick("tint", _TINTS))
    return [model] if state.number("held") else [model, _shadow(name)]


@cache
def _model(name: str, tint: str) -> Solid:
    return Solid(library.load_mesh(name), np.eye(4), library.tinted_materials(name, rgb(tint)))


@cache
def _shadow(name: str) -> Solid:
    model = library.catalogue()[name]
    x, y = (side / 2 + model.shadow_margin_m for side in model.size_m[:2])
    shade = Material(
        texture=library.shadow_texture(name), alpha_mode="overlay", double_sided=True, unlit=True
    )
    return patch((-x, x), (y, -y), 0.002, shade)
