"""The batched renderer beside the peers, and the batched env beside that renderer and the older env."""

from contextlib import ExitStack

from benchmarks.contestants.batched import V0, V1, BarePhotos, Episodes, SameEpisodes
from benchmarks.peers import OURS, PEERS
from benchmarks.rounds import interleave
from benchmarks.sections import captures
from benchmarks.settings import Json, Settings
from benchmarks.views import ROOM_SCALE, workloads
from benchmarks.worker import Worker

BARE = "BatchRenderer"
_ENVS, _V0_ENVS, _MANY_ENVS, _FEW_ENVS = 256, 16, 1024, 32


def run(settings: Settings) -> Json:
    views = {name: one for name, one in workloads(settings).items() if name in ROOM_SCALE}
    results: Json = {"frames": captures.compare({OURS: ("batched:Batched",)}, PEERS, views, settings)}
    with Worker("batched:Explorers") as worker:
        results["memory"] = worker.call("memory", Episodes(V1, _MANY_ENVS, 2))
    with ExitStack() as stack:
        old, new = (stack.enter_context(Worker("batched:Explorers")) for _ in range(2))
        one_thread = new, Episodes(V1, _ENVS)
        comparisons = {
            "photos": {V0: (old, Episodes(V0, _V0_ENVS)), V1: one_thread, BARE: (new, BarePhotos(_ENVS))},
            "threads": {"1": one_thread, "2": (new, Episodes(V1, _ENVS, 2))},
            "envs": {
                str(envs): (old, SameEpisodes(10 * _FEW_ENVS, envs)) for envs in (_FEW_ENVS, 10 * _FEW_ENVS)
            },
        }
        for name, entries in comparisons.items():
            results[name] = interleave(entries, settings.rounds, settings.sample_s)
        results["gil"] = {"envs": _ENVS, **new.call("gil_share", one_thread[1], 4)}
    return results
