"""The explorers' stored results, and the tables that they give in `docs/explorer.md`."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from benchmarks.settings import Json
from benchmarks.store import RESULTS_FILE, read_sections, write_sections
from benchmarks.tables import table
from benchmarks.timing import rate
from benchmarks.worker import ROOT
from scout_gym._files import write_atomic
from scout_gym.runs.intervals import bootstrap_interval
from scout_gym.world.arrays import Array

RESULTS, PAGE = RESULTS_FILE.with_name("explorer.json"), ROOT / "docs" / "explorer.md"
RANDOM, SCRIPTED, TRAINED, BLANKED = "random-walk", "scripted-explorer", "explorer", "explorer, RGB blanked"
UNTRAINED = "the untrained network"
TUNED, INSTALLED = "Miniworld FourRooms, tuned", "Miniworld FourRooms, as installed"

_BLOCK = re.compile(r"(<!-- generated: ([\w ]+): start -->).*?(<!-- generated: end -->)", re.DOTALL)


def scores_of(section: Json) -> dict[str, Array]:
    return {name: np.array(text.split(), float) for name, text in section["scores"].items()}


def ratio_interval(ours: Array, theirs: Array) -> tuple[float, float]:
    """Of the ratio of two means, resampling homes in pairs."""
    draws = np.random.default_rng(0).integers(len(ours), size=(10_000, len(ours)))
    low, high = np.percentile(ours[draws].mean(axis=1) / theirs[draws].mean(axis=1), (2.5, 97.5))
    return low, high


def ratio_text(ours: Array, theirs: Array) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(ours.mean() / theirs.mean(), *ratio_interval(ours, theirs))


def mean_text(values: Array, style: str = ".3f") -> str:
    low, high = bootstrap_interval(values.tolist()) or (values[0], values[0])
    return f"{values.mean():{style}} ({low:{style}} to {high:{style}})"


def score_table(section: Json) -> str:
    scores = scores_of(section)
    rows = [
        (
            name,
            mean_text(own),
            "" if name == RANDOM else ratio_text(own, scores[RANDOM]),
            "" if name in (RANDOM, SCRIPTED) else mean_text(own - scores[SCRIPTED], "+.3f"),
        )
        for name, own in scores.items()
    ]
    return table((f"{len(section['homes'])} homes", "Score", "Over random", "Minus scripted"), rows)


def short_training_table(section: Json) -> str:
    scores = scores_of(section)
    rows = [
        (name, f"{cpu_s:.0f}", f"{scores[name].mean():.3f}", ratio_text(scores[name], scores[RANDOM]))
        for name, cpu_s in section["cpu_s"].items()
    ]
    return table(("Training", "CPU-seconds", f"Score on {len(section['homes'])} homes", "Over random"), rows)


def speed_table(section: Json) -> str:
    rates, at = {name: rate(samples) for name, samples in section["samples"].items()}, section["conditions"]
    rows = [
        (name, f"{own:,.0f}", f"{own / rates[TUNED]:.2f}", f"{own / rates[INSTALLED]:.2f}")
        for name, own in rates.items()
    ]
    header = "Env, at 64 px", "Steps per CPU-second", "Over tuned", "Over as installed"
    machine = f"{at['cpu']}, {at['cores']} cores, at a load average of {at['load_average']:.1f}"
    return f"{table(header, rows)}\n\nMeasured on {machine}, with {section['peer']}."


Tables = Mapping[str, Callable[[Json], str]]
_TABLES: Tables = {
    "val": score_table,
    "scout80": score_table,
    "short training": short_training_table,
    "speed": speed_table,
}


def with_tables(page: str, sections: Json, tables: Tables = _TABLES) -> str:
    """`page`, with each stored section's table between its markers."""

    def block(found: re.Match[str]) -> str:
        start, name, end = found.groups()
        return f"{start}\n\n{tables[name](sections[name])}\n\n{end}" if name in sections else found[0]

    return _BLOCK.sub(block, page)


def publish(
    name: str, section: Json, results: Path = RESULTS, page: Path = PAGE, tables: Tables = _TABLES
) -> None:
    sections = read_sections(results) | {name: section}
    write_sections(results, sections)
    write_atomic(page, with_tables(page.read_text("utf-8"), sections, tables).encode())
