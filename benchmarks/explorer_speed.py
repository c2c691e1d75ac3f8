"""The explorer env's steps beside Miniworld's, interleaved: `python -m benchmarks.explorer_speed`."""

import argparse
from contextlib import ExitStack

from benchmarks.explorer_results import INSTALLED, TUNED, publish, speed_table
from benchmarks.peers import LLVMPIPE
from benchmarks.rounds import interleave
from benchmarks.store import conditions
from benchmarks.worker import Worker

_PEER_STEPS, _ON_THE_CPU = 200, {"LIBGL_ALWAYS_SOFTWARE": "1"}
CASES = {
    "ours, 64 cached homes": {},
    "the same, with `forecasts=False`": {"forecasts": False},
    "ours, a new home every episode": {"scene": "train"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--publish", action="store_true", help="replace the stored result, and its table")
    options = parser.parse_args()
    with ExitStack() as stack:
        tuned = stack.enter_context(Worker("envs:Miniworld", _PEER_STEPS, variables=LLVMPIPE))
        installed = stack.enter_context(Worker("envs:Miniworld", _PEER_STEPS, False, variables=_ON_THE_CPU))
        ours = stack.enter_context(Worker("explorer:Explore"))
        entries = {TUNED: (tuned, None), INSTALLED: (installed, None)}
        samples = interleave(
            entries | {name: (ours, case) for name, case in CASES.items()}, options.rounds, 0.5
        )
        section = {"conditions": conditions(), "peer": tuned.call("version"), "samples": samples}
    print(speed_table(section))
    if options.publish:
        publish("speed", section)


if __name__ == "__main__":
    main()
