"""Names for the array types that the packages exchange."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
Image = NDArray[np.uint8]
Vec3 = tuple[float, float, float]


def frozen(values: ArrayLike, dtype: DTypeLike) -> Array:
    """A contiguous read-only copy, safe to share between scenes and threads."""
    array = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array
