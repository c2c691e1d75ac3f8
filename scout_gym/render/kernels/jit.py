"""How kernels are compiled and cached.

There is no `fastmath`, so every CPU rounds alike, and no `prange`, which breaks fork and threads.
"""

import gc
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


def source_digest(kernels: Path, *others: Path) -> str:
    """A hash of a folder of kernels. Numba's cache watches one file, so an entry point closes over this."""
    sources = [*sorted(kernels.glob("*.py")), *others]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def entry_point(function: Callable[..., Any], argument_types: Any, compiles: str = "") -> Callable[..., Any]:
    """Compile `function`, or load it from Numba's cache, to run without the GIL.

    Numba caches beside the source, or in the user's cache folder when that is read-only.
    `compiles` names what the user is waiting for, in a notice that is printed only if there is a wait.
    """
    compiled = numba.njit(**_OPTIONS, nogil=True)(function)
    try:
        compiled.enable_caching()
        how_often = "once"
    except RuntimeError:  # Neither place can be written.
        how_often = "every time, until NUMBA_CACHE_DIR names a writable folder"

    class Notice(numba.core.event.Listener):  # type: ignore[misc]
        def on_start(self, event: Any) -> None:
            if compiles and event.data["dispatcher"] is compiled:
                print(f"scout_gym: compiling {compiles} for this CPU ({how_often})...", file=sys.stderr)

        def on_end(self, event: Any) -> None:
            pass

    collecting = gc.isenabled()
    gc.disable()  # The compiler makes millions of objects, and sweeping them costs seconds.
    try:
        with numba.core.event.install_listener("numba:compile", Notice()):
            compiled.compile(argument_types)
    except OSError:  # A full disk: the code is compiled, though it could not be saved.
        if not compiled.signatures:
            raise
    finally:
        if collecting:
            gc.enable()
    compiled.disable_compile()
    return compiled
