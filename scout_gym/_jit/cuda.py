"""An NVIDIA GPU as a device. torch owns its memory, and Numba launches the kernels on torch's stream."""

import warnings
from functools import cache
from importlib.util import find_spec
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from numba.extending import is_jitted
from numpy.typing import DTypeLike

from scout_gym._jit.devices import STACK_DEPTH, Buffer, Device, Parallel
from scout_gym.errors import ScoutError, install_extra

_BLOCK_THREADS = 128  # Four warps: the usual choice for kernels that need many registers.


class Gpu(Device):
    """`place` is a torch device."""

    name = "cuda"
    real = np.float32

    def __init__(self, place: Any) -> None:
        super().__init__(1)
        self._place = place

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Buffer:
        import torch

        with torch.inference_mode(False):  # A tensor from within that mode could not be written outside it.
            return torch.empty(shape, dtype=getattr(torch, np.dtype(dtype).name), device=self._place)

    def from_host(self, array: Any) -> Buffer:
        import torch

        return torch.tensor(array, device=self._place)

    def view(self, buffer: Buffer, dtype: np.dtype[Any] | None = None) -> Any:
        from numba import cuda

        interface = buffer.__cuda_array_interface__
        if dtype is not None:
            interface = interface | {"shape": tuple(buffer.shape[:-1]), "strides": None, "typestr": dtype}
        with cuda.gpus[self._place.index]:
            return cuda.from_cuda_array_interface(interface, owner=buffer, sync=False)

    def launch(self, work: Parallel, count: int, data: NamedTuple) -> None:
        import torch
        from numba import cuda

        with cuda.gpus[self._place.index], warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Grid size")  # A thread for each env is a small grid.
            handle = torch.cuda.current_stream(self._place).cuda_stream
            stream = cuda.external_stream(handle) if handle else 0
            grid_kernel(work)[-(-count // _BLOCK_THREADS), _BLOCK_THREADS, stream](count, data)


@cache
def grid_kernel(work: Parallel) -> Any:
    """A CUDA kernel with a thread for each item."""
    from numba import cuda

    body = _device_function(work.body)

    def for_each(count: int, data: Any) -> None:
        item = cuda.grid(1)
        if item < count:
            body(item, cuda.local.array(STACK_DEPTH, np.int32), data)

    return cuda.jit(for_each, fastmath=True)


@cache
def _device_function(compiled: Any) -> Any:
    """The source of a CPU kernel, and of all that it calls, as CUDA device functions.

    Numba would convert them itself, but without `fastmath`, and then a sine brings in 64-bit arithmetic.
    """
    from numba import cuda

    source = compiled.py_func
    used = {name: source.__globals__.get(name) for name in source.__code__.co_names}
    callees = {name: _device_function(value) for name, value in used.items() if is_jitted(value)}
    twin = FunctionType(source.__code__, source.__globals__ | callees, source.__name__)
    return cuda.jit(twin, device=True, fastmath=True, forceinline=True)


def gpu_obstacle() -> str | None:
    """Why `device="cuda"` cannot work here, if it cannot."""
    if not (find_spec("torch") and find_spec("numba_cuda")):
        return f"the cuda extra is not installed ({install_extra('cuda')})"
    import torch

    if not torch.cuda.is_available():
        return f"torch {torch.__version__} finds no GPU" + (
            "" if torch.version.cuda else ", as it is a CPU build"
        )
    from numba import cuda

    return (
        None if cuda.is_available() else "numba-cuda cannot load the driver or its compiler (see `numba -s`)"
    )


def find_gpu(index: int | None) -> Gpu:
    if obstacle := gpu_obstacle():
        raise ScoutError(f'device="cuda" needs an NVIDIA GPU, and {obstacle}. device="cpu" works anywhere.')
    import torch

    if index is not None and index >= torch.cuda.device_count():
        raise ScoutError(f"There is no GPU cuda:{index}. The last is cuda:{torch.cuda.device_count() - 1}.")
    return Gpu(torch.device("cuda", torch.cuda.current_device() if index is None else index))
