"""The devices on which the GPU's code is tested: its twin on the CPU, and a real one if there is."""

import pytest
import torch

from scout_gym._jit.cuda import Gpu, gpu_obstacle
from scout_gym._jit.devices import Device


class GpuOnCpu(Gpu):
    """Everything but the launch: torch tensors, float32, and the same kernels, compiled for the CPU."""

    launch = Device.launch

    def __init__(self):
        super().__init__(torch.device("cpu"))

    def view(self, buffer, dtype=None):
        assert buffer.is_contiguous()
        return Device.view(self, buffer.numpy(), dtype)


_OBSTACLE = gpu_obstacle()
GPUS = [
    pytest.param(GpuOnCpu(), id="compiled for the CPU"),
    pytest.param("cuda", marks=pytest.mark.skipif(bool(_OBSTACLE), reason=f"No GPU: {_OBSTACLE}")),
]
