"""How soon a bad scene file is refused, and how the time to load one grows with its size.

    python -m benchmarks.loading

It needs the `meshes` extra. Each figure is the least CPU time of several loads, the system's included.
"""

import argparse
import gc
import os
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import trimesh

from scout_gym import SceneError, load_scene
from scout_gym.scenes.gltf.document import MAX_NODES
from scout_gym.world.arrays import Array
from scout_gym.world.glb import GlbFile

Maker = Callable[[int], bytes]


def surface(triangles: int) -> tuple[Array, Array]:
    """The positions and triangles of a wavy square, 2 m wide and Y up."""
    side = round((triangles / 2) ** 0.5) + 1
    x, z = np.mgrid[:side, :side].reshape(2, -1) / side
    firsts = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = firsts + np.array([0, 1, side, 1, side + 1, side])
    return np.c_[2 * x, 0.4 + 0.1 * np.sin(9 * x + 7 * z), 2 * z], faces.reshape(-1, 3)


def glb(triangles: int, nodes: int = 1) -> bytes:
    """Copies of one surface, side by side in the space of one."""
    file, (positions, faces), side = GlbFile(), surface(triangles), int(np.ceil(nodes**0.5))
    primitive = {"attributes": {"POSITION": file.positions(positions / side)}, "indices": file.indices(faces)}
    mesh = file.add("meshes", {"primitives": [primitive]})
    for number in range(nodes):
        x, z = (round(2 * place / side, 4) for place in divmod(number, side))
        file.add("nodes", {"name": f"bed_{number}", "mesh": mesh, "translation": [x, 0, z]})
    file.add("scenes", {"nodes": list(range(nodes))})
    return file.to_bytes()


def exported(kind: str, triangles: int) -> bytes:
    content = trimesh.Trimesh(*surface(triangles), process=False).export(file_type=kind)
    return content.encode() if isinstance(content, str) else bytes(content)


def cut_short(content: bytes) -> bytes:
    """In an OBJ file, the cut falls inside a face."""
    return content[: content.index(b"f ", len(content) * 9 // 10) + 4]


REFUSALS: dict[str, tuple[str, Callable[[], bytes]]] = {
    "200,001 nodes": ("glb", lambda: glb(2, MAX_NODES + 1)),
    "24 million triangles in 100,000 nodes": ("glb", lambda: glb(242, 100_000)),
    "24 million triangles in 200,000 nodes": ("glb", lambda: glb(128, MAX_NODES)),
    "GLB of 2 million triangles, cut short": ("glb", lambda: glb(2_000_000)[:-99]),
    "PLY of 2 million triangles, cut short": ("ply", lambda: exported("ply", 2_000_000)[:-99]),
    "OBJ of 200,000 triangles, cut short": ("obj", lambda: cut_short(exported("obj", 200_000))),
}
GROWTHS: dict[str, tuple[str, Maker, int]] = {
    "GLB objects": ("glb", lambda count: glb(8, count), 500),
    "GLB triangles": ("glb", glb, 200_000),
    "PLY triangles": ("ply", lambda count: exported("ply", count), 200_000),
    "OBJ triangles": ("obj", lambda count: exported("obj", count), 20_000),
}


def load_s(path: Path, content: bytes, rounds: int, is_bad: bool = False) -> float:
    path.write_bytes(content)
    times_s = []
    for _ in range(rounds):
        os.utime(path)  # So that the scene is not found in the cache.
        gc.collect()
        started, scene = time.process_time(), None
        with suppress(*[SceneError] * is_bad):
            scene = load_scene(path, target_count=40)
        times_s.append(time.process_time() - started)
        if is_bad and scene:
            raise SystemExit("A bad file was loaded.")
    return min(times_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="Measure the rows whose names hold this text.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        print("| File | CPU s to refuse |")
        for name, (kind, make_bad) in REFUSALS.items():
            if arguments.only in name:
                refusal_s = load_s(Path(folder, f"bad.{kind}"), make_bad(), arguments.rounds, is_bad=True)
                print(f"| {name} | {refusal_s:.2f} |", flush=True)
        print("\n| What grows | From | CPU s to load | With ten times as many | Ratio |")
        for name, (kind, make, count) in GROWTHS.items():
            if arguments.only in name:
                path = Path(folder, f"bed.{kind}")
                small_s, large_s = (load_s(path, make(n), arguments.rounds) for n in (count, 10 * count))
                print(f"| {name} | {count:,} | {small_s:.2f} | {large_s:.2f} | {large_s / small_s:.1f} |")


if __name__ == "__main__":
    main()
