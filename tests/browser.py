"""Fixtures for a real headless browser."""

import re
import shutil
from pathlib import Path

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which other tests must not meet.
def browser():
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None:
        pytest.skip(f"needs one of {', '.join(_NAMES)} on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@pytest.fixture
def page(browser):
    """Fails the test if a script raises, or if anything is blocked or fails to load."""
    page, faults = browser.new_page(viewport={"width": 1440, "height": 900}), []
    page.set_default_timeout(120_000)  # For a loaded machine.
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield page
    page.close()
    assert not faults


def open_on_a_dark_phone(page, file):
    """Fails unless the page is dark, and neither it nor any of its tables must be scrolled sideways."""
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.goto(Path(file).resolve().as_uri())
    too_wide = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML.slice(0, 60))"
    assert page.eval_on_selector_all("html, .wide, .stack span", too_wide) == []
    colour = page.eval_on_selector("section", "e => getComputedStyle(e).backgroundColor")
    assert max(map(int, re.findall(r"\d+", colour))) < 80
