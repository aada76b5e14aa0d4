"""Muon (Jordan et al., 2024) for hidden matrices, and Adam for the rest.

Matrices of one shape are orthogonalised together. One by one they would take longer than the networks do.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import jax
import jax.numpy as jnp

MOMENTUM, MEMORY, WEIGHT_DECAY = 0.95, 0.99, 0.1
ADAM_RMS = 0.2  # a matrix's update is scaled to this, so that both can share a learning rate
NEWTON_SCHULZ, ROUNDS = (3.4445, -4.7750, 2.0315), 5
SMALLEST_SIDE = 16

Arrays = list[jax.Array]


def updated(
    weights: Arrays, means: Arrays, squares: Arrays, gradients: Arrays, rate: jax.Array, step: jax.Array
) -> tuple[Arrays, Arrays, Arrays]:
    """A network's weights and moments after this step, counted from 1. The last two are its head's."""
    means = [MOMENTUM * old + (1 - MOMENTUM) * new for old, new in zip(means, gradients, strict=True)]
    changes, squares, by_shape = {}, list(squares), defaultdict(list)
    for index, (mean, gradient) in enumerate(zip(means, gradients, strict=True)):
        if min(_sides(mean)) >= SMALLEST_SIDE and index < len(weights) - 2:
            by_shape[_sides(mean)].append(index)
        else:
            squares[index] = MEMORY * squares[index] + (1 - MEMORY) * gradient**2
            spread = jnp.sqrt(squares[index] / (1 - MEMORY**step)) + 1e-8
            changes[index] = mean / (1 - MOMENTUM**step) / spread
    for sides, indices in by_shape.items():
        ahead = [(MOMENTUM * means[i] + (1 - MOMENTUM) * gradients[i]).reshape(sides) for i in indices]
        changes |= zip(indices, ADAM_RMS * max(sides) ** 0.5 * _orthogonal(jnp.stack(ahead)), strict=True)
    weights = [
        weight - rate * (changes[index].reshape(weight.shape) + WEIGHT_DECAY * (weight.ndim > 1) * weight)
        for index, weight in enumerate(weights)
    ]
    return weights, means, squares


def _sides(weight: jax.Array) -> Sequence[int]:
    """A depthwise kernel ends in 1, and so counts as no matrix."""
    return math.prod(weight.shape[:-1]), weight.shape[-1]


def _orthogonal(matrices: jax.Array) -> jax.Array:
    """Each with its singular values brought near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    x = matrices / (jnp.linalg.norm(matrices, axis=(1, 2), keepdims=True) + 1e-12)
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(ROUNDS):
        gram = x @ x.mT
        x = linear * x + (cubic * gram + quintic * gram @ gram) @ x
    return x
