"""Muon (Jordan et al., 2024): momentum, with each layer's update made nearly orthogonal.

torch's own takes only matrices and works in bfloat16, which most CPUs have to emulate.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.85
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 4


class Muon:
    """For kernels that are followed by a normalisation. Their size is held, so `rate` is a relative step."""

    def __init__(self, kernels: Iterable[Tensor]) -> None:
        self._kernels = list(kernels)
        self.velocities = [torch.zeros_like(kernel) for kernel in self._kernels]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for kernel, velocity in zip(self._kernels, self.velocities, strict=True):
            assert kernel.grad is not None
            velocity.mul_(_MOMENTUM).add_(kernel.grad)
            ahead = kernel.grad.add(velocity, alpha=_MOMENTUM).permute(0, 2, 3, 1)
            update = _orthogonalised(ahead.reshape(len(kernel), -1)).reshape(ahead.shape).permute(0, 3, 1, 2)
            size = kernel.norm()
            kernel.sub_(update, alpha=float(rate * size / (update.norm() + 1e-12)))
            kernel.mul_(size / kernel.norm())


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    # Iterating on the small Gram matrix, rather than on the wide one, saves most of the work.
    gram = matrix @ matrix.T
    gram = gram / (gram.norm() + 1e-20)
    a, b, c = _NEWTON_SCHULZ
    total = identity = torch.eye(len(gram))
    for _ in range(_ITERATIONS):
        factor = a * identity + b * gram + c * gram @ gram
        total, gram = factor @ total, factor @ gram @ factor
    return total @ matrix
