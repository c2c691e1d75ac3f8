"""How the mapper's kernels are cached. They are compiled with the renderer's options."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba


def source_digest() -> str:
    """A hash of all kernels. Numba's cache watches one file, so each entry point closes over this."""
    here = Path(__file__).parent
    sources = [*sorted(here.glob("*.py")), here.parent / "detection.py"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def entry_point(function: Callable[..., Any], *argument_types: Any, notice: str = "") -> Callable[..., Any]:
    """Compile `function`, or load it from Numba's cache where there is a place for one.

    `notice` is printed if the wait is about to happen.
    """
    compiled = numba.njit(error_model="numpy", _nrt=False, nogil=True)(function)
    with suppress(RuntimeError):  # No folder can be written.
        compiled.enable_caching()

    class Notice(numba.core.event.Listener):  # type: ignore[misc]
        def on_start(self, event: Any) -> None:
            if notice and event.data["dispatcher"] is compiled:
                print(notice, file=sys.stderr)

        def on_end(self, event: Any) -> None:
            pass

    try:
        with numba.core.event.install_listener("numba:compile", Notice()):
            compiled.compile(argument_types)
    except OSError:  # A full disk: the code is compiled, though it could not be saved.
        if not compiled.signatures:
            raise
    compiled.disable_compile()
    return compiled
