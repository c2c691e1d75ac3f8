"""`device="cuda"` beside moderngl on the same GPU, by wall time. `make gpu` runs the checks and then this."""

import argparse
import sys
from dataclasses import replace

from benchmarks.contestants.batched import RING, V1, Episodes
from benchmarks.goals import capture_rates, disagreements
from benchmarks.peers import OURS, Peer
from benchmarks.rounds import interleave
from benchmarks.sections import captures
from benchmarks.settings import Settings
from benchmarks.store import conditions, write_sections
from benchmarks.tables import table
from benchmarks.timing import rate
from benchmarks.views import ROOM_SCALE, workloads
from benchmarks.worker import ROOT, Worker
from scout_gym._jit.cuda import gpu_obstacle

RESULTS = ROOT / "build" / "benchmarks" / "gpu.json"
PEER = "moderngl"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu tries this script itself")
    parser.add_argument("--envs", type=int, default=4096)
    parser.add_argument("--repeats", type=int, default=20, help="of a workload's 48 poses, in each call")
    options = parser.parse_args()
    if options.device != "cpu" and (obstacle := gpu_obstacle()):
        print(f"Nothing was measured on a GPU, since {obstacle}.", file=sys.stderr)
        return 1
    settings = replace(Settings(), sample_s=0.5, budget_s=3)
    views = {name: one for name, one in workloads(settings).items() if name in ROOM_SCALE}
    ours = {OURS: ("batched:Batched", options.device, options.repeats)}
    frames = captures.compare(ours, {PEER: Peer(PEER, "opengl:OpenGL", {})}, views, settings)
    with Worker("batched:Explorers") as worker:
        case = Episodes(V1, options.envs, None, options.device)
        steps = interleave({V1: (worker, case)}, settings.rounds, settings.sample_s)[V1]
    write_sections(RESULTS, {"gpu": {"conditions": conditions(), "frames": frames, "steps": steps}})

    per_second = rate(steps, "wall_s") / RING.cameras * RING.steps / (RING.steps + 1)
    rates = {size: capture_rates(frames, ROOM_SCALE, str(size), "wall_s") for size in settings.sizes_px}
    rows = [[f"{size} px", *(f"{n:,.0f}" for n in each.values())] for size, each in rates.items()]
    print(table(["Frames a second", *frames["versions"]], rows))
    print(f"Ours are batched and stay on the device. {PEER} draws one a call, and reads it back.", end="\n\n")
    print(f"{V1}, {options.envs:,} envs: {per_second:,.0f} steps a second, resets not counted")
    peer = frames["versions"].get(PEER) or f"{PEER}: {frames['absent'][PEER]}"
    problems = disagreements({"captures": frames})
    if options.device != "cpu" and ("llvmpipe" in peer or PEER in frames["absent"]):
        problems.append(f"{PEER} did not run on the GPU. It needs NVIDIA's EGL driver.")
    print(peer, *problems, f"The samples are in {RESULTS.relative_to(ROOT)}.", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
