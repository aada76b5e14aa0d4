"""CTC forward-backward in one scan. Differentiating a library's loss would run far more kernels a frame."""

import jax
import jax.numpy as jnp

IMPOSSIBLE = -1e30
UNROLLED = 8  # frames


def frame_targets(log_probabilities: jax.Array, labels: jax.Array, counts: jax.Array) -> jax.Array:
    """The chance of each class at each frame, given the labels. The blank is the last class.

    Cross-entropy with these has the gradient of the CTC loss. A row too short for its labels gets zeros.
    """
    rows, _, classes = log_probabilities.shape
    states = jnp.full((rows, 2 * labels.shape[1] + 1), classes - 1).at[:, 1::2].set(labels)
    emissions = jnp.take_along_axis(log_probabilities, states[:, None], axis=2)
    # The backward pass is a forward pass over reversed frames and states.
    sums = _path_sums(
        jnp.concatenate([emissions, emissions[:, ::-1, ::-1]]),
        jnp.concatenate([states, states[:, ::-1]]),
        first=jnp.concatenate([0 * counts, 2 * (labels.shape[1] - counts)]),
    )
    through = sums[:rows] + sums[rows:, ::-1, ::-1] - emissions
    chances = jax.nn.softmax(through) * (through.max(axis=2, keepdims=True) > IMPOSSIBLE / 2)
    return chances @ jax.nn.one_hot(states, classes)


def _path_sums(emissions: jax.Array, states: jax.Array, first: jax.Array) -> jax.Array:
    def shifted(values: jax.Array, by: int, fill: float = IMPOSSIBLE) -> jax.Array:
        return jnp.pad(values[:, :-by], ((0, 0), (by, 0)), constant_values=fill)

    skip = jnp.where(states != shifted(states, 2, -1), 0, IMPOSSIBLE)

    def advance(before: jax.Array, emission: jax.Array) -> tuple[jax.Array, jax.Array]:
        stayed_or_moved = jnp.logaddexp(before, shifted(before, 1))
        after = emission + jnp.logaddexp(stayed_or_moved, shifted(before, 2) + skip)
        return after, after

    start = jnp.where(jnp.arange(states.shape[1]) == first[:, None], 0, IMPOSSIBLE)
    return jax.lax.scan(advance, start, emissions.swapaxes(0, 1), unroll=UNROLLED)[1].swapaxes(0, 1)
