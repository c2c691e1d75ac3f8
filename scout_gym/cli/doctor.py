"""`scout doctor`."""

import platform
import re
import time
from importlib import metadata
from typing import Any

import typer

from scout_gym._version import __version__
from scout_gym.cli.options import AsJson
from scout_gym.cli.output import INCOMPLETE, print_json, print_table
from scout_gym.errors import ScoutError

_EXTRAS_FOR_DEVELOPERS = ("dev", "library", "benchmarks")


def doctor(as_json: AsJson = False) -> None:
    """Say what is installed, and check that a home renders."""
    checks = [
        _check(
            "scout-gym", True, f"{__version__}, Python {platform.python_version()}, {platform.platform()}"
        ),
        *_packages(),
        _renderer(),
        _cuda(),
        _habitat(),
        _published_data(),
    ]
    if as_json:
        print_json(checks)
    else:
        rows = [
            (c["name"], "ok" if c["ok"] else "FAILED" if c["required"] else "-", c["detail"]) for c in checks
        ]
        print_table(["part", "state", "detail"], rows, text_columns=3)
    if any(check["required"] and not check["ok"] for check in checks):
        raise typer.Exit(INCOMPLETE)


def _check(name: str, ok: bool, detail: str, required: bool = True) -> dict[str, Any]:
    return {"name": name, "ok": ok, "required": required, "detail": detail}


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _packages() -> list[dict[str, Any]]:
    """From the package's own metadata, so that a new extra needs no line here."""
    groups: dict[str, list[str]] = {}
    for requirement in (_version("scout-gym") and metadata.requires("scout-gym")) or []:
        extra = re.search(r"extra == .([\w-]+)", requirement)
        groups.setdefault(extra[1] if extra else "", []).append(re.split(r"[^\w.-]", requirement)[0])
    checks = []
    for package in groups.pop("", []):
        checks.append(_check(package, bool(_version(package)), _version(package) or "not installed"))
    for name, packages in groups.items():
        if name not in _EXTRAS_FOR_DEVELOPERS:
            missing = [package for package in packages if not _version(package)]
            present = ", ".join(f"{package} {_version(package)}" for package in packages)
            detail = f'lacks {", ".join(missing)}: pip install ".[{name}]"' if missing else present
            checks.append(_check(f"[{name}]", not missing, detail, required=False))
    return checks


def _renderer() -> dict[str, Any]:
    try:
        from scout_gym.scenes.references import load_scene
        from scout_gym.task.episode import Episode

        episode = Episode(load_scene("val/0"), resolution=128)
        if episode.start_image.std() < 1:
            return _check("renderer", False, "a home's first frame is blank")
        started, views = time.perf_counter(), 120
        for _ in range(views):
            episode.call("rotate_camera", {"yaw_deg": 360 / views, "pitch_deg": 0})
            episode.call("capture_image")
    except Exception as cause:  # Whatever is broken, naming it is this command's job.
        return _check("renderer", False, f"{type(cause).__name__}: {cause}")
    rate = views / (time.perf_counter() - started)
    return _check("renderer", True, f"{rate:,.0f} anti-aliased captures a second at 128 px")


def _cuda() -> dict[str, Any]:
    caveat = "This path has been compiled and tested on a CPU only; `make gpu` checks it on a GPU"
    try:
        from scout_gym._jit.cuda import gpu_obstacle

        obstacle = gpu_obstacle()
    except Exception as cause:  # Whatever is broken, naming it is this command's job.
        obstacle = f"{type(cause).__name__}: {cause}"
    return _check("cuda", not obstacle, f"{obstacle or 'a GPU was found'}. {caveat}", required=False)


def _habitat() -> dict[str, Any]:
    try:
        from scout_gym.render.habitat.renderer import engine_version

        return _check("habitat", True, engine_version(), required=False)
    except (ScoutError, ImportError) as cause:
        first_sentence = str(cause).partition(". ")[0].rstrip(".")
        return _check("habitat", False, f"{first_sentence}. See docs/habitat.md", required=False)


def _published_data() -> dict[str, Any]:
    try:
        from scout_gym.scenes.paper.index import default_data
        from scout_gym.scenes.references import list_scenes

        if not default_data():
            return _check("paper80", False, "run `scout data download`, or set SCOUT_DATA", required=False)
        return _check("paper80", True, f"{len(list_scenes('paper80'))} tasks", required=False)
    except (ScoutError, ImportError) as cause:
        return _check("paper80", False, str(cause), required=False)
