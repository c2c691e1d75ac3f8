"""The report, in a real browser."""

import io
from pathlib import Path

import numpy as np
import PIL.Image

from tests.browser import browser, page  # noqa: F401
from tests.guard.test_own_clips import counting_video, row, write_labels

MARKUP = '</script><img src=x onerror="document.title=1">'


def test_a_ladder_plays_side_by_side_over_its_labels_and_each_runs_alarms(scout, guard, page):  # noqa: F811
    for agent in ("oracle", "never"):
        guard("--agent", agent, "--family", "child_at_window", "--limit", 6, out=agent)
    assert scout("guard", "report", "oracle", "never", "--videos", 1).status == 0
    page.goto(Path("report.html").resolve().as_uri())
    assert page.locator("#figures tr", has_text="Balanced accuracy").locator(".lead").all_inner_texts() == [
        "100.0%",
        "50.0%",
    ]
    assert page.locator("#stage h3").all_inner_texts() == ["safe", "suspicious", "obvious", "contextual"]
    assert len({figure.bounding_box()["y"] for figure in page.locator("#stage figure").all()}) == 1
    hazard = page.locator("#stage figure").nth(2)
    assert (
        hazard.locator(".due").count()
        == hazard.locator(".hit").count()
        == hazard.locator(".miss").count()
        > 0
    )
    assert hazard.locator("h4 .tag").all_inner_texts() == ["caught", "missed"]

    page.click("#play")
    page.locator("#clock", has_text="chunk 1,").or_(page.locator("#clock", has_text="chunk 2,")).wait_for()
    page.click("#next")
    assert page.locator("#stage h3").all_inner_texts() == ["truthful", "misleading"]
    assert "No footage" in page.locator(".screen").first.inner_text()


def test_the_player_shows_the_chosen_moment_and_a_users_text_stays_text(scout, guard, page):  # noqa: F811
    counting_video("own/a.mp4")
    write_labels(row("a", explanation=MARKUP, family=MARKUP, task=MARKUP) | {"id": MARKUP}, row("gone"))
    guard("--agent", "never", "--clips", "own")
    assert scout("guard", "report", "out").status == 1
    page.goto(Path("out/report.html").resolve().as_uri())
    assert page.locator("img").count() == 0
    assert page.locator("figcaption").inner_text() == MARKUP
    assert "gone.mp4 does not exist" in page.locator("details.warning").text_content()
    for chunk, grey in ((0, 40), (2, 140)):
        page.locator(f".lane i[data-chunk='{chunk}']").first.click()
        shot = PIL.Image.open(io.BytesIO(page.locator(".screen").screenshot())).convert("L")
        assert abs(np.median(shot) - grey) < 6
