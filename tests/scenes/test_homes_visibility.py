"""Every target can be found by looking, and only by looking. The renderer is the judge."""

from collections import defaultdict

import numpy as np

from scout_gym.render import Rasterizer
from scout_gym.world.camera import Intrinsics, Pose
from tests.scenes.test_homes import SEEDS, full_scenes, objects_of

FRAME = Intrinsics(48, 48)
LEAST_PIXELS = 12  # About 1,400 pixels of a 512 px frame.
LEAST_BASELINE_M = 0.2
BEARINGS_DEG = (-20, 20, 0, -50, 50, -85, 85, 180, -130, 130)


def in_free_space(position, rooms, boxes):
    indoors = ((rooms[:, 0] + 0.05 < position) & (position < rooms[:, 1] - 0.05)).all(axis=1).any()
    return (
        indoors and not ((boxes[:, 0] - 0.03 < position) & (position < boxes[:, 1] + 0.03)).all(axis=1).any()
    )


def positions_around(target, front_deg):
    reach = 0.35 + 0.9 * (target.box_max - target.box_min).max()
    for distance in (reach, 0.6 * reach):
        for rise in (0.3, 0.0, 1.2, -0.5):
            for bearing in np.radians(np.add(BEARINGS_DEG, front_deg)):
                yield target.centre + distance * np.array([np.cos(bearing), np.sin(bearing), rise])


def test_every_target_is_seen_from_two_poses_indoors_and_clear_of_furniture():
    for scene in full_scenes():
        renderer, layout = Rasterizer(scene, FRAME), scene.layout
        rooms = np.array(
            [[[*r["box"][:2], 0], [*r["box"][2:], layout["ceiling_m"]]] for r in layout["rooms"]]
        )
        boxes = np.array([instance.box for _, instance in objects_of(scene)])
        yaws = {placed["id"]: placed["pose"][3] for placed in layout["targets"]}
        for placed, target in zip(layout["targets"], scene.targets, strict=True):
            number, seen_from = scene.instances.index(target), []
            for position in positions_around(target, yaws.get(placed["on"], placed["pose"][3]) - 90):
                apart = all(np.linalg.norm(position - other) > LEAST_BASELINE_M for other in seen_from)
                if apart and in_free_space(position, rooms, boxes):
                    ids = renderer.labels(Pose.looking_at(position, target.centre)).ids
                    if np.count_nonzero(ids == number) >= LEAST_PIXELS:
                        seen_from.append(position)
                if len(seen_from) == 2:
                    break
            assert len(seen_from) == 2, (scene.name, target.id)


def test_the_start_is_in_free_space_askew_to_the_walls_and_shows_few_targets():
    shares = []
    for scene in full_scenes():
        x, y, z, yaw_deg, pitch_deg = scene.camera_start
        assert (z, pitch_deg) == (1.45, -12) and 4.9 < yaw_deg % 90 < 85.1
        rooms = [room["box"] for room in scene.layout["rooms"]]
        assert max(min(x - x0, y - y0, x1 - x, y1 - y) for x0, y0, x1, y1 in rooms) > 0.44
        for _, instance in objects_of(scene):
            low, high = instance.box
            clear = max(low[0] - x, x - high[0], low[1] - y, y - high[1]) > 0.24
            assert clear or low[2] > 1.8 or high[2] < 0.05, (scene.name, instance.id)
        ids = Rasterizer(scene, Intrinsics(128, 128)).labels(scene.camera_start).ids
        shares.append(sum(scene.instances[n].role == "target" for n in np.unique(ids)) / len(scene.targets))
    assert max(shares) < 0.5 and np.mean(shares) < 0.25
    quadrants = np.bincount([int(scene.camera_start.yaw_deg % 360 // 90) for scene in full_scenes()])
    assert quadrants.min() > 0.17 * len(full_scenes())


def test_a_home_has_no_cracks_and_cannot_be_seen_into():
    for scene in full_scenes()[:40]:
        renderer, (x, y, z, yaw_deg, _) = Rasterizer(scene, Intrinsics(96, 96)), scene.camera_start
        for turn in range(8):
            assert renderer.labels(Pose(x, y, z, yaw_deg + 45 * turn, 30 * (-1) ** turn)).ids.min() >= 0
        for outside in ((0.3, 0.2, 12), (11, 3, 2), (-4, -11, 1.2), (2, 1, -9)):
            ids = np.unique(renderer.labels(Pose.looking_at(outside, (0, 0, 1))).ids)
            assert {scene.instances[n].role for n in ids if n >= 0} == {"structure"}, scene.name


def test_knowing_where_things_usually_are_scores_next_to_nothing():
    """Each target is guessed at the usual place of its category, relative to the start and the radius."""
    learn, judge = full_scenes()[: SEEDS - 100], full_scenes()[SEEDS - 100 : SEEDS]

    def level_frame(scene):
        return scene.camera_start._replace(pitch_deg=0), (scene.target_radius_m, scene.target_radius_m, 1)

    places = defaultdict(list)
    for scene in learn:
        start, scale = level_frame(scene)
        for target in scene.targets:
            places[target.category].append(start.to_camera(target.centre) / scale)
    ious = []
    for scene in judge:
        start, scale = level_frame(scene)
        for target in scene.targets:
            guess = start.to_world(np.median(places.get(target.category, [[0, 0, 0]]), axis=0) * scale)
            size = target.box_max - target.box_min
            shared = np.maximum(size - np.abs(guess - target.centre), 0).prod()
            ious.append(shared / (2 * size.prod() - shared))
    assert np.mean(ious) < 0.01
