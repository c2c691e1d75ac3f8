"""Env steps: with a capture beside Miniworld, and without one beside CartPole."""

from contextlib import ExitStack
from importlib.util import find_spec

from benchmarks.peers import LLVMPIPE
from benchmarks.rounds import interleave
from benchmarks.settings import Json, Settings
from benchmarks.views import chosen_homes
from benchmarks.worker import Worker

CAPTURING, BLIND = "scout_gym, with a capture", "scout_gym, without"
MINIWORLD, CARTPOLE = "Miniworld FourRooms", "CartPole-v1"


def run(settings: Settings) -> Json:
    homes = [source.reference for kind in chosen_homes(settings).values() for source in kind]
    steps = settings.walk_steps
    with ExitStack() as stack:
        workers = {CAPTURING: stack.enter_context(Worker("envs:Scout", homes, steps, True))}
        if find_spec("miniworld"):
            workers[MINIWORLD] = stack.enter_context(Worker("envs:Miniworld", steps, variables=LLVMPIPE))
        workers[BLIND] = stack.enter_context(Worker("envs:Scout", homes, steps, False))
        workers[CARTPOLE] = stack.enter_context(Worker("envs:CartPole"))
        entries = {name: (worker, None) for name, worker in workers.items()}
        return {
            "homes": homes,
            "versions": {name: worker.call("version") for name, worker in workers.items()},
            "samples": interleave(entries, settings.rounds, settings.sample_s),
        }
