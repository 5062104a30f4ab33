"""The step in PyTorch, with hand-written jets: u, u_x, u_t and u_xx go through one product."""

from collections.abc import Callable
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]
from burgers_step import (
    CHECKED_STEPS,
    LEARNING_RATE,
    VISCOSITY,
    Job,
    job_from_arguments,
    report,
    seconds_per_step,
)

Tensor = Any


def activate(activation: str, z: Tensor, biases: Tensor) -> Tensor:
    z, z_x, z_t, z_xx = z.unbind()
    z = z + biases
    if activation == "tanh":
        value = torch.tanh(z)
        slope = 1 - value * value
        curvature = -2 * value * slope
    else:
        value, slope = torch.sin(z), torch.cos(z)
        curvature = -value
    return torch.stack([value, slope * z_x, slope * z_t, slope * z_xx + curvature * z_x * z_x])


def burgers_loss(layers: list[tuple[Tensor, Tensor]], jets: Tensor, activation: str) -> Tensor:
    *hidden, (last_weights, last_bias) = layers
    for weights, biases in hidden:
        jets = activate(activation, jets @ weights, biases)
    u, u_x, u_t, u_xx = (jets @ last_weights).unbind()
    return torch.mean((u_t + (u + last_bias) * u_x - VISCOSITY * u_xx) ** 2)


def measure(job: Job, loss_of: Callable[..., Tensor]) -> tuple[float, list[float]]:
    def tensor(values: object, trained: bool = False) -> Tensor:
        return torch.tensor(values, dtype=torch.float64, device=job.device, requires_grad=trained)

    points = tensor(job.points)
    jets = torch.stack([points, *(tensor(row).expand_as(points) for row in [[1, 0], [0, 1], [0, 0]])])
    layers = [(tensor(weights, True), tensor(biases, True)) for weights, biases in job.layers]
    optimizer = torch.optim.Adam([part for layer in layers for part in layer], lr=LEARNING_RATE, fused=True)

    def run(steps: int) -> list[float]:
        losses = []
        for _ in range(steps):
            optimizer.zero_grad()
            loss = loss_of(layers, jets, job.activation)
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
        return [float(loss) for loss in torch.stack(losses).cpu()]

    first_losses = run(CHECKED_STEPS)
    return seconds_per_step(run, job.steps), first_losses


def main() -> None:
    job = job_from_arguments()
    # PyTorch gets the faster of eager and compiled.
    report(*min(measure(job, loss) for loss in [burgers_loss, torch.compile(burgers_loss, fullgraph=True)]))


if __name__ == "__main__":
    main()
