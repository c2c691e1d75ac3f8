"""Running one kernel for many items, on CPU threads or on a GPU.

A `Parallel` kernel that is meant for a GPU keeps to plain arithmetic on records and arrays, with no lanes
and no addresses. One Python float or integer in an expression makes all of it 64-bit, which most GPUs do
32 or 64 times more slowly, so such kernels take their constants as `np.float32`.
"""

from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import DTypeLike

from scout_gym._jit import EntryPoint, kernel
from scout_gym._jit.memory import claim
from scout_gym._jit.threads import ThreadPool
from scout_gym.errors import ScoutError

Buffer = Any
"""An array in a device's memory, as users get it: NumPy's on the CPU, and a torch tensor on CUDA."""

STACK_DEPTH = 72
"""Of the int32 array that each running item has to itself. `render.cuda.bvh` keeps its trees within it."""
_CHUNKS_PER_THREAD = 256  # So many that threads end together, and so few that claiming them costs nothing.

_body: Any = None


def _loop(counter: Any, count: int, chunk: int, stack: Any, data: Any) -> None:
    first = claim(counter) * chunk
    while first < count:
        for item in range(first, min(first + chunk, count)):
            _body(item, stack, data)
        first = claim(counter) * chunk


class Parallel:
    """A kernel `body(item, stack, data)`, whose items may run in any order. `data` is a named tuple."""

    def __init__(self, body: Callable[..., None], compiles: str) -> None:
        self.body, self._source, self._compiles = kernel(body), Path(body.__code__.co_filename), compiles
        self._loops: dict[Any, EntryPoint] = {}

    def loop(self, real: DTypeLike, data: NamedTuple) -> EntryPoint:
        """Compiled for the CPU. The type of `data` may depend on `real`, and on nothing else."""
        if real not in self._loops:
            # The body is a global of a copy of the loop, since Numba cannot cache a closure over a kernel.
            loop = FunctionType(_loop.__code__, globals() | {"_body": self.body}, self.body.__name__)
            types = numba.int64[::1], numba.int64, numba.int64, numba.int32[::1], numba.typeof(data)
            self._loops[real] = EntryPoint(loop, types, self._compiles, self._source)
        return self._loops[real]


def parallel(compiles: str = "") -> Callable[[Callable[..., None]], Parallel]:
    return lambda body: Parallel(body, compiles)


class Device:
    """The CPU, and the model for `cuda.Gpu`."""

    name = "cpu"
    real: Any = np.float64
    """The type of its positions and angles."""

    def __init__(self, num_threads: int | None = None) -> None:
        self.threads = ThreadPool(num_threads)

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Buffer:
        return np.empty(shape, dtype)

    def from_host(self, array: Any) -> Buffer:
        return array

    def to_host(self, array: Any) -> Any:
        return np.asarray(array.detach().cpu() if hasattr(array, "detach") else array)

    def numbers(self, given: Any, name: str) -> Any:
        """A user's list, array or tensor, as a NumPy array of integers or floats."""
        try:
            array = self.to_host(given)
        except (ValueError, TypeError, RuntimeError) as cause:
            raise ScoutError(f"{name} must be an array of numbers: {cause}") from None
        if array.dtype.kind not in "iuf":
            raise ScoutError(f"{name} must be an array of numbers, not {given!r:.200}.")
        return array

    def view(self, buffer: Buffer, dtype: np.dtype[Any] | None = None) -> Any:
        """A buffer as kernels take it. With a `dtype`, its last axis is the bytes of one such record."""
        return buffer if dtype is None else buffer.view(dtype)[..., 0]

    def launch(self, work: Parallel, count: int, data: NamedTuple) -> None:
        loop, chunk = work.loop(self.real, data).load(), count // (self.threads.size * _CHUNKS_PER_THREAD) + 1
        self.threads.share(
            lambda counter: loop(counter, count, chunk, np.empty(STACK_DEPTH, np.int32), data), count
        )

    def upload(self, records: Any) -> Any:
        """A NumPy array of any type, as kernels take it."""
        return self.view(self.from_host(_as_bytes(records)), records.dtype)

    def workspace(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Buffer:
        """Room for records, which only kernels will read and write."""
        return self.empty((*shape, dtype.itemsize), np.uint8)


def choose_device(device: Any, num_threads: int | None) -> Device:
    """From a user's `device`, which may also be a `torch.device`."""
    if isinstance(device, Device):
        return device
    if str(device) == "cpu":
        return Device(num_threads)
    kind, colon, number = str(device).partition(":")
    if kind != "cuda" or (colon and not number.isdecimal()):
        raise ScoutError(f'device must be "cpu", "cuda" or "cuda:N", not {device!r}.')
    if num_threads is not None:
        raise ScoutError(f'num_threads is for device="cpu". Leave it out with device="{device}".')
    from scout_gym._jit.cuda import find_gpu

    return find_gpu(int(number) if colon else None)


class DeviceTable:
    """Records on a device, to which more can be added."""

    def __init__(self, device: Device, dtype: np.dtype[Any]) -> None:
        self._device, self._dtype = device, dtype
        self._buffer, self.count = device.workspace((1,), dtype), 0

    def extend(self, records: Any) -> int:
        """Returns the place of the first."""
        first, self.count = self.count, self.count + len(records)
        if self.count > len(self._buffer):
            old, self._buffer = self._buffer, self._device.workspace((2 * self.count,), self._dtype)
            self._buffer[:first] = old[:first]
        self._buffer[first : self.count] = self._device.from_host(_as_bytes(records))
        return first

    def view(self) -> Any:
        return self._device.view(self._buffer, self._dtype)


def _as_bytes(records: Any) -> Any:
    return np.ascontiguousarray(records).view(np.uint8).reshape(*records.shape, records.itemsize)
