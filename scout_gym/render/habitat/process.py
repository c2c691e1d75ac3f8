"""Starting habitat-sim's process, and talking to it.

habitat-sim aborts when there is no device, when a second thread draws, and when one of two simulators
closes; after a fork it hangs. A process of its own meets only the first of those, which is reported.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from scout_gym.errors import ScoutError

PYTHON_VARIABLE, DEVICE_VARIABLE = "SCOUT_HABITAT_PYTHON", "SCOUT_HABITAT_GPU"
ANSWER_WITHIN_S = 600.0
_ANY_DEVICE = -1
_NVIDIA_DRIVER = Path("/dev/nvidiactl")
_ENGINE = Path(__file__).with_name("engine.py")
_HOW_TO_GET_IT = (
    "It has no current wheel. Build it from source, or run `conda create -n habitat -c conda-forge "
    f"-c aihabitat habitat-sim headless`; then set {PYTHON_VARIABLE} to that environment's python. "
    "See docs/habitat.md."
)
_OR_RASTER = 'or use backend="raster".'


class EngineFailed(ScoutError):
    """The process ended, or stopped answering. It has been cleaned up."""


def habitat_python() -> str:
    """The interpreter that has habitat-sim. Raises ScoutError if there is plainly none."""
    if os.name != "posix":
        raise ScoutError('habitat-sim does not run on Windows. Use backend="raster".')
    if named := os.environ.get(PYTHON_VARIABLE):
        if found := shutil.which(Path(named).expanduser()):
            return str(Path(found).absolute())
        raise ScoutError(
            f"{PYTHON_VARIABLE} is {named!r}, which is not a program. Name a python with habitat-sim."
        )
    if find_spec("habitat_sim") is None:
        raise ScoutError(f"The habitat backend needs habitat-sim, which is not installed. {_HOW_TO_GET_IT}")
    return sys.executable


class EngineProcess:
    """It ends when this process does, however that ends, since its socket then closes."""

    def __init__(self, device: int) -> None:
        python = habitat_python()
        self.folder = Path(tempfile.mkdtemp(prefix="scout_habitat_"))
        self._line, theirs = socket.socketpair()
        self._line.settimeout(ANSWER_WITHIN_S)
        command = [python, str(_ENGINE), str(theirs.fileno()), str(self.folder), str(device)]
        try:
            with theirs, (self.folder / "log").open("wb") as log:
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # Ctrl-C is ours to handle.
                )
        except OSError as cause:
            self._line.close()
            shutil.rmtree(self.folder)
            raise ScoutError(
                f"{python} cannot be run: {cause.strerror}. Correct {PYTHON_VARIABLE}."
            ) from None
        self.is_running = True
        self.version = self.call("version").decode()

    @classmethod
    def start(cls) -> "EngineProcess":
        """On the chosen CUDA device; or else on the first, and failing that on whatever EGL offers."""
        if chosen := os.environ.get(DEVICE_VARIABLE):
            if not re.fullmatch(r"-1|[0-9]{1,3}", chosen):
                raise ScoutError(f"{DEVICE_VARIABLE} must be a CUDA device's number or -1, not {chosen!r}.")
            return cls(int(chosen))
        try:
            if _NVIDIA_DRIVER.exists():
                return cls(0)
        except EngineFailed:
            pass  # Containers often have CUDA without NVIDIA's EGL library.
        return cls(_ANY_DEVICE)

    def call(self, method: str, *arguments: Any) -> bytearray:
        """A method of `Engine`."""
        request = json.dumps([method, *arguments]).encode() + b"\n"
        try:
            self._line.sendall(request)
            return self._receive(int.from_bytes(self._receive(8), "little"))
        except (OSError, EOFError) as cause:
            failure = EngineFailed(self._explain(isinstance(cause, TimeoutError)))
            self.close()
            raise failure from None
        except BaseException:
            self.close()  # Half a reply would be taken for the next one.
            raise

    def close(self) -> None:
        self.abandon()
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def abandon(self) -> None:
        """Let go of the socket alone, as a forked child must: the process is its parent's."""
        self.is_running = False
        self._line.close()

    def _receive(self, size: int) -> bytearray:
        content = bytearray(size)
        rest = memoryview(content)
        while rest:
            count = self._line.recv_into(rest)
            if not count:
                raise EOFError
            rest = rest[count:]
        return content

    def _explain(self, timed_out: bool) -> str:
        if timed_out:
            return f"habitat-sim did not answer in {ANSWER_WITHIN_S:.0f} s. Check its driver, {_OR_RASTER}"
        try:
            status = self._process.wait(30)  # Its last words may come after its socket has closed.
            log = (self.folder / "log").read_text(errors="replace")
        except (subprocess.TimeoutExpired, OSError):
            status, log = None, ""
        last = " | ".join(line.strip() for line in log.strip().splitlines()[-3:])[-600:]
        if "No module named 'habitat_sim'" in log:
            return f"{habitat_python()} has no habitat-sim. {_HOW_TO_GET_IT}"
        if "WindowlessContext" in log or "DISPLAY not detected" in log:
            return (
                f"habitat-sim found no device to render on ({last}). It needs a headless build, and a GPU's "
                "EGL driver or else Mesa's: apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri. "
                f"{DEVICE_VARIABLE}, if set, must be a CUDA device that exists."
            )
        if status is not None and status < 0:
            return (
                f"habitat-sim's process was killed by signal {-status} ({last}). The call can be repeated, "
                "and starts a new one. If this recurs, check its memory and its driver."
            )
        return f"habitat-sim ended with status {status} ({last}). Check its installation, {_OR_RASTER}"
