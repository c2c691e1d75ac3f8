import numpy as np
import pytest

from scout_gym.mapping import Submitter, triangulation_calls
from tests.mapping.rooms import Shoot, twins

MIDDLE = (2, 0, 0.8)


def test_the_triangulation_tool_gives_back_the_fitted_centres():
    shoot = Shoot(*twins())
    shoot.circle(MIDDLE)
    estimates = shoot.mapper.estimates()
    points = [
        shoot.episode.call(c.name, c.arguments).data["xyz_m"]
        for c in triangulation_calls(shoot.mapper, estimates)
    ]
    assert np.array(points) == pytest.approx(estimates.centres_m, abs=1e-6)


def test_only_news_is_submitted():
    shoot = Shoot(*twins())
    submitter = Submitter(shoot.mapper)
    assert submitter.call(shoot.mapper.estimates()) is None
    shoot.circle(MIDDLE)
    estimates = shoot.mapper.estimates()
    call = submitter.call(estimates)
    assert shoot.episode.call(call.name, call.arguments).data["accepted"] == 4
    assert shoot.episode.score()["all_mean_iou"] > 0.85
    assert submitter.call(estimates) is None

    estimates.centres_m[2] = (50, 0, 0)
    call = submitter.call(estimates)
    assert [entry["id"] for entry in call.arguments["predictions"]] == ["mug_2"]
    assert shoot.episode.call(call.name, call.arguments).data["accepted"] == 1
