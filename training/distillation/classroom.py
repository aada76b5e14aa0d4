"""The training step of a teacher and its students, who all learn from the same batch."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import keras
import numpy as np

from training.distillation import muon
from training.distillation.alignment import frame_targets
from training.distillation.muon import Arrays
from training.distillation.supply import Rows

TEACHERS_SAY = 0.7  # the share of a student's targets that is the teacher's reading; the rest is the labels
TEACHERS_START = 1000  # steps over which its say grows, as it begins by knowing nothing


class State(NamedTuple):
    """Of one network."""

    weights: Arrays
    statistics: Arrays  # of batch normalisation, and dropout's seeds
    means: Arrays
    squares: Arrays


class Classroom:
    def __init__(self, networks: Sequence[keras.Model]) -> None:
        """The first is the teacher."""
        precision = "mixed_bfloat16" if jax.default_backend() == "gpu" else "float32"
        self._device = jax.devices()[0]
        self.setup = f"{self._device.device_kind} with JAX, precision {precision}"
        self._networks, self._working = networks, [_working_copy(each, precision) for each in networks]
        self.states = jax.device_put(list(map(_first_state, self._working)), self._device)
        self._step, self._best = jax.jit(self._learnt, donate_argnums=0), jax.jit(self._best_classes)

    def step(self, rows: Rows, rate: float, number: int) -> jax.Array:
        """Returns at once, with each network's loss a character still to be worked out."""
        self.states, losses = self._step(self.states, rows, rate, float(number))
        return losses

    def best_classes(self, ink: np.ndarray) -> np.ndarray:
        """Of shape (networks, rows, frames)."""
        return np.asarray(self._best(self.states, ink))

    def arrays(self) -> list[np.ndarray]:
        return jax.device_get(jax.tree.leaves(self.states))

    def restore(self, arrays: Sequence[np.ndarray]) -> None:
        self.states = jax.device_put(
            jax.tree.unflatten(jax.tree.structure(self.states), arrays), self._device
        )

    def update_networks(self) -> None:
        for network, working, state in zip(self._networks, self._working, self.states, strict=True):
            variables = working.trainable_variables + working.non_trainable_variables
            for variable, value in zip(variables, state.weights + state.statistics, strict=True):
                variable.assign(np.asarray(value))
            network.set_weights(working.get_weights())

    def _best_classes(self, states: list[State], ink: jax.Array) -> jax.Array:
        pairs = zip(self._working, states, strict=True)
        logits = [network.stateless_call(*state[:2], ink / 255)[0] for network, state in pairs]
        return jnp.stack(logits).argmax(axis=-1)

    def _learnt(
        self, states: list[State], rows: Rows, rate: jax.Array, number: jax.Array
    ) -> tuple[list[State], jax.Array]:
        def loss(weights: list[Arrays]) -> tuple[jax.Array, tuple]:
            outputs = [
                network.stateless_call(own, state.statistics, rows.ink / 255, training=True)
                for network, own, state in zip(self._working, weights, states, strict=True)
            ]
            logs = jax.nn.log_softmax(jnp.stack([logits for logits, _ in outputs]))
            fixed = jax.lax.stop_gradient(logs)
            # All align the labels together, so that they put each character at the same frame.
            aligned = frame_targets(jax.nn.logsumexp(fixed, axis=0), rows.labels, rows.counts)
            say = TEACHERS_SAY * jnp.minimum(number / TEACHERS_START, 1)
            taught = (1 - say) * aligned + say * jnp.exp(fixed[0])
            total = -(aligned * logs[0]).sum() - (taught * logs[1:]).sum()
            losses = -(aligned * fixed).sum(axis=(1, 2, 3)) / rows.counts.sum()
            return total / rows.counts.sum(), (losses, [statistics for _, statistics in outputs])

        gradients, (losses, statistics) = jax.grad(loss, has_aux=True)([state.weights for state in states])
        later = []
        for state, own, measured in zip(states, gradients, statistics, strict=True):
            weights, *moments = muon.updated(state.weights, state.means, state.squares, own, rate, number)
            later.append(State(weights, measured, *moments))
        return later, losses


class _ShiftedSum(keras.layers.DepthwiseConv1D):
    """The same result from arithmetic that XLA fuses, where a grouped convolution would go to cuDNN."""

    def call(self, inputs: jax.Array) -> jax.Array:
        taps, frames = self.kernel.value[..., 0], inputs.shape[1]
        padded = jnp.pad(inputs, ((0, 0), (len(taps) // 2, len(taps) // 2), (0, 0)))
        terms = (padded[:, at : at + frames].astype("float32") * taps[at] for at in range(len(taps)))
        return sum(terms, self.bias.value).astype(inputs.dtype)


def _working_copy(network: keras.Model, precision: str) -> keras.Model:
    def copy_layer(layer: keras.Operation) -> keras.Operation:
        if not isinstance(layer, keras.Layer):
            return layer
        kind = _ShiftedSum if isinstance(layer, keras.layers.DepthwiseConv1D) else type(layer)
        is_head = layer is network.layers[-1]
        return kind.from_config({**layer.get_config(), "dtype": "float32" if is_head else precision})

    copy = keras.models.clone_model(network, clone_function=copy_layer)
    copy.set_weights(network.get_weights())
    return copy


def _first_state(network: keras.Model) -> State:
    weights = [np.asarray(variable) for variable in network.trainable_variables]
    statistics = [np.asarray(variable) for variable in network.non_trainable_variables]
    zeros = ([np.zeros_like(weight) for weight in weights] for _ in range(2))
    return State(weights, statistics, *zeros)
