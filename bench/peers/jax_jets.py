"""The step in compiled JAX, with hand-written jets: u, u_x, u_t and u_xx go through one product."""

# mypy: allow-untyped-calls

from functools import partial
from typing import Any

import jax  # type: ignore[import-not-found, unused-ignore]
import jax.numpy as jnp  # type: ignore[import-not-found, unused-ignore]
from burgers_step import CHECKED_STEPS, LEARNING_RATE, VISCOSITY, job_from_arguments, report, seconds_per_step

Array = Any
Tree = Any


def activate(activation: str, z: Array) -> Array:
    if activation == "tanh":
        value = jnp.tanh(z[0])
        slope = 1 - value * value
        curvature = -2 * value * slope
    else:
        value, slope = jnp.sin(z[0]), jnp.cos(z[0])
        curvature = -value
    return jnp.stack([value, slope * z[1], slope * z[2], slope * z[3] + curvature * z[1] * z[1]])


def burgers_loss(layers: Tree, points: Array, activation: str) -> Array:
    along_x, along_t = (jnp.broadcast_to(row, points.shape) for row in jnp.eye(2))
    jets = jnp.stack([points, along_x, along_t, jnp.zeros_like(points)])
    carries_bias = jnp.array([1.0, 0.0, 0.0, 0.0])[:, None, None]
    for index, (weights, biases) in enumerate(layers):
        jets = jets @ weights + carries_bias * biases
        if index + 1 < len(layers):
            jets = activate(activation, jets)
    u, u_x, u_t, u_xx = jets
    return jnp.mean((u_t + u * u_x - VISCOSITY * u_xx) ** 2)


def adam_step(state: Tree, points: Array, activation: str) -> tuple[Tree, Array]:
    layers, mean, square, count = state
    loss, gradient = jax.value_and_grad(burgers_loss)(layers, points, activation)
    count += 1
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
    square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
    rate, correction = LEARNING_RATE / (1 - 0.9**count), 1 / (1 - 0.999**count)
    layers = jax.tree.map(
        lambda w, m, s: w - rate * m / (jnp.sqrt(s * correction) + 1e-8), layers, mean, square
    )
    return (layers, mean, square, count), loss


def main() -> None:
    job = job_from_arguments()
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", job.device)
    points = jnp.array(job.points)
    layers = [(jnp.array(weights), jnp.array(biases)) for weights, biases in job.layers]
    zeros = jax.tree.map(jnp.zeros_like, layers)
    start = (layers, zeros, zeros, jnp.zeros(()))
    step = jax.jit(partial(adam_step, activation=job.activation))

    def call_each_step(steps: int) -> list[Array]:
        state, losses = start, []
        for _ in range(steps):
            state, loss = step(state, points)
            losses.append(loss)
        jax.block_until_ready(state)
        return losses

    # Steps may be called one by one, or compiled into one loop. JAX gets the faster of the two.
    loop = jax.jit(lambda first, at: jax.lax.scan(lambda state, _: step(state, at), first, length=job.steps))
    seconds = min(
        seconds_per_step(call_each_step, job.steps),
        seconds_per_step(lambda _: jax.block_until_ready(loop(start, points)), job.steps),
    )
    report(seconds, [float(loss) for loss in call_each_step(CHECKED_STEPS)])


if __name__ == "__main__":
    main()
