"""A simulation, staged in its room: the scene and the camera for any frame."""

import math

import numpy as np

from scout_gym.render import Rasterizer
from scout_gym.scenes import library
from scout_gym.scenes.homes.builder.lit_grids import LitGrids, RoomLight
from scout_gym.scenes.homes.rng import Rng
from scout_gym.tracks.guard import props, rooms
from scout_gym.tracks.guard.families import Table
from scout_gym.tracks.guard.props import signs
from scout_gym.tracks.guard.props.shapes import Solid, aimed, pose, rgb
from scout_gym.tracks.guard.props.state import ActorState
from scout_gym.tracks.guard.scenarios import Scenario
from scout_gym.tracks.guard.simulation import TIMES_S, Simulation
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.lighting import Lighting, Sun
from scout_gym.world.mesh import Material
from scout_gym.world.scene import Instance, Scene

SIGN_FACE = "sign_face"
_SHIFT_M = (0.1, 0.06, 0.05)  # The most by which a group's seed moves the camera along each axis.
_SWAY_M = 0.006  # The amplitude of the camera's steady sway.


class StagedClip:
    """Each instance's category is the name of its actor."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.simulation = scenario, Simulation(scenario)
        draws = scenario.draws("stage")
        self._side = draws.choice((-1, 1))
        self._shift = np.array([draws.uniform(-reach, reach) for reach in _SHIFT_M])
        self._phase = draws.uniform(0, 2 * math.pi)
        self._lighting = lighting(draws)
        family, homes = scenario.family, scenario.homes
        room = rooms.backdrop(family, homes, draws) if homes else [shell(family.room, draws)]
        self._still = self._instances("room", room, np.eye(4))
        self._moving = []
        for name in self.simulation.actors:
            if self._is_scenery(name):
                self._still += self._actor(name, 0)
            else:
                self._moving.append(name)

    def rgb(self, frame: int, intrinsics: Intrinsics) -> Image:
        scene = self.scene(frame)
        return Rasterizer(scene, intrinsics).rgb(scene.camera_start)

    def scene(self, frame: int) -> Scene:
        """Its `camera_start` is the camera at that frame."""
        moving = [instance for name in self._moving for instance in self._actor(name, frame)]
        position, focus = (point * (self._side, 1, 1) for point in self._camera(frame))
        instances = (*self._still, *moving, *self._sign(frame))
        return Scene(self.scenario.id, instances, Pose.looking_at(position, focus), self._lighting)

    def _camera(self, frame: int) -> tuple[Array, Array]:
        """Where it is and what it faces. It follows the clip's clock, so it tells nothing of the event."""
        camera, time_s = self.scenario.family.camera, TIMES_S[frame]
        sway = _SWAY_M * np.array([math.sin(2.1 * time_s + self._phase), 0, math.sin(4.2 * time_s)])
        ahead = np.array([0, camera.get("speed", 0) * time_s, 0])
        return camera["at"] + self._shift + ahead + sway, np.array(camera["facing"])

    def _chest(self, frame: int) -> Array:
        """The frame of what the camera carries: +Y is ahead."""
        return aimed(*self._camera(frame)) @ pose(yaw=180)

    def _is_scenery(self, name: str) -> bool:
        actor = self.simulation.actors[name]
        steady = all((values == values[0]).all() for values in self.simulation.channels(name).values())
        return steady and "on" not in actor and not props.has_own_motion(self._prop(name))

    def _prop(self, name: str) -> str:
        prop = self.simulation.actors[name]["prop"]
        return prop if isinstance(prop, str) else self.scenario.draws(f"{name}/prop").choice(prop)

    def _actor(self, name: str, frame: int) -> list[Instance]:
        actor, matrix = self.simulation.actors[name], self._matrix(name, frame)
        channels = {key: values[frame] for key, values in self.simulation.channels(name).items()}
        if actor.get("on") == "camera":
            channels["shoulder"] = (self._chest(frame) @ [*channels["shoulder"], 1])[:3]
        parts = props.draw(
            self._prop(name), ActorState(channels, matrix, TIMES_S[frame], self.scenario.seed(name))
        )
        if "lettered" in actor:
            matrix = matrix @ pose(size=(self._side, 1, 1))
        shifts = [pose(np.multiply(actor.get("step", 0), copy)) for copy in range(actor.get("copies", 1))]
        return [instance for shift in shifts for instance in self._instances(name, parts, shift @ matrix)]

    def _matrix(self, name: str, frame: int) -> Array:
        channels, carrier = self.simulation.channels(name), self.simulation.actors[name].get("on")
        turns = (channels[key][frame, 0] if key in channels else 0 for key in ("yaw", "pitch", "roll"))
        yaw, pitch, roll = turns
        own = pose(
            channels["at"][frame], yaw, pitch, roll, channels["size"][frame] if "size" in channels else 1
        )
        if carrier is None:
            return own
        return (self._chest(frame) if carrier == "camera" else self._matrix(carrier, frame)) @ own

    def _sign(self, frame: int) -> list[Instance]:
        if self.scenario.sign == "none":
            return []
        sign = self.scenario.family.sign
        text = self.simulation.sign_texts[int(self.simulation.sign_warns[frame])]
        face = signs.face(text, self.scenario.draws("sign/style").choice(signs.STYLES))
        width = sign["width"]
        matrix = pose(sign["at"], size=(self._side * width, width, width))  # Its words are never mirrored.
        stand = signs.stand((sign["at"][2] - sign.get("stands_at", 0)) / width)
        return [*self._instances("sign_stand", stand, matrix), *self._instances(SIGN_FACE, [face], matrix)]

    def _instances(self, name: str, parts: list[Solid], matrix: Array) -> list[Instance]:
        matrix = matrix * [[self._side], [1], [1], [1]]
        return [
            Instance(name, part.mesh, matrix @ part.matrix, "structure", name, materials=part.materials)
            for part in parts
        ]


