"""A room of boxes, and scripted agents that each make one kind of mistake about `crate` or the planks."""

from tests.support import cube, scene_of

CRATE = (3.0, 0.0, 0.0)  # 0.6 m a side, so its near face is at x = 2.7.


def boxes(crate="crate"):
    """The start is the world's origin and is level, so the task frame is the world frame."""
    return scene_of(
        cube(crate, CRATE, 0.6),
        cube("lamp", (3.0, 1.0, 0.0), 0.4),
        cube("behind", (-3.0, 0.0, 0.0), 0.5),
        cube("plank_1", (3.0, -0.6, 0.9), (0.1, 0.8, 0.1), group="plank"),
        cube("plank_2", (3.0, -0.9, -0.8), (0.8, 0.1, 0.1), group="plank"),
        cube("wall", (5.0, 0.0, 0.0), (0.1, 8.0, 4.0), role="structure"),
    )


class Careful:
    """Is right about everything. It points at one place from the start, and at another from 1 m left."""

    privileged = True
    points = (CRATE, CRATE)

    def run(self, tools, seed, truth):
        lens = tools.call("get_camera_intrinsics").data
        tools.turn([("set_camera_position", {"x": 0, "y": 1, "z": 0}), ("capture_image", {})])
        observations = [
            {
                "frame": f"frame_000{left}.png",
                "pixel_xy": [lens["cx"] - lens["fx"] * (y - left) / x, lens["cy"] - lens["fy"] * z / x],
            }
            for left, (x, y, z) in enumerate(self.points)
        ]
        centres = truth.centres
        if observations:
            call = {"id": next(iter(centres)), "observations": observations}
            centres[call["id"]] = tools.call("triangulate_observations", call).data["xyz_m"]
        self.spoil(centres, tools)
        predictions = [{"id": id, "xyz_m": xyz} for id, xyz in centres.items()]
        tools.turn([("submit_positions", {"predictions": predictions}), ("finish_mapping", {})])

    def spoil(self, centres, tools):
        pass


class NeverTurns(Careful):
    def spoil(self, centres, tools):
        del centres["behind"]


class Forgets(NeverTurns):
    def spoil(self, centres, tools):
        tools.turn([("rotate_camera", {"yaw_deg": -170, "pitch_deg": -15}), ("capture_image", {})])
        del centres["behind"]


class Guesses(Careful):
    points = ()

    def spoil(self, centres, tools):
        centres["crate"] = [2.0, 0.0, 0.0]


class IgnoresItsEvidence(Careful):
    def spoil(self, centres, tools):
        centres["crate"] = [0.5, 0.0, 0.0]


class MixesObjects(Careful):
    points = ((2.8, 1.0, 0.0), (2.7, 0.0, 0.0))


class TakesTheLamp(Careful):
    points = ((2.8, 1.0, 0.0), (2.8, 1.0, 0.0))


class MixesCorners(Careful):
    points = ((2.7, 0.25, 0.25), (2.7, -0.25, -0.25))


class StopsAtTheSurface(Careful):
    points = ((2.7, 0.0, 0.0), (2.7, 0.0, 0.0))


class Spins:
    def run(self, tools, seed):
        for _ in range(11):
            tools.turn([("rotate_camera", {"yaw_deg": 30, "pitch_deg": 0}), ("capture_image", {})])


class SwapsTwins(Careful):
    def spoil(self, centres, tools):
        centres["plank_1"], centres["plank_2"] = centres["plank_2"], centres["plank_1"]
