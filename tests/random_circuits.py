"""Seeded random circuits and machines for property tests."""

import numpy as np

import neurocomp as nc
from neurocomp.hardware.machine import Units

SOFT = nc.Builder.converter("soft", lambda s: s / (1 + abs(s)))
FORMATS = ["float64", "float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"]
FIXED_FORMATS = ["q4.12", "q1.7", "q4.4", "q8.8", "q2.10", "q8.24", "q16.16"]


def moves(b):
    """Ways to make a vector of three from two, which between them use every converter, always inside its domain."""
    return [
        *(lambda u, v, f=f: f(u) for f in (b.sigmoid, b.tanh, b.relu, b.softplus, b.sin, b.cos, b.atan, b.abs, SOFT)),
        lambda u, v: b.step(u) * v,
        lambda u, v: b.exp(b.tanh(u)),
        lambda u, v: b.log(1 + u * u),
        lambda u, v: b.sqrt(u**2 + 0.5),
        lambda u, v: b.tanh(u) ** 3 / 4,
        lambda u, v: u / (2 + b.sin(v)),
        lambda u, v: (1.5 + b.cos(u)) ** b.tanh(v),
        lambda u, v: b.max(u, v + 0.03),
        lambda u, v: b.min(u, 0.3),
        lambda u, v: u * v,
        lambda u, v: u - v + 0.25,
        lambda u, v: -u,
        lambda u, v: u - v * u[::-1],
        lambda u, v: b.mean(u) * v,
        lambda u, v: b.softmax(u),
        lambda u, v: v - b.logsumexp(u),
        lambda u, v: b.concat(u[1:], [0.5]) * v[0],
    ]


def random_circuit(seed, steps=6, allowed=None):
    """Inputs x[3], a target t, shared weights w[3, 3], a[3] and c, and an unused param. `allowed` picks moves."""
    rng = np.random.default_rng(seed)
    b = nc.Builder(f"random{seed}")
    x, t = b.input("x", value=rng.uniform(-1, 1, 3)), b.target("t", value=rng.uniform(-1, 1))
    w, a = b.param("w", value=rng.uniform(-1, 1, (3, 3))), b.param("a", value=rng.uniform(-1, 1, 3))
    c = b.param("c", value=rng.uniform(-1, 1))
    b.param("unused", value=1.0)
    choices = [move for index, move in enumerate(moves(b)) if allowed is None or index in allowed]
    pool = [a, b.name("s", w @ x + a)]
    for step in range(steps):
        # The first move goes by the seed, so that consecutive seeds cover them all.
        move = choices[seed % len(choices) if step == 0 else rng.integers(len(choices))]
        value = move(pool[-1], pool[rng.integers(len(pool))])
        pool.append(b.name(f"v{step}", w @ value - c if rng.random() < 0.3 else value))
    y = b.output("y", pool[-1] * c + pool[rng.integers(len(pool))])
    b.loss("E", b.sum((y - t) ** 2) / 2)
    return b.build()


def layers(sizes, transposed=False):
    rng, b = np.random.default_rng(0), nc.Builder()
    signal = b.input("x", sizes[0])
    for layer, size in enumerate(sizes[1:]):
        weights = rng.uniform(-1, 1, (size, signal.size))
        w = b.param(f"w{layer}", value=weights.T if transposed else weights)
        signal = b.tanh((signal @ w if transposed else w @ signal) + b.param(f"b{layer}", size, 0.1))
    b.loss("E", b.sum((signal - b.target("t", sizes[-1])) ** 2) / 2)
    return b.build()


def random_network(seed):
    """Wider and less regular than `random_circuit`: dense layers either way round, sliding windows, shared weights."""
    rng, b = np.random.default_rng([seed, 2]), nc.Builder(f"network{seed}")

    def param(*shape):
        return b.param(f"w{len(made)}.{rng.integers(10**9)}", value=rng.uniform(-1, 1, shape))

    def windows(u):
        width = min(3, u.size)
        return u[np.arange(u.size - width + 1)[:, None] + np.arange(width)] @ param(width)

    def twice(u):
        w = param(u.size, u.size)
        return w @ b.tanh(w.T @ u)

    layer_kinds = [
        lambda u, n: param(n, u.size) @ u + param(n),
        lambda u, n: param(n) - u @ param(u.size, n),
        lambda u, n: (param(n, u.size) @ u)[rng.permutation(n)] * param(),
        lambda u, n: b.sum(param(n, 2) * u[rng.integers(u.size, size=(n, 2))]),
        lambda u, n: windows(u),
        lambda u, n: twice(u[:9]),
        lambda u, n: b.softmax(u) - u * param(u.size),
    ]
    made = [b.input("x", int(rng.integers(1, 20)))]
    for step in range(3):
        layer = layer_kinds[rng.integers(len(layer_kinds))](made[-1], int(rng.integers(1, 22)))
        named = (b.output if rng.random() < 0.5 else b.name)(f"s{step}", layer)
        made.append([b.tanh, b.relu, lambda u: -u, lambda u: u][rng.integers(4)](named))
    b.loss("E", b.mean((made[-1] - b.target("t", made[-1].size)) ** 2) + b.sum(made[rng.integers(3)]) / 8)
    return b.build()


def page_for(circuit, rows, seed=0):
    rng = np.random.default_rng([seed, rows])
    return {name: rng.uniform(-1, 1, (rows, *circuit.sources[name].shape)) for name in ("x", "t")}


def random_page(seed, rows):
    rng = np.random.default_rng([seed, rows])
    return {"x": rng.uniform(-1, 1, (rows, 3)), "t": rng.uniform(-1, 1, rows)}


def random_machine(seed, formats=(*FORMATS, *FIXED_FORMATS), pools=True):
    rng = np.random.default_rng([seed, 1])

    def pick(*options):
        return options[rng.integers(len(options))]

    def units(least_latency=1):
        count, interval = (pick(None, None, 1, 2, 5), pick(1, 1, 2, 3)) if pools else (None, 1)
        return Units(count, int(rng.integers(least_latency, 4)), interval)

    return nc.Machine(
        format=formats[seed % len(formats)],
        rounding=pick("even", "even", "floor", "stochastic"),
        overflow=pick("saturate", "wrap"),
        in_flight=pick(1, 2, 3, 8),
        fan_in=pick(None, 2, 3),
        multiplier=units(),
        summator=units(),
        branch=units(least_latency=0),
        converter=units(),
    )
