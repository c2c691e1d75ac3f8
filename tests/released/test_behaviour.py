"""Homes, frames, tool results and seeded rollouts are the release's.

Digests and all text must be equal. Numbers cannot be held to their last bit: the kernels round alike on every
CPU, but their inputs pass through the platform's sines and matrix products. So floats get a tolerance, and
one element in a thousand of a large array, such as a pixel on an edge, may differ freely.
"""

from pathlib import Path

import numpy as np
import pytest

from tests.released.behaviour import RECORDINGS

RELEASED = Path(__file__).parents[1] / "data" / "released" / "behaviour.npz"


def agrees(present, released):
    if present.shape != released.shape or present.dtype != released.dtype:
        return False
    if released.dtype.kind == "f":
        same = np.isclose(present, released, rtol=1e-4, atol=1e-5, equal_nan=True)
    else:
        same = present == released
    return np.count_nonzero(~same) <= released.size // 1000


def test_the_comparison_forgives_rounding_and_nothing_more():
    frame = np.full((64, 64, 3), 100, np.uint8)
    one_pixel, one_row = frame.copy(), frame.copy()
    one_pixel[0, 0], one_row[0] = 0, 101
    assert agrees(one_pixel, frame) and not agrees(one_row, frame)
    assert agrees(np.array(0.5 + 1e-7), np.array(0.5)) and not agrees(np.array(0.501), np.array(0.5))
    assert not agrees(np.array("ab"), np.array("ac"))


@pytest.mark.parametrize("name", RECORDINGS)
def test_results_are_the_released_ones(name):
    with np.load(RELEASED) as stored:
        released = {key.removeprefix(f"{name}:"): stored[key] for key in stored if key.startswith(f"{name}:")}
    present = RECORDINGS[name]()
    assert released
    assert [key for key in released if key not in present or not agrees(present[key], released[key])] == []
