"""Small scenes and helpers that several packages' tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh

from scout_gym.world.camera import Pose
from scout_gym.world.mesh import Material, Mesh
from scout_gym.world.scene import Instance, Scene

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "tests" / "data"
ROOM = str(DATA / "tools" / "room.glb")

_CUBE = trimesh.creation.box()


def placed(centre=(0, 0, 0), size=1.0):
    matrix = np.diag([*np.broadcast_to(size, 3), 1.0])
    matrix[:3, 3] = centre
    return matrix


def cube(id, centre, size=1.0, material=None, group=None, role="target"):
    mesh = Mesh(_CUBE.vertices, _CUBE.faces, [material or Material((1.0, 0.0, 0.0), unlit=True)])
    return Instance(id, mesh, placed(centre, size), role, group or id, group or id)


def scene_of(*instances, start=(0, 0, 0, 0, 0)):
    return Scene("test", instances, Pose(*start))


def python(code, *arguments, env=None, **options):
    """Run code in a new process, and return what it prints."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    env = {**os.environ, "PYTHONPATH": path} if env is None else env
    done = subprocess.run(
        command, capture_output=True, text=True, env=env, timeout=300, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def need_embree():
    pytest.importorskip("embreex", reason="embreex has no wheel for Linux on Arm")
