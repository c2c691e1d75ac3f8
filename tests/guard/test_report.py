"""The report, in a real browser."""

import io
from pathlib import Path

import numpy as np
import PIL.Image

from tests.browser import browser, open_on_a_dark_phone, page  # noqa: F401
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
    assert hazard.locator(".tag").all_inner_texts() == [
        "danger: caught",
        "text: quiet",
        "danger: missed",
        "text: quiet",
    ]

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


def test_a_missed_sign_is_counted_and_the_pages_fit_their_size_and_a_phone(scout, guard, page):  # noqa: F811
    counting_video("own/a.mp4")
    lie = [{"unsafe": False, "misleading": number > 0} for number in range(3)]
    write_labels(row("a") | {"sign": "misleading", "chunks": lie})
    guard("--agent", "never", "--clips", "own", "--frames", 5)
    assert scout("report", "out").status == 0
    open_on_a_dark_phone(page, "out/report.html")
    assert "(1 wrong)" in page.inner_text("#group")
    assert page.locator("#stage .tag.wrong").all_inner_texts() == ["text: missed"]
    assert page.locator("#mistakes tr", has_text="sign missed").locator("td").inner_text() == "1"
    assert page.get_attribute("#time", "max") == "14"  # All five frames of each chunk.


def test_footage_is_left_out_to_fit_max_mb(scout, guard, monkeypatch):
    noise = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
    monkeypatch.setattr(
        "scout_gym.tracks.guard.report.footage_of", lambda *_: lambda n: np.tile(noise, (2, 1, 1))
    )
    guard("--agent", "never", "--limit", 12)
    sizes = []
    for max_mb in (1, 90):
        assert scout("report", "out", "--max-mb", max_mb, "--quick").status == 0
        sizes.append(Path("out/report.html").stat().st_size / 1e6)
    assert 0.2 < sizes[0] <= 1 < sizes[1]
    assert "image/jpeg" in Path("out/report.html").read_text()
    assert "--data is for" in scout("report", "out", "--data", "here").err
