import json

import numpy as np
import pytest

FOCAL_PX = 468.605
MARKUP = "<img src=x class=injected>"


def settled(page):
    page.wait_for_selector("body[aria-busy=false]")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    settled(page)


def point_at(page, pane, u, v):
    box = page.locator(f"{pane} svg").bounding_box()
    page.mouse.move(box["x"] + u / 512 * box["width"], box["y"] + v / 512 * box["height"])


def click(page, pane, u, v):
    point_at(page, pane, u, v)
    page.mouse.down()
    page.mouse.up()
    settled(page)


def test_a_person_moves_points_triangulates_and_submits(page, scout, serving):
    with serving(MARKUP) as url:
        page.goto(url)
        settled(page)
        assert (page.inner_text("#chosen"), page.locator(".injected").count()) == (MARKUP, 0)
        click(page, "#live", 256, 256)  # The middle of the crate's near face.
        point_at(page, "#live", 250, 250)
        assert page.locator("#loupe").is_visible()
        press(page, "d", "d")
        u = 256 - FOCAL_PX * 0.8 / 2.7
        guide = np.array([p.split(",") for p in page.get_attribute("#live .guide", "points").split()], float)
        assert guide[:, 1] == pytest.approx(256, abs=1)
        assert guide[0, 0] < u < guide[1, 0]
        click(page, "#live", u, 256)
        press(page, "t")
        assert float(page.input_value("#x")) == pytest.approx(2.7, abs=0.03)
        press(page, *["]"] * 15, "Enter")
        assert page.inner_text("#chosen") == "lamp"

        for axis, value in zip("xyz", "900", strict=True):
            page.fill(f"#{axis}", value)
        press(page, "Enter")
        assert "rejected" in page.inner_text("#message")

        point_at(page, "#live", 256, 256)
        page.mouse.down()
        point_at(page, "#live", 356, 256)
        page.mouse.up()
        settled(page)
        assert float(page.get_attribute("#live .sent", "cx")) > u + 90  # The view followed the drag.

        page.reload()
        settled(page)
        assert page.inner_text("#progress") == "Home 1 of 1 · 1 of 5 submitted · 3 captures"
        page.wait_for_load_state("networkidle")
        page.click("#finish")
        page.click("#really")
        page.wait_for_selector("#saved[open]")
    scores = json.loads(scout("score", "out", "--json").out)
    assert (scores["agent"], scores["analysis"]["backed_share"]) == ("human", 1)
    assert scores["macro"]["submitted_mean_iou"] > 0.85
