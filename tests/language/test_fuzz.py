"""Any text gives a circuit that runs, or an error that names its place.

For a long search, guided by coverage: pip install atheris; python -m tests.language.test_fuzz -max_total_time=600
"""

import re
import sys
import warnings
from random import Random

import pytest

import neurocomp as nc

WORDS = (
    r"""
input target param const output loss converter derivative for in range ~ uniform normal = += + - * / ** ^ @ // % , ; :
( ) [ ] { } . .T ... None axis= # pi 0 1 2 -1 0.5 1e308 1e-320 1e18 [] () [1,2] [[0]] [0] [::-1] [None] x w a h k f s y
sum( mean( softmax( logsumexp( zeros( ones( arange( concat( reshape( len( grad( max( sin( f( h.0 é ² \ ' "
""".split()
    + ["\n"]
)
SAMPLES = [
    "const n = 2\ninput x[n] = [1, 2]\nparam w[n, n] ~ uniform(-1, 1)\noutput y = softmax(w @ x, axis=0)[::-1]\nloss E = y[0]^2",
    "converter f(s) = s / (1 + abs(s))\nderivative f(s) = 1 / 3\nparam a = pi\nloss E = grad(f(a) * a, a)",
    "converter f(s, k) = max(s, k * 2)\nderivative f(s, k) = 1, k\nparam a ~ normal(0, 1)\noutput y = f(a, [1, 2])",
    "param x[3] = -1\nh = zeros(2, 3)\nfor k in range(0, 2) { h[k, 1:] += x[:-1] / 2 }\noutput h",
    "param x = arange(1, 7, 1)\nw = reshape(x, 2, -1).T\nfor h in w { y = concat(h, [len(w) % 2], mean(w)) }\noutput y",
]


def mutated(chance, text=""):
    words = re.findall(r"[\w.]+|\*\*|\+=|\S|\n", text if len(text) > 40 else chance.choice(SAMPLES))
    for _ in range(chance.choice((1, 1, 2, 3))):
        place = chance.randrange(len(words) + 1)
        words[place : place + chance.choice((0, 1, 1, 2))] = chance.choices(WORDS, k=chance.choice((0, 1, 1, 2)))
    return " ".join(words)


def is_accepted(text):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            circuit = nc.parse(text)
        except nc.NeurocompError as error:
            if not re.match(r"<text>:\d+:\d+: .+\n.*\n +\^$", str(error)):
                raise
            return False
        if len(circuit.graph) < 1000:
            nc.Emulator(circuit.with_values(dict.fromkeys(circuit.sources, 0.5)), engine="tokens").run()
    return True


@pytest.mark.parametrize("seed", range(4))
def test_mutated_files(seed):
    assert all(map(is_accepted, SAMPLES))
    chance = Random(seed)
    assert sum(is_accepted(mutated(chance)) for _ in range(1000)) > 20


if __name__ == "__main__":
    import atheris

    def mutate(data, size, seed):
        chance = Random(seed)
        return (
            atheris.Mutate(data, size)
            if chance.random() < 0.3
            else mutated(chance, data.decode(errors="replace")).encode()[:size]
        )

    with atheris.instrument_imports(include=["neurocomp.language", "neurocomp.circuit"]):
        nc.parse(SAMPLES[0])
    atheris.Setup(sys.argv, lambda data: is_accepted(data.decode(errors="replace")), custom_mutator=mutate)
    atheris.Fuzz()
