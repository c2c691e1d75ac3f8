"""How kernels are compiled and cached.

There is no `fastmath`, so every CPU rounds alike, and no `prange`, which breaks fork and threads.
"""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

_OPTIONS = {"error_model": "numpy", "_nrt": False}
_INTERNAL = {**_OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

kernel = numba.njit(**_INTERNAL)
"""A function that only other kernels call. It cannot allocate."""

inline = numba.njit(**_INTERNAL, forceinline=True)
"""The same, for a function that takes or returns lanes, which must stay in registers."""

flattened = numba.njit(**_INTERNAL, inline="always")
"""The same, for a thin caller of large kernels. LLVM would optimise them all again for its sake."""


def source_digest() -> str:
    """A hash of all kernels. Numba's cache watches one file, so the entry point closes over this."""
    here = Path(__file__).parent
    sources = [*sorted(here.glob("*.py")), here.parent.parent / "world" / "camera.py"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def entry_point(function: Callable[..., None], signature: Any) -> Callable[..., None]:
    """Compile `function`, or load it from Numba's cache, to run without the GIL.

    Numba caches beside the source, or in the user's cache folder when that is read-only.
    """
    compiled = numba.njit(**_OPTIONS, nogil=True)(function)
    try:
        compiled.enable_caching()
        cached = True
    except RuntimeError:  # Neither place can be written.
        cached = False

    class Notice(numba.core.event.Listener):  # type: ignore[misc]
        def on_start(self, event: Any) -> None:
            if event.data["dispatcher"] is compiled:
                advice = "once" if cached else "every time, until NUMBA_CACHE_DIR names a writable folder"
                print(f"scout_gym: compiling the renderer for this CPU ({advice})...", file=sys.stderr)

        def on_end(self, event: Any) -> None:
            pass

    with numba.core.event.install_listener("numba:compile", Notice()):
        try:
            compiled.compile(signature)
        except OSError:  # A full disk: the code is compiled, though it could not be saved.
            if not compiled.signatures:
                raise
    compiled.disable_compile()
    return compiled
