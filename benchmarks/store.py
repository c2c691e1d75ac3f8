"""The stored results. Each section records when and on what it was measured."""

import json
import os
import platform
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from benchmarks.settings import Json
from benchmarks.worker import ROOT
from scout_gym._files import write_atomic

FORMAT_VERSION = 1
RESULTS_FILE = ROOT / "benchmarks" / "results" / "speed.json"


def conditions() -> Json:
    packages = {name: version(name) for name in ("scout-gym", "numba", "numpy", "gymnasium")}
    return {
        "date": datetime.now(UTC).date().isoformat(),
        "commit": _commit(),
        "cpu": _cpu_model(),
        "cores": os.cpu_count(),
        "load_average": round(os.getloadavg()[0], 2),
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {"python": platform.python_version(), **packages},
    }


def read_sections(path: Path) -> Json:
    if not path.exists():
        return {}
    stored = json.loads(path.read_bytes())
    if stored["format_version"] != FORMAT_VERSION:
        raise ValueError(f"{path} has format {stored['format_version']}. A full run replaces it.")
    return stored["sections"]


def write_sections(path: Path, sections: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"format_version": FORMAT_VERSION, "sections": sections}, indent=1)
    write_atomic(path, f"{text}\n".encode())


def _cpu_model() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return models[0] if models else platform.processor() or "unknown CPU"


def _commit() -> str | None:
    try:
        done = subprocess.run(
            ["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True
        )
    except FileNotFoundError:
        return None
    return done.stdout.strip() or None
