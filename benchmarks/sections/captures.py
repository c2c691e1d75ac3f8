"""Every renderer on the same homes and poses."""

import sys
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.agreement import agreement
from benchmarks.contestants.renderer import Case
from benchmarks.peers import OURS, OURS_SMOOTH, PEERS, Peer
from benchmarks.rounds import interleave
from benchmarks.settings import Json, Settings
from benchmarks.views import Views, workloads
from benchmarks.worker import ROOT, Worker, WorkerFailed

_CHECK_PX = 128
_FRAMES_SHOWN = 8
FRAMES_FOLDER = ROOT / "build" / "benchmarks"


def run(settings: Settings) -> Json:
    return compare(
        {OURS: ("scout:Scout",), OURS_SMOOTH: ("scout:Scout", True)}, PEERS, workloads(settings), settings
    )


def compare(
    ours: dict[str, tuple[Any, ...]], peers: dict[str, Peer], views: dict[str, Views], settings: Settings
) -> Json:
    """Each of `ours` is a contestant's factory, and its arguments after the views."""
    with ExitStack() as stack:
        workers = {name: stack.enter_context(Worker(how[0], views, *how[1:])) for name, how in ours.items()}
        absent = {}
        for name, peer in peers.items():
            if settings.peers and name.lower() not in settings.peers:
                absent[name] = "left out with --peer"
            elif not find_spec(peer.package):
                absent[name] = "not installed"
            else:
                try:
                    workers[name] = stack.enter_context(Worker(peer.factory, views, variables=peer.variables))
                except WorkerFailed as cause:
                    print(f"{name} is installed, but did not start:\n{cause}", file=sys.stderr)
                    absent[name] = "did not start"
        # This comes first because it draws every pose, so all shaders are compiled before any is timed.
        agreements = {name: _compare(workers, name) for name in views}
        return {
            "versions": {name: worker.call("version") for name, worker in workers.items()},
            "absent": absent,
            "workloads": {name: _describe(one) for name, one in views.items()},
            "agreement": agreements,
            "samples": {
                name: {str(size): _time(workers, Case(name, size), settings) for size in settings.sizes_px}
                for name in views
            },
        }


def _time(workers: dict[str, Worker], case: Case, settings: Settings) -> Json:
    entries = {name: (worker, case) for name, worker in workers.items()}
    return interleave(entries, settings.rounds, settings.sample_s, settings.budget_s)


def _describe(views: Views) -> Json:
    return {
        "triangles": {source.reference: source.load().triangle_count for source in views},
        "poses": sum(map(len, views.values())),
    }


def _compare(workers: dict[str, Worker], workload: str) -> Json:
    """Check each peer against ours, and save some frames to look at, one row a renderer."""
    pictures = {name: worker.call("pictures", Case(workload, _CHECK_PX)) for name, worker in workers.items()}
    stride = max(len(pictures[OURS]) // _FRAMES_SHOWN, 1)
    rows = [np.hstack([colour for colour, _ in frames[::stride]]) for frames in pictures.values()]
    FRAMES_FOLDER.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.vstack(rows)).save(FRAMES_FOLDER / f"{workload}.png")
    return {name: agreement(pictures[OURS], frames) for name, frames in pictures.items() if name in PEERS}
