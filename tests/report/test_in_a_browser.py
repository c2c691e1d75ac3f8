import base64
import io
import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from scout_gym import Episode
from tests.browser import open_on_a_dark_phone
from tests.report.agents import boxes
from tests.report.original import write_as_original
from tests.support import DATA

MARKUP = "</script><script>document.title='ran'</script><img src=x class=injected><!--"


def opened(page, scout, *folders):
    assert scout("report", *folders, "-o", "out/r.html").status == 0
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(Path("out/r.html").resolve().as_uri())
    page.wait_for_selector("#targets tbody tr")
    assert [url.rpartition("/")[2] for url in requests if not url.startswith("data:")] == ["r.html"]


def picture(url):
    return np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))), float)


def test_a_comparison_shows_its_scores_on_a_phone_and_a_target_links_to_its_best_frame(
    page, scout, run_agent
):
    run_agent("TakesTheLamp")
    assert (
        scout("run", "--agent", "random", "--scene", "boxes.glb", "--out", "random", "--no-report").status
        == 0
    )
    assert scout("report", "random", "TakesTheLamp", "-o", "r.html").status == 0
    open_on_a_dark_phone(page, "r.html")
    assert page.locator("#ranking .lead").first.get_attribute("data-heading") == "Mean IoU"
    page.click("#targets tbody tr")
    frame = page.inner_text("#verdict button")
    page.click("#later")
    page.click("#verdict button")
    assert page.inner_text("#frame p") == frame


def test_a_target_leads_to_the_pixels_that_went_wrong(page, scout, run_agent):
    run_agent("TakesTheLamp")
    run_agent("Careful")
    assert scout("run", "--agent", "random", "--scene", "boxes.glb", "--out", "random").status == 0
    opened(page, scout, "random", "TakesTheLamp", "Careful")
    assert page.locator("#ranking .lead").all_inner_texts()[:2] == ["1.000", "0.800"]
    assert page.locator("#differences .lead").first.inner_text() == "+0.200"
    for table in page.locator("table:not(#targets)").all():
        text = " ".join(table.inner_text().split())
        assert 0 < text.count("Careful") == text.count("Careful privileged")
        assert "random privileged" not in text
    rooms = [page.get_attribute(id, "src") for id in ("#true-room", "#submitted-room")]
    assert np.abs(picture(rooms[0]) - picture(rooms[1])).mean() < 0.05

    page.select_option("#run-choice", index=1)
    assert np.abs(picture(rooms[0]) - picture(page.get_attribute("#submitted-room", "src"))).mean() > 0.5
    worst = page.locator("#targets tbody tr").first
    assert "pixels on the wrong object" in worst.inner_text()
    worst.click()
    assert "1.02 m off. Its pixels were on: lamp." in page.inner_text("#verdict")
    assert page.inner_text("#turn-label") == "Turn 3 of 4"
    assert page.locator("#plan .ray").count() == page.locator("#strip button").count() == 2
    page.click("#strip button")
    mark = page.locator("#frame .mark circle").first
    assert float(mark.get_attribute("cx")) == pytest.approx(256 - 468.605 / 2.8, abs=0.1)
    frame = picture(page.get_attribute("#frame image", "href"))
    assert np.abs(frame - Episode(boxes()).start_image).mean() < 3

    page.keyboard.press("ArrowLeft")
    assert page.inner_text("#frame p") == "frame_0001.png"
    assert page.locator("#log .call b").all_inner_texts() == ["set_camera_position", "capture_image"]


def test_a_forgotten_target_is_outlined_in_the_frame_that_showed_it(page, scout, run_agent):
    run_agent("Forgets")
    opened(page, scout, "Forgets")
    page.click("#targets tbody tr")
    assert page.inner_text("#frame p") == "frame_0002.png"
    outline = page.eval_on_selector(
        "#frame .wire.true", "g => (b => [b.x, b.y, b.width, b.height])(g.getBBox())"
    )
    rows, columns = np.nonzero(picture(page.get_attribute("#frame image", "href"))[..., 0] > 128)
    assert outline == pytest.approx([columns.min(), rows.min(), np.ptp(columns), np.ptp(rows)], abs=2)


def test_ids_and_a_models_words_stay_text_and_cost_is_charted(page, scout, run_agent):
    run_agent("Careful", scene=boxes(MARKUP))
    trace, record, manifest = map(
        Path, ("Careful/boxes/agent_trace.jsonl", "Careful/boxes/task.json", "Careful/run.json")
    )
    reply = {"turn": 4, "reply": {"text": MARKUP, "thinking": "=1+1 \ud800"}}
    trace.write_text(trace.read_text() + json.dumps(reply) + "\n")
    record.write_text(
        json.dumps(json.loads(record.read_text()) | {"kind": MARKUP, "spending": {"cost_usd": 1.5}})
    )
    manifest.write_text(manifest.read_text().replace("tests.report.agents:Careful", MARKUP))
    opened(page, scout, "Careful")
    assert page.inner_text("#log .text") == MARKUP
    assert MARKUP in page.locator("#targets tbody th").all_text_contents()
    assert MARKUP in page.inner_text("#parts")
    assert page.title() == f"SpatialScout: {MARKUP} on 1 task"
    assert page.locator(".injected").count() == 0
    assert "1.50" in page.inner_text("#ranking")
    assert page.get_by_label("Mean IoU against USD a task").locator("circle").count() == 2


def test_the_originals_words_photos_and_pixels_are_shown(page, scout, run_agent):
    run_agent("TakesTheLamp")
    write_as_original(Path("TakesTheLamp/boxes"), Path("theirs/ithor_kitchen_13"))
    Path("theirs/ithor_kitchen_13/frame_0000.png").write_bytes(b"cut short")
    opened(page, scout, "theirs")
    assert "their-model" in page.inner_text("#ranking")
    assert "ithor kitchen" in page.inner_text("#parts")
    page.click("#targets tbody tr")
    assert (page.inner_text("#turn-label"), page.inner_text("#log .text")) == ("Turn 3 of 4", "Words 3.")
    assert (page.inner_text("#frame p"), page.locator("#plan .ray").count()) == ("frame_0001.png", 2)
    assert float(page.locator("#frame .mark circle").first.get_attribute("cx")) == 256


def test_the_originals_run_shows_all_but_what_needs_a_replay(page, scout):
    opened(page, scout, DATA / "scoring" / "run")
    expected = json.loads((DATA / "scoring" / "expected.json").read_text())
    assert page.inner_text("#ranking .lead") == f"{expected['macro']['all_mean_iou']:.3f}"
    for name in expected["tasks"]:
        page.select_option("#task-choice", name)
        sent = json.loads((DATA / "scoring/run" / name / "predictions.json").read_text())["predictions"]
        assert page.locator("#plan .sent").count() == len(sent)
    assert "scenes are unknown" in page.inner_text("#task-notes")
    assert page.locator("#true-room").is_hidden()
