"""How kernels are compiled and cached. The other modules hold what they are written with, and run on.

There is no `fastmath`, so every CPU rounds alike, and no `prange`, which breaks fork and threads.
"""

import gc
import hashlib
import pickle
import re
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numba

from scout_gym.errors import ScoutError

_PRIVATE_NAMES = (
    "numba.core.cpu:CPUTargetOptions._nrt",
    "numba.core.cpu:CPUTargetOptions.no_cpython_wrapper",
    "numba.core.cpu:CPUTargetOptions.no_cfunc_wrapper",
    "numba.core.cgutils:get_or_insert_function",
    "numba.core.cgutils:true_bit",
)
"""What the toolkit uses of Numba's insides. They are why `setup.cfg` gives Numba an upper bound."""
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^ *from scout_gym\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


def check_private_names() -> None:
    for name in _PRIVATE_NAMES:
        try:
            resolve_name(name)
        except (ImportError, AttributeError):
            raise ScoutError(
                f"Numba {numba.__version__} has no {name.replace(':', '.')}, which scout_gym's kernels need. "
                "Install scout_gym again, so that pip chooses a version of Numba that it was tested with."
            ) from None


check_private_names()

_OPTIONS = {"error_model": "numpy", "_nrt": False}
_INTERNAL = {**_OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

kernel = numba.njit(**_INTERNAL)
"""A function that only other kernels call. It cannot allocate."""

inline = numba.njit(**_INTERNAL, forceinline=True)
"""The same, for a function that takes or returns lanes, which must stay in registers."""

flattened = numba.njit(**_INTERNAL, inline="always")
"""The same, for a thin caller of large kernels. LLVM would optimise them all again for its sake."""


class EntryPoint:
    """A kernel that Python calls, which runs without the GIL. It is compiled, or loaded, on first use.

    Numba caches beside the source, or in the user's cache folder when that is read-only.
    """

    def __init__(
        self, function: Callable[..., Any], argument_types: tuple[Any, ...], compiles: str, source: Path
    ) -> None:
        self._function, self._argument_types, self._compiles = function, argument_types, compiles
        self._source = source
        self._compiled: Any = None
        self._lock = threading.Lock()

    def __call__(self, *arguments: Any) -> Any:
        return (self._compiled or self.load())(*arguments)

    def load(self) -> Any:
        """The compiled function itself."""
        with self._lock:
            self._compiled = self._compiled or self._compile()
        return self._compiled

    def _compile(self) -> Any:
        # Numba watches only the function's own file, and names its cache after the function.
        self._function.__qualname__ = f"{self._function.__name__}_{cache_key(self._source)}"
        compiled, subject = numba.njit(**_OPTIONS, nogil=True)(self._function), self._compiles
        try:
            compiled.enable_caching()
            how_often = "once"
        except RuntimeError:  # Neither place can be written.
            how_often = "every time, until NUMBA_CACHE_DIR names a writable folder"

        class Notice(numba.core.event.Listener):  # type: ignore[misc]
            def on_start(self, event: Any) -> None:
                if subject and event.data["dispatcher"] is compiled:
                    print(f"scout_gym: compiling {subject} for this CPU ({how_often})...", file=sys.stderr)

            def on_end(self, event: Any) -> None:
                pass

        collecting = gc.isenabled()
        gc.disable()  # The compiler makes millions of objects, and sweeping them costs seconds.
        try:
            with numba.core.event.install_listener("numba:compile", Notice()):
                try:
                    compiled.compile(self._argument_types)
                except (pickle.UnpicklingError, EOFError, ValueError):  # A damaged cache.
                    compiled.recompile()  # With nothing compiled yet, this only empties the cache's index.
                    compiled.compile(self._argument_types)
        except OSError:  # A full disk: the code is compiled, though it could not be saved.
            if not compiled.signatures:
                raise
        finally:
            if collecting:
                gc.enable()
        compiled.disable_compile()
        return compiled


def entry_point(*argument_types: Any, compiles: str = "") -> Callable[[Callable[..., Any]], EntryPoint]:
    """`compiles` names what the user is waiting for, in a notice that is printed only if there is a wait."""
    return lambda function: EntryPoint(
        function, argument_types, compiles, Path(function.__code__.co_filename)
    )


def cache_key(source: Path, package: Path = _PACKAGE) -> str:
    """A hash of a file, and of every module of the package that it imports, directly or not."""
    digests, waiting = {}, [source] if source.is_file() else []
    while waiting:
        if (path := waiting.pop()) not in digests:
            digests[path], imported = _read_module(path, package)
            waiting += imported
    return hashlib.sha256(b"".join(sorted(digests.values()))).hexdigest()[:16]


@cache
def _read_module(path: Path, package: Path) -> tuple[bytes, list[Path]]:
    """Its hash, and the files that it imports. Parsing would add a tenth of a second to start-up."""
    text, files = path.read_bytes(), []
    for module, names in _IMPORT.findall(text):
        place = package.joinpath(*module.decode().split("."))
        members = (place / f"{name}.py" for name in re.findall(r"\w+", names.decode()))
        files += [place.with_suffix(".py"), *([place / "__init__.py", *members] if place.is_dir() else [])]
    return hashlib.sha256(text).digest(), [file for file in files if file.is_file()]