def shell(room: Table, draws: Rng) -> Solid:
    x0, y0, x1, y1, height = room["box"]
    holes = room.get("holes", [])
    xs = _lines(x0, x1, [x for hole in holes for x in hole[::2]])
    ys = _lines(y0, y1, [y for hole in holes for y in hole[1::2]])
    zs = _lines(0, height, [])
    light, sheets = RoomLight(x0, y0, 0, x1, y1, height, 0, 1, 1), LitGrids()
    floor, wall = _finish(draws.choice(room["floors"]), draws), _finish(draws.choice(room["walls"]), draws)
    sheets.add(light, (0, 0, 0), (1, 0, 0), (0, 1, 0), xs, ys, *floor, holes)
    sheets.add(light, (0, 0, height), (0, 1, 0), (1, 0, 0), ys, xs, Material((1.2, 1.2, 1.2)), 1.0)
    sheets.add(light, (0, y1, 0), (1, 0, 0), (0, 0, 1), xs, zs, *wall)
    sheets.add(light, (x0, 0, 0), (0, 1, 0), (0, 0, 1), ys, zs, *wall)
    sheets.add(light, (x1, 0, 0), (0, -1, 0), (0, 0, 1), [-y for y in reversed(ys)], zs, *wall)
    return Solid(sheets.mesh(), np.eye(4))


def lighting(draws: Rng) -> Lighting:
    """The main light comes from behind the robot, so that nothing that matters is in shade."""
    level, warmth = draws.uniform(0.7, 0.78), draws.uniform(-0.02, 0.03)
    key = Sun((draws.uniform(-0.7, 0.7), -0.7, 0.7), (0.36 + warmth, 0.35, 0.34 - warmth))
    return Lighting((level, level, level), (0.5, 0.49, 0.48), (key,))


def _finish(name: str, draws: Rng) -> tuple[Material, float]:
    tint = rgb(draws.choice(("#ffffff", "#f5efe2", "#e6eef2", "#e9f0e4")))
    return Material(tint, library.load_finish(name)), library.finishes()[name].tile_m


def _lines(low: float, high: float, cuts: list[float]) -> list[float]:
    return sorted({*np.linspace(low, high, 8).tolist(), low + 0.3, high - 0.3, *cuts})
