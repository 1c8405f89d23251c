"""The compiled inner loops: scoring a whole population, and moving a swarm."""

from typing import Any

import numpy as np
from numba import njit, prange

from clearwell.neural.lanes import (
    WIDTH,
    absolute,
    at_least,
    at_most,
    fma,
    item,
    load,
    log,
    repeat,
    sqrt,
    store,
    total,
)
from clearwell.neural.runtime import kernel

UNITS = TANH, LOGISTIC, GAUSSIAN = range(3)
LOSSES = SQUARED, ABSOLUTE, HUBER, LOG = range(4)
_BLOCKS_PER_SUM = 64  # how long a float32 sum runs before it is added to the float64 total

_inlined: Any = njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def pack(table: np.ndarray) -> np.ndarray:
    """Lay a table out as [block, column, row in block], with zero rows to fill the last block."""
    rows, columns = table.shape
    padded = np.zeros((-(-rows // WIDTH) * WIDTH, columns), np.float32)
    padded[:rows] = table
    return np.ascontiguousarray(padded.reshape(len(padded) // WIDTH, WIDTH, columns).transpose(0, 2, 1))


@_inlined
def _tanh(z: Any) -> Any:
    """A minimax rational fit on [-7, 7], within 3e-6 everywhere. The C library's tanh does not vectorise."""
    z = at_least(at_most(z, 7.0), -7.0)
    s = z * z
    above = fma(fma(fma(s, 3.993673908e-06, 2.292660846e-03), s, 1.232168989e-01), s, 1.0)
    below = fma(fma(fma(s, 1.439351659e-04, 2.114981540e-02), s, 4.565435201e-01), s, 1.0)
    return z * above / below


@_inlined
def _logistic(z: Any) -> Any:
    return fma(_tanh(z * 0.5), 0.5, 0.5)


@_inlined
def _exp_of_minus(z: Any) -> Any:
    """exp(-z) for z >= 0, within 3e-6: the Taylor series of exp(z / 8), inverted, to the eighth power."""
    t = at_most(z, 40.0) * 0.125
    root = 1.0 / fma(fma(fma(fma(fma(fma(t, 1 / 720, 1 / 120), t, 1 / 24), t, 1 / 6), t, 0.5), t, 1.0), t, 1.0)
    square = root * root
    fourth = square * square
    return fourth * fourth


@_inlined
def _sigmoid_layer(genes: Any, at: int, x: Any, x_at: int, inputs: int, hidden: int, unit: int, units: Any) -> None:
    biases = at + hidden * inputs
    last = hidden - 1
    for a in range(0, hidden, 4):  # four units share each load of the inputs; a short group repeats the last unit
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        za, zb = repeat(item(genes, biases + a)), repeat(item(genes, biases + b))
        zc, zd = repeat(item(genes, biases + c)), repeat(item(genes, biases + d))
        for i in range(inputs):
            column = load(x, x_at + i * WIDTH)
            za = fma(column, item(genes, at + a * inputs + i), za)
            zb = fma(column, item(genes, at + b * inputs + i), zb)
            zc = fma(column, item(genes, at + c * inputs + i), zc)
            zd = fma(column, item(genes, at + d * inputs + i), zd)
        store(units, a * WIDTH, za)
        store(units, b * WIDTH, zb)
        store(units, c * WIDTH, zc)
        store(units, d * WIDTH, zd)
    if unit == TANH:
        for h in range(hidden):
            store(units, h * WIDTH, _tanh(load(units, h * WIDTH)))
    else:
        for h in range(hidden):
            store(units, h * WIDTH, _logistic(load(units, h * WIDTH)))


@_inlined
def _gaussian_layer(genes: Any, at: int, x: Any, x_at: int, inputs: int, hidden: int, sharp: Any, units: Any) -> None:
    for h in range(hidden):
        distance = repeat(0.0)
        for i in range(inputs):
            offset = load(x, x_at + i * WIDTH) - item(genes, at + h * inputs + i)
            distance = fma(offset, offset, distance)
        store(units, h * WIDTH, _exp_of_minus(distance * item(sharp, h)))


@_inlined
def _dot(genes: Any, at: int, values: Any, values_at: int, count: int, result: Any) -> Any:
    for i in range(count):
        result = fma(load(values, values_at + i * WIDTH), item(genes, at + i), result)
    return result


@_inlined
def _loss(z: Any, target: Any, squash: bool, loss: int, delta: float) -> Any:
    if loss == LOG:
        return (at_least(z, 0.0) - z * target + log(_exp_of_minus(absolute(z)) + 1.0)) * 2.0
    error = (_logistic(z) if squash else z) - target
    if loss == SQUARED:
        return error * error
    if loss == ABSOLUTE:
        return absolute(error)
    ratio = error * (1.0 / delta)
    return error * error * 2.0 / (sqrt(fma(ratio, ratio, 1.0)) + 1.0)


@njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _score_one(genes: Any, at: int, x: Any, y: Any, weight: Any, form: Any, loss: int, delta: float) -> float:
    hidden, unit, squash, linear_path = form
    blocks, inputs, outputs = x.shape[0], x.shape[1], y.shape[1]
    second_layer = at + hidden * (inputs + 1)
    output_biases = second_layer + outputs * hidden
    units = np.empty(hidden * WIDTH, np.float32)
    sharp = np.empty(hidden, np.float32)
    if unit == GAUSSIAN:
        for h in range(hidden):
            sharp[h] = 0.5 * np.exp(-2.0 * item(genes, at + hidden * inputs + h))
    result = 0.0
    for first in range(0, blocks, _BLOCKS_PER_SUM):
        running = repeat(0.0)
        for block in range(first, min(first + _BLOCKS_PER_SUM, blocks)):
            x_at = block * inputs * WIDTH
            if unit == GAUSSIAN:
                _gaussian_layer(genes, at, x, x_at, inputs, hidden, sharp, units)
            else:
                _sigmoid_layer(genes, at, x, x_at, inputs, hidden, unit, units)
            for o in range(outputs):
                start = np.intp(0)
                z = _dot(genes, second_layer + o * hidden, units, start, hidden, repeat(item(genes, output_biases + o)))
                if linear_path:
                    z = _dot(genes, output_biases + outputs + o * inputs, x, x_at, inputs, z)
                y_at = (block * outputs + o) * WIDTH
                running = fma(_loss(z, load(y, y_at), squash != 0, loss, delta), load(weight, y_at), running)
        result += total(running)
    return result


@kernel(parallel=True)
def score_population(
    genes: Any, x: Any, y: Any, weight: Any, form: Any, loss: int, delta: float, scores: np.ndarray
) -> None:
    """Write each individual's weighted sum of losses. One thread owns an individual, so the order of sums is fixed.

    `x`, `y` and `weight` are packed; `form` is (hidden, unit, logistic output, linear path).
    """
    size = genes.shape[1]
    for individual in prange(genes.shape[0]):
        scores[individual] = _score_one(genes, np.intp(individual) * size, x, y, weight, form, loss, delta)


@_inlined
def _scramble(counter: Any) -> Any:
    """32 random bits from a counter (MurmurHash3's finaliser). It has no state, so the loop vectorises."""
    bits = np.uint32(counter)
    bits = np.uint32((bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32((bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(bits ^ (bits >> np.uint32(16)))


@kernel()
def move_swarm(
    position: Any, velocity: Any, own_best: Any, leader: Any, top_speed: Any, pulls: Any, key: np.uint32
) -> None:
    """v = w v + c1 r1 (own best - x) + c2 r2 (swarm best - x), clamped; then x += v. `pulls` is (w, c1, c2)."""
    inertia, own_pull, swarm_pull = np.float32(pulls[0]), np.float32(pulls[1] / 65535), np.float32(pulls[2] / 65535)
    size = position.shape[1]
    for particle in range(position.shape[0]):
        x, v, best = position[particle], velocity[particle], own_best[particle]
        for gene in range(size):
            bits = _scramble(np.uint32(np.uint32(particle * size + gene) * np.uint32(0x9E3779B1)) ^ key)
            r1, r2 = np.float32(np.int32(bits >> np.uint32(16))), np.float32(np.int32(bits & np.uint32(0xFFFF)))
            speed = inertia * v[gene] + own_pull * r1 * (best[gene] - x[gene])
            speed += swarm_pull * r2 * (leader[gene] - x[gene])
            speed = min(max(speed, -top_speed[gene]), top_speed[gene])
            v[gene] = speed
            x[gene] += speed
