"""DeepXDE on PyTorch, after its own demos: Adam, then L-BFGS until the time is spent, in double precision.

The network is evaluated along the way, with the clock stopped.
"""

import time
from typing import Any

import deepxde as dde  # type: ignore[import-not-found, import-untyped, unused-ignore]
import numpy as np
import torch  # type: ignore[import-not-found, unused-ignore]
from formulas import HELMHOLTZ_BOXES, HELMHOLTZ_SOURCE
from peer_run import Answer, Array, hand_back, request

Tensor = Any
Model = Any
CHECKPOINTS = 40
LARGEST_ADAM_SHARE = 0.25
LBFGS_STEPS_A_CALL = 100
"""Callbacks run only between calls, and the default of 1,000 would overrun the time."""


def burgers(layers: list[int], inside: int) -> Model:
    def residual(x: Tensor, u: Tensor) -> Tensor:
        u_x, u_t = (dde.grad.jacobian(u, x, i=0, j=axis) for axis in range(2))
        return u_t + u * u_x - 0.01 / np.pi * dde.grad.hessian(u, x, i=0, j=0)

    domain = dde.geometry.GeometryXTime(dde.geometry.Interval(-1, 1), dde.geometry.TimeDomain(0, 1))
    conditions = [
        dde.icbc.DirichletBC(domain, lambda _: 0, lambda _, on_wall: on_wall),
        dde.icbc.IC(domain, lambda x: -np.sin(np.pi * x[:, :1]), lambda _, at_start: at_start),
    ]
    data = dde.data.TimePDE(domain, residual, conditions, num_domain=inside, num_boundary=80, num_initial=160)
    return dde.Model(data, dde.nn.FNN([2, *layers, 1], "tanh", "Glorot normal"))


def helmholtz(layers: list[int], inside: int) -> Model:
    """The boundary condition is built into the network."""
    low, high = HELMHOLTZ_BOXES["helmholtz-2d"]

    def residual(x: Tensor, u: Tensor) -> Tensor:
        u_xx, u_yy = (dde.grad.hessian(u, x, i=axis, j=axis) for axis in range(2))
        return u_xx + u_yy + u - HELMHOLTZ_SOURCE * torch.sin(2 * np.pi * x.detach()).prod(1, keepdim=True)

    def vanish_on_boundary(x: Tensor, u: Tensor) -> Tensor:
        bubble = (x - low) * (high - x)
        return u * bubble[:, :1] * bubble[:, 1:]

    domain = dde.geometry.Rectangle([low, low], [high, high])
    data = dde.data.PDE(domain, residual, [], num_domain=inside, num_boundary=4 * round(inside**0.5))
    network = dde.nn.FNN([2, *layers, 1], "sin", "Glorot uniform")
    network.apply_output_transform(vanish_on_boundary)
    return dde.Model(data, network)


class Stopwatch(dde.callbacks.Callback):  # type: ignore[misc, unused-ignore]
    """Ends training at `deadline`, and keeps the network's values every `interval` seconds and at the end."""

    def __init__(self, points: Array, interval: float) -> None:
        super().__init__()
        self.points, self.interval = points, interval
        self.deadline = 0.0
        self.answers: list[Answer] = []
        self.start = time.perf_counter()

    def on_epoch_end(self) -> None:
        seconds = time.perf_counter() - self.start
        self.model.stop_training = seconds >= self.deadline
        if seconds >= self.interval * (len(self.answers) + 1) and not self.model.stop_training:
            self.on_train_end()

    def on_train_end(self) -> None:
        seconds = time.perf_counter() - self.start
        label = f"{self.model.opt_name}, step {self.model.train_state.step}"
        self.answers.append(Answer(label, seconds, self.model.predict(self.points)[:, 0]))
        self.start = time.perf_counter() - seconds


def train(
    problem: str, points: Array, seconds: float, layers: list[int], inside: int, adam_steps: int
) -> list[Answer]:
    dde.config.set_default_float("float64")
    dde.config.set_random_seed(1)
    dde.optimizers.set_LBFGS_options(gtol=0, maxiter=10**9)
    dde.optimizers.LBFGS_options.update(iter_per_step=LBFGS_STEPS_A_CALL, fun_per_step=2 * LBFGS_STEPS_A_CALL)
    model = {"burgers": burgers, "helmholtz-2d": helmholtz}[problem](layers, inside)
    model.compile("adam", lr=1e-3, verbose=0)  # Before the clock starts, as it imports much of PyTorch.

    stopwatch = Stopwatch(points, seconds / CHECKPOINTS)
    stopwatch.deadline = LARGEST_ADAM_SHARE * seconds
    model.train(iterations=adam_steps, callbacks=[stopwatch], verbose=0)
    stopwatch.deadline = seconds
    model.compile("L-BFGS", verbose=0)
    model.train(callbacks=[stopwatch], verbose=0)
    return stopwatch.answers


def main() -> None:
    problem, (setting,), points = request()
    hand_back(train(problem, points, **setting))


if __name__ == "__main__":
    main()
