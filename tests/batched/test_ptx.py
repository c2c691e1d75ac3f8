"""The GPU's kernels compile to PTX. This needs the cuda extra, but no GPU."""

import re
from types import SimpleNamespace

import gymnasium as gym
import numba
import pytest

from scout_gym._jit.cuda import grid_kernel
from tests.batched.gpu import GpuOnCpu
from tests.batched.test_env import ENV_ID

pytest.importorskip("numba_cuda", reason="needs the cuda extra, a large download: run `make gpu`")

H100 = 9, 0


class Recorder(GpuOnCpu):
    def __init__(self):
        super().__init__()
        self.launches = {}

    def launch(self, work, count, data):
        self.launches[work] = numba.typeof(data)
        super().launch(work, count, data)


def ptx_of(work, data_type):
    from numba import cuda

    function = grid_kernel(work).py_func
    return cuda.compile_ptx(function, (numba.int64, data_type), cc=H100, fastmath=True)[0]


def test_every_kernel_of_a_step_compiles_with_no_64_bit_float(tmp_path, monkeypatch):
    # Numba asks the driver for the architecture of a device function, even when it has been told.
    monkeypatch.setattr(
        "numba.cuda.dispatcher.get_current_device", lambda: SimpleNamespace(compute_capability=H100)
    )
    gym.make_vec(ENV_ID, 2, device=(recorder := Recorder()), scene="val/0", pool_size=1).reset(seed=0)
    assert len(recorder.launches) == 5
    for work, data_type in recorder.launches.items():
        name, ptx = work.body.__name__, ptx_of(work, data_type)
        (tmp_path / f"{name}.ptx").write_text(ptx)
        assert (name, re.findall(r".*\.f64.*", ptx)) == (name, []) and ".entry" in ptx
