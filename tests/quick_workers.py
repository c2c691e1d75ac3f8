"""Workers for the commands that tests run in their own process, which start in milliseconds.

The product spawns each worker, which then spends seconds on imports. These are forked from a server that has
made them once. Commands that tests run as processes spawn theirs as usual, as does a test marked `spawned`.
"""

import multiprocessing
import os
import threading
from multiprocessing import context, forkserver, reduction
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

_PRELOADED = ["tests.warm_worker"]
_PATCHING = threading.Lock()  # Two threads that patched the variables at once would leave them changed.


class ForkedProcess(context.ForkServerProcess):
    """It takes the variables and the standard error that its parent has now, as a spawned one would."""

    def start(self):
        with _PATCHING:
            path = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
            with mock.patch.dict(os.environ, PYTHONPATH=os.pathsep.join(path)):
                forkserver.set_forkserver_preload(_PRELOADED)
                forkserver.ensure_running()
            self.variables = dict(os.environ)
        super().start()

    def __getstate__(self):
        return vars(self) | {"stderr": reduction.DupFd(2)}

    def run(self):
        os.environ.clear()
        os.environ.update(self.variables)
        os.dup2(self.stderr.detach(), 2)
        super().run()


QUICK = SimpleNamespace(
    get_context=lambda method: SimpleNamespace(Pipe=multiprocessing.Pipe, Process=ForkedProcess)
)
"""Stands in for `multiprocessing` in the module of workers."""
