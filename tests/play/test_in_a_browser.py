import json

import numpy as np
import pytest

from tests.play.conftest import ask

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


def triangulated(page, url):
    """The crate, from the start and from 0.8 m to its right."""
    page.goto(url)
    settled(page)
    click(page, "#live", 256, 256)
    press(page, "d", "d")
    click(page, "#live", 256 - FOCAL_PX * 0.8 / 2.7, 256)
    press(page, "t")


def test_corrections_nudges_and_marks_outlast_a_change_of_object_and_a_restart(page, serving):
    with serving() as url:
        triangulated(page, url)
        press(page, *["]"] * 5)
        page.click("#entities button >> nth=1")
        click(page, "#live", 100, 100)
        page.click("#entities button >> nth=0")
        settled(page)
        assert float(page.input_value("#x")) == pytest.approx(2.8, abs=0.03)
        click(page, "#live", 256 - FOCAL_PX * 0.8 / 2.0, 256)
        page.wait_for_load_state("networkidle")
    with serving() as url:
        page.goto(url)
        settled(page)
        assert page.locator("#stale").is_visible() and "10 cm deeper" in page.inner_text("#depth")
        page.click("#finish")
        assert "is not submitted: crate" in page.locator("#confirm[open]").inner_text()
        press(page, "Escape")
        page.click("#z")
        press(page, "NumpadEnter")
        sent = ask(url, "/state")[1]["rows"][-1]["arguments"]["predictions"][0]["xyz_m"]
        assert sent == pytest.approx([2.1, 0, 0], abs=0.03)
        assert page.locator("#live .mark").count() == 1  # The second object's.
        page.click("#x")
        press(page, "w")
        assert "3 captures" in page.inner_text("#progress")
        page.wait_for_load_state("networkidle")


@pytest.mark.parametrize("size", [(1280, 600), (390, 800)])
def test_the_goal_and_marks_are_explained_and_an_error_is_beside_its_button(page, serving, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    with serving() as url:
        page.goto(url)
        settled(page)
        assert "IoU" in page.inner_text("#goal")
        explained = page.eval_on_selector_all(".legend svg *", "all => all.map(e => e.classList[0])")
        assert set(explained) == {"mark", "guide", "draft", "sent", "camera", "path", "reach"}
        for _ in range(2):
            page.click("#live svg")
            page.click("[data-key=ArrowLeft]")
        press(page, "t")
        message, button = (page.locator(id).bounding_box() for id in ("#message", "#triangulate"))
        assert 0 <= message["y"] - button["y"] - button["height"] < 20
        assert 0 <= message["y"] <= size[1] + 1 - message["height"]
        assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
        page.wait_for_load_state("networkidle")
