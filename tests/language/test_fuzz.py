"""Any text gives a circuit that runs, or an error that names its place.

For a long search, guided by coverage: pip install atheris; python -m tests.language.test_fuzz -max_total_time=600
"""

import re
import sys
import warnings
from random import Random

import pytest

import neurocomp as nc

VOCABULARY = r"""
input target param const output loss converter derivative for in range ~ uniform normal = += + - * / ** ^ @ // % , ; :
( ) [ ] { } . .T ... None axis= # 0 1 -1 0.5 [0] [::-1] x w a h k f s y sum( max( f( h.0 é ² \ ' "
"""
WORDS = [*VOCABULARY.split(), "\n"]

# Each _ is filled with a form or an atom, so that values of every kind come to every place.
PREAMBLE = "input x[3]\nparam w[2, 3] = 1, a = 2\nconst c = [1, 0]\nconverter f(s) = s * s\nh = x; s = 1; k = 0.1 * 3"
ATOMS = ("x", "w", "a", "c", "h", "s", "k", "0", "1", "2", "-1", "0.5", "1e308", "1e-320", "1e15", "[]", "pi")
FORMS = """
(_+_) (_-_) (_*_) (_/_) (_**_) (_@_) (_//_) (_%_) (-_) (_,_) (_,) [_] [_,_] (_).T _[_] _[_,_] _[_:_] _[::_] _[None,_]
_[...,_] sum(_) mean(_,axis=_) softmax(_,axis=_) logsumexp(_) zeros(_) ones(_,_) arange(_) arange(_,_,_) concat(_)
concat(_,_,axis=_) reshape(_,_) reshape(_,_,_) len(_) grad(_,_) max(_,_) log(_) f(_) f(axis=_)
"""
LINES = """
h = _ | h *= _ | h[_] = _ | h[_][_] += _ | h[_:_, _] = _ | s[_] = _ | output y = _ | output h[_]
param p[_] = _; h = p | const p = _; h = p | const p[_, _] = _ | param p[_] ~ uniform(_, _) | input p ~ normal(_, _)
for i in _ { h = h + i } | for i in range(_, _, _) { h[i] = _ } | converter g(s) = _; h = g(a)
converter g(s, k) = _; h = g(a, _) | derivative f(s) = _; h = f(a) | derivative max(s, k) = _, _; h = max(a, _)
"""


def generated(chance):
    def filled(form, odds):
        return re.sub(
            "_", lambda _: filled(chance.choice(FORMS.split() if chance.random() < odds else ATOMS), odds / 2), form
        )

    lines = chance.choices(re.split(r" \| |\n", LINES.strip()), k=chance.choice((1, 1, 2)))
    return "\n".join([PREAMBLE, *(filled(line, 0.6) for line in lines), "loss E = sum(reshape(h, -1)) * a"])


def mutated(chance, text):
    words = re.findall(r"[\w.]+|\*\*|[+*]=|\S|\n", text)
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


@pytest.mark.parametrize("seed", range(3))
def test_any_value_in_any_place(seed):
    chance = Random(seed)
    assert sum(is_accepted(generated(chance)) for _ in range(300)) > 30


@pytest.mark.parametrize("example", ["broyden", "recurrent", "textbook"])
def test_any_word_in_any_place(example):
    chance, text = Random(0), re.sub("#.*", "", nc.load(example).text)
    assert sum(is_accepted(mutated(chance, text)) for _ in range(400)) > 10


if __name__ == "__main__":
    import atheris

    def mutate(data, size, seed):
        chance, text = Random(seed), data.decode(errors="replace")
        return chance.choice([atheris.Mutate(data, size), mutated(chance, text).encode(), generated(chance).encode()])[
            :size
        ]

    with atheris.instrument_imports(include=["neurocomp.language", "neurocomp.circuit"]):
        nc.load("xor")
    atheris.Setup(sys.argv, lambda data: is_accepted(data.decode(errors="replace")), custom_mutator=mutate)
    atheris.Fuzz()
