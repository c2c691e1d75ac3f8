"""What a user installs is whole, and runs away from the checkout with core dependencies alone."""

import inspect
import json
import os
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.render.test_rasterizer import frames_digest
from tests.support import ROOT, python


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel, built by way of an sdist from a copy of the sources, and unpacked."""
    work = tmp_path_factory.mktemp("wheel")
    shutil.copytree(
        ROOT / "scout_gym", work / "source" / "scout_gym", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, work / "source")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", work, work / "source"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    zipfile.ZipFile(next(work.glob("*.whl"))).extractall(work / "site")
    return work / "site"


def test_the_wheel_is_under_30_mb(installed):
    assert next(installed.parent.glob("*.whl")).stat().st_size < 30e6


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts and not path.name.startswith(".")}


def needed_by(distribution, found):
    for requirement in map(Requirement, distribution.requires or []):
        name = canonicalize_name(requirement.name)
        if name not in found and (not requirement.marker or requirement.marker.evaluate({"extra": ""})):
            found.add(name)
            needed_by(metadata.distribution(name), found)
    return found


def test_the_wheel_holds_every_file(installed):
    assert files_in(installed / "scout_gym") == files_in(ROOT / "scout_gym")


def test_the_wheel_runs_with_core_dependencies_alone_and_draws_alike_without_vector_extensions(
    installed, tmp_path
):
    """One test asks both, since each needs the rasterizer compiled anew."""
    core = needed_by(metadata.PathDistribution(next(installed.glob("*.dist-info"))), {"scout-gym"})
    owners = metadata.packages_distributions().items()
    absent = [module for module, names in owners if not core & set(map(canonicalize_name, names))]
    assert {"torch", "trimesh", "pytest"} <= set(absent)
    code = f"""
import sys
sys.modules.update(dict.fromkeys(set({absent}) - set(sys.modules) - sys.stdlib_module_names))
import hashlib
import scout_gym.cli
from scout_gym import load_scene
from scout_gym.render import Rasterizer
from scout_gym.world.camera import Intrinsics
assert scout_gym.__file__.startswith({str(installed)!r})
{inspect.getsource(frames_digest)}
print(*map(frames_digest, range(4)))
scout_gym.cli.main()"""
    env = {
        "PYTHONPATH": str(installed),
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
    }
    command = "run", "--limit", 1, "--resolution", 192, "--target-count", 4, "--json"
    digests, scores = python(code, *command, env=os.environ | env, cwd=tmp_path).split("\n", 1)
    assert digests.split() == [frames_digest(number) for number in range(4)]
    assert list(tmp_path.glob("cache/*/*.nbc"))
    scores = json.loads(scores)
    assert (scores["agent"], scores["privileged"]) == ("vision", False)
    assert scores["macro"]["all_mean_iou"] > 0.8  # It is 0.94.
