import numpy as np

from scout_gym.mapping.detection import DIRECTIONS
from tests.mapping.rooms import Shoot, twins
from tests.support import cube

EYE, MIDDLE = (0, 0.1, 1.2), (2, 0, 0.8)


def test_boxes_and_outlines_bound_exactly_the_visible_pixels():
    shoot = Shoot(cube("near", (1.5, 0.2, 0.8), 0.3), cube("far", (2.5, 0, 0.8), 0.9), resolution=(90, 70))
    capture, detections = shoot.capture(EYE, MIDDLE)
    ids = shoot.episode.renderer.labels(shoot.episode.frames[capture["frame"]]).ids
    assert len(detections) == 2
    for detection in detections:
        rows, columns = np.nonzero(ids == ["near", "far"].index(detection.category))
        assert detection.box == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
        reaches = (np.stack([columns, rows], axis=1) + 0.5) @ DIRECTIONS.T
        assert np.allclose((detection.outline * DIRECTIONS).sum(axis=1), reaches.max(axis=0) + 0.5)


def test_the_order_of_instances_does_not_show():
    seen = [Shoot(*order).capture(EYE, MIDDLE)[1] for order in (twins(), twins()[::-1])]
    assert len(seen[0]) == 4
    assert [d.box for d in seen[0]] == [d.box for d in seen[1]]


def test_a_distractor_of_a_listed_category_is_reported_like_a_target():
    others = [
        cube("spare", (2, 0.5, 0.8), 0.2, group="mug", role="distractor"),
        cube("vase", (2, 0, 0.8), 0.2, role="distractor"),
        cube("wall", (3, 0, 0.8), 0.9, group="mug", role="structure"),
    ]
    _, detections = Shoot(*twins(1), *others).capture(EYE, MIDDLE)
    assert [detection.category for detection in detections] == ["mug", "mug"]
