"""Every formula is also Python, so NumPy says what it must give."""

from random import Random

import numpy as np
import pytest
from scipy import special

import neurocomp as nc
from tests.language.running import value

ARRAYS = {
    name: np.random.default_rng(seed).uniform(0.5, 2, shape)
    for seed, (name, shape) in enumerate(
        {"a": (), "b": (), "u": (3,), "v": (3,), "m": (2, 3), "q": (3, 3), "c": (2, 3, 3)}.items()
    )
}
SAME_NAMES = ("tanh", "exp", "log", "sqrt", "sin", "cos", "atan", "abs", "pi", "arange", "reshape", "zeros", "ones")
NUMPY = {name: getattr(np, name) for name in SAME_NAMES} | {
    "sigmoid": special.expit,
    "relu": lambda x: np.maximum(x, 0),
    "softplus": lambda x: np.logaddexp(0, x),
    "step": lambda x: np.heaviside(x, 0),
    "max": np.maximum,
    "min": np.minimum,
    "sum": lambda x, axis=-1: np.sum(x, axis),
    "mean": lambda x, axis=-1: np.mean(x, axis),
    "softmax": lambda x, axis=-1: special.softmax(x, axis),
    "logsumexp": lambda x, axis=-1: special.logsumexp(x, axis),
    "concat": lambda *parts, axis=0: np.concatenate([np.atleast_1d(part) for part in parts], axis),
}


def declared(word):
    return "\n".join(f"{word} {name} = {array.tolist()}" for name, array in ARRAYS.items())


def by_numpy(formula):
    return np.asarray(eval(formula.replace("^", "**"), NUMPY | ARRAYS), float)


FORMULAS = """
a + b * a - b / a; a - b - a; a - (b - a); a / b / a; a / b * a; -a**2; (-a)**2; 2**-a; a**b**a; a^2; -a^b*2; --a; +a
a * -b; -(a + b); 1 - u; u + m; m * u; u / m; m ** u; 2 ** u; u ** 0.5; u ** [1, 2, 3]; u / [1, 2, 4]; u / 3; 3 / u
u @ v; m @ u; u @ q; m @ q; c @ q; q @ c; c @ c; c @ u; u @ c; m @ q @ u; m @ u * 2; 2 * m @ u; -m @ u + a; m.T @ m; c.T
u[0]; u[-1]; u[1:]; u[:-1]; u[::2]; u[::-1]; u[5::-2]; u[:10]; m[1]; m[1, 2]; m[1][2]; m[:, 0]; m[-1, 1:]; c[..., 0]
u[:, None] * v; c[None, 0, ..., None]; u[[2, 0, 0]]; q[[0, 1], [1, 2]]; c[:, [0, 2]]; u[arange(2) + 1]; u[7 // 2 % 2]
[a, 2, b]; [u, v]; [[a, 1], [2, b * b]]; [u, [1, 2, a]]; concat(u, v); concat([0], u, a); concat(m, m, axis=1)
reshape(m, (3, 2)); reshape(c, -1); reshape(m, [-1, 1]); zeros(3) + u; ones((2, 3)) * u; arange(3) * u
arange(1, 2, 0.25)
arange(5, 0, -2); sum(u); sum(m); sum(c, axis=1); sum(u[:0]) + a; mean(m); mean(m, axis=0); sum(u * v) + a; len(m) * a
softmax(u); softmax(1000 * m); softmax(c, axis=1); softmax(u[:1]); logsumexp(1000 * m); logsumexp(c, axis=0)
sigmoid(m); tanh(m); relu(u - 1); softplus(m); exp(m); log(m); sqrt(m); sin(m); cos(m); atan(m); abs(u - 1); step(u - 1)
max(u, v); min(m, 1); max(1, a); step(a - a); pi * a; 1e-3 * a; .5 * a; 2. * a; 1.5E+2 * a; -7 // 2 * a; -7 % 3 * a
"""


@pytest.mark.parametrize("word", ["param", "const"])
@pytest.mark.parametrize("formula", FORMULAS.strip().replace("\n", "; ").split("; "))
def test_formula(formula, word):
    np.testing.assert_allclose(value(formula, declared(word)), by_numpy(formula), rtol=1e-12, strict=True)


def random_formula(pick, depth):
    if not depth:
        return pick([*ARRAYS, "2", "0.5"])
    forms = [
        "{} + {}",
        "{} - {}",
        "{} * {}",
        "{} / {}",
        "{} @ {}",
        "-{}",
        "({})",
        "sin({})",
        "({}) ** 2",
        "max({}, {})",
    ]
    forms += ["sin({}).T", "sin({})[1]", "sin({})[::-1]", "sin({})[..., 1:]", "sin({})[None]", "mean(sin({})[None])"]
    return pick(forms).format(*(random_formula(pick, pick(range(depth))) for _ in range(2)))


def test_random_formulas_agree_with_numpy_or_are_refused_as_it_refuses_them():
    pick, refused = Random(0).choice, 0
    for _ in range(400):
        formula, declarations = random_formula(pick, 6), declared("input")
        try:
            with np.errstate(all="raise"):
                expected = by_numpy(formula)
        except (ValueError, IndexError, TypeError):
            refused += 1
            with pytest.raises(nc.NeurocompError):
                value(formula, declarations)
        else:
            if expected.size:
                np.testing.assert_allclose(
                    value(formula, declarations), expected, 1e-9, 1e-12, strict=True, err_msg=formula
                )
    assert 40 < refused < 200


@pytest.mark.parametrize(
    ("lines", "multipliers", "summators", "branches", "converters"),
    [
        ("output y = m @ u", 6, 2, 3, 0),
        ("output y = u @ v + a", 3, 1, 0, 0),
        ("output y = a + b - u[0]", 0, 1, 0, 0),
        ("s = a + b\noutput y = s + u[0]", 0, 2, 0, 0),
        ("output y = a + (b + u[0])", 0, 2, 0, 0),
        ("output y = -a", 0, 1, 0, 0),
        ("output y = a * a", 1, 0, 1, 0),
        ("output y = a / 3", 1, 0, 0, 0),
        ("output y = mean(u)", 1, 1, 0, 0),
        ("output y = [a / b, u[0] ** u[1], v[0] ** 2]", 0, 0, 0, 3),
        ("output y = sqrt(2) * (1 + 2) * a", 1, 0, 0, 0),
        ("output y = softmax(u)", 0, 3 + 1, 3 + 1 + 3 + 1, 2 + 3 + 3),
        ("output y = logsumexp(u)", 0, 3 + 1 + 1, 3 + 1, 2 + 3 + 1),
        ("converter f(s) = s / (1 + abs(s))\noutput y = f(a)", 0, 0, 0, 1),
    ],
)
def test_the_automata_are_those_written(lines, multipliers, summators, branches, converters):
    counts = nc.parse(f"{declared('param')}\n{lines}").counts["forward"]
    assert counts == {"multiplier": multipliers, "summator": summators, "branch": branches, "converter": converters}
