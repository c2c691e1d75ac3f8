"""Measure scout_gym's speed beside its peers. A full run rewrites the figures in docs/speed.md."""

import argparse
import os
import sys
import time
from dataclasses import asdict
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from benchmarks import tables
from benchmarks.goals import disagreements
from benchmarks.peers import PEERS
from benchmarks.settings import Json, Settings
from benchmarks.store import RESULTS_FILE, conditions, read_sections, write_sections
from benchmarks.views import PAPER_TASK
from benchmarks.worker import ROOT, WorkerFailed
from scout_gym import ScoutError, load_scene
from scout_gym._files import write_atomic

SECTIONS = ("captures", "steps", "vector", "batched", "triangles", "startup")
PAGE, PLOT = ROOT / "docs" / "speed.md", ROOT / "docs" / "images" / "speed.png"
LAST_RUN = ROOT / "build" / "benchmarks" / "last.json"


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = options.add_argument
    add("--only", action="append", choices=SECTIONS, help="run this section; may be repeated")
    add("--quick", action="store_true", help="fewer homes, poses and rounds")
    add(
        "--peer",
        action="append",
        type=str.lower,
        choices=[name.lower() for name in PEERS],
        help="only this peer",
    )
    add("--suite", choices=("scout80", "val"), default="scout80", help="tune on val, and publish scout80")
    add(
        "--data",
        type=Path,
        default=os.environ.get("SCOUT_DATA") or None,
        help="the published data set's folder",
    )
    add("--publish", action="store_true", help="with --only: replace those sections in the docs")
    add("--redraw", action="store_true", help="measure nothing; write the docs from the stored results")
    return options


def measure(names: list[str], settings: Settings) -> tuple[Json, list[str]]:
    """The sections that ran, and the names of those that failed. One failure loses no other's results."""
    sections, failed = {}, []
    for name in names:
        print(f"Measuring {name}...", file=sys.stderr)
        started, at = time.perf_counter(), conditions()
        try:
            found = import_module(f"benchmarks.sections.{name}").run(settings)
        except WorkerFailed as cause:
            print(cause, file=sys.stderr)
            failed.append(name)
            continue
        stored = asdict(settings) | {"data": bool(settings.data)}
        sections[name] = {"conditions": at, "settings": stored, **found}
        write_sections(LAST_RUN, sections)
        print(f"  took {time.perf_counter() - started:.0f} s", file=sys.stderr)
    return sections, failed


def publish(sections: Json) -> None:
    from benchmarks.plot import draw

    write_sections(RESULTS_FILE, sections)
    write_atomic(PAGE, tables.with_block(PAGE.read_text("utf-8"), tables.markdown(sections)).encode())
    if "captures" in sections:
        draw(sections["captures"], PLOT)
    print(f"Wrote {RESULTS_FILE.relative_to(ROOT)} and {PAGE.relative_to(ROOT)}.", file=sys.stderr)


def main() -> int:
    options = parser()
    asked = options.parse_args()
    reduced = asked.quick or asked.peer or asked.suite != "scout80"
    if asked.publish and reduced:
        options.error("--publish takes full measurements only: leave out --quick, --peer and --suite.")
    if missing := [name for name in ("matplotlib", "psutil") if not find_spec(name)]:
        options.error(f"{missing[0]} is not installed. Use `make bench`, or pip install -e '.[benchmarks]'.")
    if asked.redraw:
        if not RESULTS_FILE.exists():
            options.error(f"{RESULTS_FILE} does not exist. A full run writes it.")
        publish(read_sections(RESULTS_FILE))
        return 0
    data = asked.data and str(asked.data.absolute())
    if data:
        try:
            load_scene(PAPER_TASK, data=data)
        except ScoutError as cause:
            options.error(str(cause))

    settings = Settings(asked.suite, data, asked.peer and tuple(asked.peer))
    names = [name for name in SECTIONS if name in (asked.only or SECTIONS)]
    sections, failed = measure(names, settings.quick() if asked.quick else settings)
    if sections:
        print(tables.markdown(sections))
    problems = [*(f"The section {name} failed." for name in failed), *disagreements(sections)]
    if problems:
        print(*problems, "The docs are unchanged.", sep="\n", file=sys.stderr)
        return 1
    if asked.publish or not (reduced or asked.only):
        publish((read_sections(RESULTS_FILE) if asked.only else {}) | sections)
    return 0


if __name__ == "__main__":
    sys.exit(main())
