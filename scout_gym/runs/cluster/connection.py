"""Starting or joining a Ray cluster, with no contact with any other host."""

import logging
import os
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from types import ModuleType
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from scout_gym.errors import ScoutError, install_extra

LOCAL = "local"
NO_TPU = {"TPU": 0}
"""Given as a node's resources, so that it does not ask a cloud's metadata server about its chips."""

_CONNECT_TIMEOUT_S = 10


def import_ray() -> ModuleType:
    try:
        import ray
    except ImportError:
        raise ScoutError(f"--ray needs the ray extra: {install_extra('ray')}") from None
    return ray


@contextmanager
def on_loopback() -> Iterator[None]:
    """Nodes that this process starts meanwhile listen on loopback, and report nothing.

    Ray has no public switch for the second part. With the dashboard and usage reports both off, a head still
    starts the dashboard's server, which asks three clouds' metadata servers where it is running.
    """
    variables = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this makes a node's address 127.0.0.1.
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    if not any(name.startswith("RAY_AUTH_") for name in os.environ):
        variables["RAY_AUTH_TOKEN"] = secrets.token_hex(32)  # Or Ray would leave one in the home folder.
    with (
        patch.dict(os.environ, variables),
        _no_address_probe(),
        _patched("ray._private.node.Node.start_api_server", lambda *_, **__: None),
        _patched(
            "ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV", False
        ),  # It would install again.
    ):
        yield


@contextmanager
def _patched(name: str, value: object) -> Iterator[None]:
    """Replace one of Ray's private names. Without it Ray would contact other hosts, so nothing starts."""
    with ExitStack() as stack:
        try:
            stack.enter_context(patch(name, value))
        except (AttributeError, ImportError):
            raise ScoutError(
                f"Ray {import_ray().__version__} has no {name}, which --ray needs. "
                f"Install the tested version: {install_extra('ray')}"
            ) from None
        yield


def _no_address_probe() -> Any:
    """Ray would find its address by a socket towards a public DNS server. A driver uses its node's."""
    return _patched("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)


class Cluster:
    """Connects on first use, so that a finished run needs no cluster.

    While it is entered, stdout goes to stderr, since Ray prints its notices there.
    """

    def __init__(self, address: str, gpus: float = 0.0) -> None:
        if address not in (LOCAL, "auto"):
            _host_and_port(address)
        if not (0 <= gpus <= 1 or (gpus > 1 and gpus % 1 == 0)):
            raise ScoutError(f"--ray-gpus must be a fraction of one GPU, or a whole number; not {gpus:g}.")
        import_ray()
        self.address, self.gpus = address, gpus
        self._stack, self._connected = ExitStack(), False

    def __enter__(self) -> "Cluster":
        self._stack.enter_context(redirect_stdout(sys.stderr))
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def connect(self) -> ModuleType:
        """Returns the `ray` module."""
        if not self._connected:
            self._connect()
            self._connected = True
        return import_ray()

    def capacity(self, each_node_once: bool) -> int:
        """How many workers fit now. `each_node_once` counts a node as one, unless GPUs are asked for."""
        ray = self.connect()
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        if self.gpus:
            counts = [min(node.get("CPU", 0), node.get("GPU", 0) / self.gpus) for node in nodes]
        else:
            counts = [min(node.get("CPU", 0), 1) if each_node_once else node.get("CPU", 0) for node in nodes]
        if self.address == LOCAL and counts[0] < 1:
            raise ScoutError(f"--ray-gpus is {self.gpus:g}, and Ray finds fewer GPUs on this machine.")
        return max(sum(map(int, counts)), 1)  # An empty cluster may grow when it is asked for a worker.

    def _connect(self) -> None:
        ray, options = import_ray(), {"logging_level": logging.ERROR, "log_to_driver": False}
        if self.address == LOCAL:
            self._stack.enter_context(on_loopback())
            options |= {"include_dashboard": False, "resources": NO_TPU}  # type: ignore[dict-item]
        else:
            self._stack.enter_context(_no_address_probe())
            self._knock()
        self._stack.callback(ray.shutdown)
        try:
            ray.init(self.address, **options)
        except Exception as cause:
            raise ScoutError(
                f"The Ray cluster {self.address!r} cannot be used: {' '.join(str(cause).split())} "
                "Run the command on one of its nodes, with the same versions of Ray and Python."
            ) from None

    def _knock(self) -> None:
        """Ray would go on trying for minutes."""
        if self.address == "auto":
            return
        try:
            socket.create_connection(_host_and_port(self.address), _CONNECT_TIMEOUT_S).close()
        except OSError as cause:
            raise ScoutError(
                f"No Ray cluster answers at {self.address} ({cause.strerror or cause}). "
                "Check the address, or start one here with --ray local."
            ) from None


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and not parts.path:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ScoutError(f"--ray takes local, auto or the head's HOST:PORT; not {address!r}.")
