"""The explorer env's steps beside Miniworld's, interleaved: `python -m benchmarks.explorer_speed`."""

import argparse
from contextlib import ExitStack

from benchmarks.explorer import store
from benchmarks.peers import LLVMPIPE
from benchmarks.rounds import interleave
from benchmarks.store import conditions
from benchmarks.timing import rate
from benchmarks.worker import Worker

MINIWORLD = "Miniworld FourRooms"
CASES = {
    "64 cached homes": {},
    "64 cached homes, forecasts=False": {"forecasts": False},
    "a new home every episode": {"scene": "train"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--save", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        peer = stack.enter_context(Worker("envs:Miniworld", 200, variables=LLVMPIPE))
        ours = stack.enter_context(Worker("explorer:Explore"))
        entries = {MINIWORLD: (peer, None)} | {name: (ours, case) for name, case in CASES.items()}
        samples = interleave(entries, options.rounds, 0.5)
    for name, own in samples.items():
        print(f"| {name} | {rate(own):,.0f} | {rate(own) / rate(samples[MINIWORLD]):.2f} |")
    if options.save:
        store("speed", {"conditions": conditions(), "samples": samples})


if __name__ == "__main__":
    main()
