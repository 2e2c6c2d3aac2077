"""The reference networks in JAX, with lax.scan. They omit dropout and local response
normalization, which favors JAX.

Each builder returns the weights, and a function of them and inputs shaped (batch, steps, channels).
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from networks import Network

WeightsAndForward = tuple[Any, Callable[[Any, Any], Any]]


def init_matrix(*shape: int) -> Any:
    values = np.random.default_rng(1).uniform(-1, 1, shape) / np.sqrt(shape[-2])
    return jnp.asarray(values, jnp.float32)


def init_dense_weights(inputs: int, units: int) -> Any:
    return init_matrix(inputs, units), jnp.zeros(units)


def apply_dense(weights: Any, x: Any) -> Any:
    return x @ weights[0] + weights[1]


def apply_lstm_layer(weights: Any, x: Any) -> Any:
    """x and the result are (steps, batch, width)."""
    projection, recurrent = weights

    def advance_state(state: Any, projected: Any) -> Any:
        h, c = state
        i, f, g, o = jnp.split(projected + h @ recurrent, 4, axis=-1)
        c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
        h = jax.nn.sigmoid(o) * jnp.tanh(c)
        return (h, c), h

    zeros = jnp.zeros((x.shape[1], recurrent.shape[0]))
    return jax.lax.scan(advance_state, (zeros, zeros), apply_dense(projection, x))[1]


def build_lstm(network: Network) -> WeightsAndForward:
    def run_forward(weights: Any, x: Any) -> Any:
        states = apply_lstm_layer(weights[1], apply_lstm_layer(weights[0], x.swapaxes(0, 1)))
        return apply_dense(weights[2], states[-1])

    n, m = network.units, network.second_units
    first = init_dense_weights(network.channels, 4 * n), init_matrix(n, 4 * n)
    second = init_dense_weights(n, 4 * m), init_matrix(m, 4 * m)
    return (first, second, init_dense_weights(m, network.outputs)), run_forward


def init_gru_weights(inputs: int, units: int) -> Any:
    return init_dense_weights(inputs, 3 * units), init_dense_weights(units, 3 * units)


def apply_gru_cell(recurrent: Any, h: Any, projected: Any) -> Any:
    x_reset, x_update, x_new = jnp.split(projected, 3, axis=-1)
    h_reset, h_update, h_new = jnp.split(apply_dense(recurrent, h), 3, axis=-1)
    new = jnp.tanh(x_new + jax.nn.sigmoid(x_reset + h_reset) * h_new)
    return new + jax.nn.sigmoid(x_update + h_update) * (h - new)


def apply_gru_layer(weights: Any, x: Any, reverse: bool = False) -> Any:
    def advance_state(h: Any, projected: Any) -> Any:
        h = apply_gru_cell(weights[1], h, projected)
        return h, h

    zeros = jnp.zeros((x.shape[1], weights[1][0].shape[0]))
    return jax.lax.scan(advance_state, zeros, apply_dense(weights[0], x), reverse=reverse)[1]


def apply_convolution(weights: Any, x: Any) -> Any:
    """x is (channel, batch, steps, inputs); all channels form one batched matrix product."""
    width, steps = weights[0].shape[1] // x.shape[3], x.shape[2]
    padded = jnp.pad(x, ((0, 0), (0, 0), (width // 2, width // 2), (0, 0)))
    patches = jnp.concatenate([padded[:, :, k:][:, :, :steps] for k in range(width)], axis=-1)
    return jnp.einsum("cbtk,ckf->cbtf", patches, weights[0]) + weights[1]


def build_conv_bigru(network: Network) -> WeightsAndForward:
    def apply_max_pool(x: Any) -> Any:
        return jax.nn.relu(jnp.maximum(x[:, :, ::2], x[:, :, 1::2]))

    def run_forward(weights: Any, x: Any) -> Any:
        (first, second, third, skip), forward, backward, hidden, last = weights
        x = x.transpose(2, 0, 1)[..., None]
        stack = apply_convolution(
            third,
            apply_max_pool(apply_convolution(second, apply_max_pool(apply_convolution(first, x)))),
        )
        x = jax.nn.relu(stack + apply_convolution(skip, x[:, :, ::4])).transpose(2, 1, 0, 3)
        x = x.reshape(*x.shape[:2], -1)
        x = jnp.concatenate(
            [apply_gru_layer(forward, x), apply_gru_layer(backward, x, True)], axis=-1
        )
        return apply_dense(
            last, jax.nn.relu(apply_dense(hidden, x.swapaxes(0, 1).reshape(x.shape[1], -1)))
        )

    n = network.channels
    stacks = [
        (init_matrix(n, depth, filters), jnp.zeros((n, 1, 1, filters)))
        for depth, filters in ((5, 8), (24, 16), (48, 16), (1, 16))
    ]
    head = init_dense_weights(network.steps // 4 * 2 * network.units, 64), init_dense_weights(64, 1)
    return (
        stacks,
        init_gru_weights(16 * n, network.units),
        init_gru_weights(16 * n, network.units),
        *head,
    ), run_forward


def advance_gru_stack(layers: Any, states: Any, x: Any) -> Any:
    next_states = []
    for weights, h in zip(layers, states):
        x = apply_gru_cell(weights[1], h, apply_dense(weights[0], x))
        next_states.append(x)
    return next_states


def build_attention_gru(network: Network) -> WeightsAndForward:
    def run_forward(weights: Any, x: Any) -> Any:
        encoder, decoder, hidden, scores, key, query, score, output_layer = weights
        x = x.swapaxes(0, 1)

        def create_zero_states(layers: Any) -> Any:
            return [jnp.zeros((x.shape[1], layer[1][0].shape[0])) for layer in layers]

        def encode_step(states: Any, signals: Any) -> Any:
            activations = jnp.tanh(apply_dense(hidden, jnp.concatenate([signals, states[-1]], 1)))
            states = advance_gru_stack(
                encoder, states, signals * jax.nn.softmax(apply_dense(scores, activations))
            )
            return states, states[-1]

        encoded = jax.lax.scan(encode_step, create_zero_states(encoder), x[:, :, 1:])[1]
        keys = apply_dense(key, encoded)

        def decode_step(states: Any, target: Any) -> Any:
            attention_weights = jax.nn.softmax(jnp.tanh(keys + states[-1] @ query) @ score, 0)
            context = (attention_weights * encoded).sum(0)
            return (
                advance_gru_stack(decoder, states, jnp.concatenate([context, target], 1)),
                context,
            )

        states, contexts = jax.lax.scan(decode_step, create_zero_states(decoder), x[:, :, :1])
        return apply_dense(output_layer, jnp.concatenate([states[-1], contexts[-1]], 1))

    n, units = network.channels - 1, network.units
    sizes = [n, 32, n, n, n, n, n]
    encoder = [init_gru_weights(a, b) for a, b in zip(sizes, sizes[1:])]
    decoder = [init_gru_weights(units if i else n + 1, units) for i in range(5)]
    nets = (
        init_dense_weights(2 * n, 32),
        init_dense_weights(32, n),
        init_dense_weights(n, 32),
        init_matrix(units, 32),
    )
    return (
        encoder,
        decoder,
        *nets,
        init_matrix(32, 1),
        init_dense_weights(units + n, 1),
    ), run_forward


def build_residual_gru(network: Network) -> WeightsAndForward:
    def run_forward(weights: Any, x: Any) -> Any:
        x = apply_gru_layer(weights[0], x.swapaxes(0, 1))
        for i in (1, 3):
            x = jax.nn.relu(
                x + apply_gru_layer(weights[i + 1], jax.nn.relu(apply_gru_layer(weights[i], x)))
            )
        return apply_dense(weights[5], x[-1])

    n = network.units
    return [
        *(init_gru_weights(n if i else 1, n) for i in range(5)),
        init_dense_weights(n, 1),
    ], run_forward


BUILDERS = {
    "conv-bigru": build_conv_bigru,
    "lstm": build_lstm,
    "attention-gru": build_attention_gru,
    "residual-gru": build_residual_gru,
}
