"""Colours, finishes and light."""

from typing import get_args

from scout_gym.scenes import library
from scout_gym.scenes.homes import layout
from scout_gym.scenes.homes.generator.space import Space
from scout_gym.scenes.homes.rects import cos_sin
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules.model import CoveringRule, Rules

_WALL_GAIN = 1.07  # Upright faces get less of the light, which would turn pale paint muddy.


class Decorator:
    """Draws one home's looks. A matched palette gives the same colour, and finish, all through it."""

    def __init__(self, rules: Rules, rng: Rng) -> None:
        self._rules, self._rng, self._known_finishes = rules.home, rng, rules.finishes.values()
        self._matched: dict[str, str] = {}
        self._finishes: dict[tuple[str, ...], str] = {}

    def decor(self) -> layout.Decor:
        rng, hue = self._rng, self._colour("light")
        brightness, bearing_deg = rng.uniform(0.95, 1.05), rng.uniform(0, 360)

        def light(level: float) -> list[float]:
            return [round(level * brightness * channel, 3) for channel in hue]

        def sun(turn_deg: float, rise: float, level: float) -> layout.SunLight:
            cos, sin = cos_sin(bearing_deg + turn_deg)
            return layout.SunLight(towards=[round(cos, 3), round(sin, 3), rise], colour=light(level))

        return layout.Decor(
            sky=light(0.9),
            ground=light(0.8),
            suns=[sun(0, 0.8, 0.24), sun(rng.uniform(130, 230), 0.1, 0.16)],
            trim=self._colour("trim"),
            door=self._colour("door"),
            blind=self._colour("blind"),
            outlook=rng.choice(get_args(layout.Outlook)),
        )

    def room(self, space: Space) -> layout.Room:
        rules, rng = space.rules, self._rng
        walls = [self._covering(self._pick(rules.walls), _WALL_GAIN)] * 4
        dado = self._pick(rules.dados) if rng.chance(rules.dado_chance) else None
        if not dado and rng.chance(rules.accent_chance):
            # Behind the room's main piece of furniture, such as the bed.
            wall = space.contents[0].at.frame if space.contents else 0
            walls[wall] = self._covering(self._pick(rules.accent_walls), _WALL_GAIN)
        return layout.Room(
            kind=space.kind,
            box=list(space.boxes[0]),
            floor=self._covering(self._pick(rules.floors)),
            walls=walls,
            dado=self._covering(dado, _WALL_GAIN) if dado else None,
            dado_m=dado.height_m if dado else 0.0,
        )

    def room_light(self) -> list[float]:
        return self._colour("room_light")

    def look(self, model: library.Model) -> layout.Look:
        thing = self._rules.things.get(model.category)
        tint = self._colour(thing.palette) if thing and thing.palette and model.tintable else None
        return layout.Look(model=model.name, tint=tint)

    def _pick(self, options: tuple[CoveringRule, ...]) -> CoveringRule:
        return self._rng.weighted(options, [option.weight for option in options])

    def _covering(self, covering: CoveringRule, gain: float = 1.0) -> layout.Covering:
        finish = None
        if covering.finish:
            wanted = covering.finish
            names = sorted(f.name for f in self._known_finishes if f.name in wanted or f.kind in wanted)
            finish = self._rng.choice(names)
            if covering.palette in self._rules.matched_palettes:
                finish = self._finishes.setdefault(wanted, finish)
        return layout.Covering(finish=finish, colour=self._colour(covering.palette, gain))

    def _colour(self, palette: str, gain: float = 1.0) -> list[float]:
        code = self._rng.choice(self._rules.palettes[palette])
        if palette in self._rules.matched_palettes:
            code = self._matched.setdefault(palette, code)
        return [round(gain * channel / 255, 3) for channel in bytes.fromhex(code[1:])]
