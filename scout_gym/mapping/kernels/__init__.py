"""The mapper's Numba kernels. They allocate nothing: all their memory is in `records.py`."""
