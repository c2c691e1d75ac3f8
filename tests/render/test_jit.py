import numba

from scout_gym.render.kernels.jit import entry_point


def test_a_kernel_that_cannot_be_cached_still_compiles_and_says_so(capsys):
    double = eval("lambda n: 2 * n")  # With no source file, as with no writable folder, Numba has no cache.
    assert entry_point(double, (numba.int64,), compiles="a doubler")(21) == 42
    assert "compiling a doubler for this CPU (every time, until NUMBA_CACHE_DIR" in capsys.readouterr().err
