"""Whatever a file of working holds, it is marked or refused with a message.

For a long search, install atheris and run ``python -m tests.verify.fuzz_marking -max_total_time=60``.
"""

import re
import sys
from functools import cache
from random import Random

import neurocomp as nc

LINES = [
    "s1 = [2.7, 2.6]",
    "1. y1 ≈ 0,835; 0,826",
    "w2 = [[−2 −3]\n [2 3]]",
    "∂E/∂s3 = 2y(1-y)(y-t) = 1.57×10^-1",
    "grad(y1) = w2.T @ grad(s2)",
    "grad(y2[0], w1[:, 1:]) = outer(grad(s1), x)[:, 1:]",
    "new(w3) = w3 - rate*grad(w3)  # step",
    "back_back(w3[1]) = -0.02888, E = sum(softmax(x))²",
    "y = max(sigmoid(2.000*s3), 0)",
]
PIECES = [
    *"()[],;:=+-*/^@.#\n e0'²∂{}~%",
    *("1e308", "1e-400", "9^9^9", "[]", "...", "1/0", "[0:0]", "[::0]", "new(", "grad(", "x", "E", "rate", "for", "٣"),
]


@cache
def textbook():
    return nc.load("textbook")


def mutated(rng):
    tokens = re.findall(r"[\w.]+|.|\n", "\n".join(rng.sample(LINES, rng.randint(1, 2))))
    for _ in range(rng.randint(0, 3)):
        place = rng.randrange(len(tokens) + 1)
        tokens[place : place + rng.randint(0, 2)] = rng.choices([*PIECES, *tokens], k=rng.randint(0, 2))
    return "".join(tokens)


def mark_or_refuse(text):
    try:
        found = nc.check(textbook(), expect=text + "\n", cycles="forward", rate=0.8)
    except nc.NeurocompError:
        return False
    return bool(str(found) and found.to_json())


def main():
    import atheris

    with atheris.instrument_imports(include=["neurocomp.language", "neurocomp.verify"]):
        mark_or_refuse(LINES[0])

    def one_input(data):
        text = data[4:].decode(errors="replace")
        mark_or_refuse(mutated(Random(data[:4])) + text if data[:1] < b"\xc0" else text)

    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
