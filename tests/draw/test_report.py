"""The report, in a real browser."""

from pathlib import Path

from scout_gym.tracks.draw.images import png
from tests.browser import open_on_a_dark_phone
from tests.draw.support import dotted, picture, row, write_benchmark
from tests.support import DATA

MARKUP = "</script><script>document.title='ran'</script><img src=x class=injected><!--"


def test_it_shows_source_drawing_and_reading_of_each_run_and_keeps_text_as_text(scout, page):
    options = write_benchmark([row(0, question=MARKUP), row(1), row(2)])
    Path("made").mkdir()
    Path("made/q0.png").write_bytes(png(dotted(picture(0))))
    Path("made/q1.png").write_bytes(png(picture(1)))
    assert scout("draw", "run", *options, "--images", "made", "--out", "a").status == 0
    assert scout("draw", "run", *options, "--out", "b", "--no-report").status == 0
    assert Path("a/report.html").exists() and scout("report", "a", "b", "-o", "r.html").status == 0
    page.goto(Path("r.html").resolve().as_uri())

    assert page.locator("#ranking .lead").all_inner_texts() == ["0.333", "1.000"]
    assert page.locator("#ranking .privileged").count() == 1
    first = page.locator("article").first
    assert MARKUP in first.inner_text() and not page.locator(".injected").count()
    assert first.locator("image").count() == 1 and first.locator("img").count() == 2
    dot, box = (first.locator(shape).first.bounding_box() for shape in ("circle.read", "path.truth"))
    assert box["x"] < dot["x"] + dot["width"] / 2 < box["x"] + box["width"]

    page.select_option("#outcome", "noncompliance")
    (shown,) = page.locator("article:visible").all_inner_texts()
    assert "q1" in shown and "no mark of the colour" in shown


def test_it_shows_the_candidates_and_counts_each_outcome_on_a_phone(scout, page):
    assert scout("draw", "run", "--benchmark", DATA / "draw" / "export_v1", "--out", "out").status == 0
    open_on_a_dark_phone(page, "out/report.html")
    assert page.locator(".option").all_inner_texts() == [f"Choice {letter}" for letter in "ABCD"]
    tops = "pairs => pairs.map(pair => new Set([...pair.children].map(e => e.offsetTop)).size)"
    assert page.eval_on_selector_all(".answer", tops) == [1] * 3  # A drawing stays beside its reading.
    assert sum(map(int, page.locator("#outcome-counts td").all_inner_texts())) == 3
