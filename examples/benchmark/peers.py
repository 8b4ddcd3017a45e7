"""Times the training step of BenchmarkStep in JAX and in PyTorch, on the CPU.

    python peers.py

Both get an easier task than the Go benchmark: a fixed uniform grid, so that the hats
of every level are array slices, with no tree, no resampling and a plain square penalty.
"""

import statistics
import time

import jax
import jax.numpy as jnp
import numpy as np
import torch

SIZES = [(1024, 16, 6), (4096, 16, 6), (4096, 32, 3), (16384, 32, 3), (16384, 128, 4)]
RATE = 1e-3


def grid(side):
    """Cell centres (t, x) on [-1, 1]², with the shape (side, side, 2)."""
    line = np.linspace(-1 + 1 / side, 1 - 1 / side, side, dtype=np.float32)
    return np.dstack([np.repeat(line[:, None], side, 1), np.repeat(line[None, :], side, 0)])


def initial_layers(width, depth):
    random, fan_in, layers = np.random.default_rng(1), 2, []
    for fan_out in [width] * depth + [1]:
        matrix = random.standard_normal((fan_in, fan_out), dtype=np.float32) * fan_in**-0.5
        layers.append((matrix, np.zeros(fan_out, dtype=np.float32)))
        fan_in = fan_out
    return layers


def finest_residual(density, flux):
    """The weak residual under the hat of each inner vertex, from the four cells around it."""
    rising, falling = density + flux, density - flux
    return (rising[1:, 1:] - rising[:-1, :-1] + falling[1:, :-1] - falling[:-1, 1:]) / (2 * len(density))


def coarsen(residual):
    """A coarse hat is the fine ones around it, weighted by ½, 1, ½ along each axis."""
    for _ in range(2):
        residual = (0.5 * residual[:-2:2] + residual[1:-1:2] + 0.5 * residual[2::2]).T
    return residual


def cost(layers, points, tanh, relu):
    values = points.reshape(-1, 2)
    for matrix, bias in layers[:-1]:
        values = tanh(values @ matrix + bias)
    u = (values @ layers[-1][0] + layers[-1][1]).reshape(points.shape[:2])
    weak, produced = finest_residual(u, u**2 / 2), finest_residual(u**2 / 2, u**3 / 3)
    total = ((u[0] - (points[0, :, 1] < 0) * 1.0) ** 2).mean()
    for level in range(len(u).bit_length() - 1):
        if level:
            weak, produced = coarsen(weak), coarsen(produced)
        total = total + (weak**2).sum() + (relu(produced) ** 2).sum()
    return total


def with_torch(layers, points):
    layers = [tuple(torch.from_numpy(a.copy()).requires_grad_() for a in layer) for layer in layers]
    solver = torch.optim.Adam([a for layer in layers for a in layer], lr=RATE, fused=True)
    points = torch.from_numpy(points)
    while True:
        solver.zero_grad()
        cost(layers, points, torch.tanh, torch.relu).backward()
        yield solver.step()


def with_jax(layers, points):
    @jax.jit
    def advance(layers, mean, square, points):
        gradient = jax.grad(cost)(layers, points, jnp.tanh, jax.nn.relu)
        mean = jax.tree.map(lambda m, g: m + 0.1 * (g - m), mean, gradient)
        square = jax.tree.map(lambda s, g: s + 0.01 * (g**2 - s), square, gradient)
        return jax.tree.map(lambda w, m, s: w - RATE * m / (s**0.5 + 1e-8), layers, mean, square), mean, square

    zeros = jax.tree.map(jnp.zeros_like, layers)
    state, points = (layers, zeros, zeros), jnp.asarray(points)
    while True:
        state = jax.block_until_ready(advance(*state, points))
        yield


def median_milliseconds(steps, seconds=3):
    for _ in range(20):  # Compilation and warm-up.
        next(steps)
    ticks = [time.perf_counter()]
    while ticks[-1] < ticks[0] + seconds:
        next(steps)
        ticks.append(time.perf_counter())
    return 1000 * statistics.median(np.diff(ticks))


if __name__ == "__main__":
    for count, width, depth in SIZES:
        task = initial_layers(width, depth), grid(round(count**0.5))
        print(
            f"points={count}/width={width}/layers={depth}",
            f"JAX {median_milliseconds(with_jax(*task)):.2f} ms",
            f"PyTorch {median_milliseconds(with_torch(*task)):.2f} ms",
        )
