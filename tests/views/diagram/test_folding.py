import numpy as np
import pytest

import neurocomp as nc
from neurocomp.errors import LimitError
from tests.views.diagram.drawings import clutter, parts, perceptron


def test_a_wide_network_folds_into_boxes_with_shape_and_count():
    picture = nc.draw(perceptron(64, 64, 10))
    shown = parts(picture)
    assert shown["w1"] == ["w1 [64×64]"]
    assert shown["h1"] == ["tanh", "[64]", "h1"]
    assert sum("[64×64]" in each and "4,096" in each for each in shown.values()) == 4
    assert len(shown) < 80
    assert clutter(picture) == []


def test_a_value_is_opened_by_its_name_together_with_its_duals():
    shown = parts(nc.draw(perceptron(64, 64, 10), open="h2", cycles="backward"))
    assert {"h1", "h2[0]", "h2[9]", "back(h2)[9]"} <= shown.keys()
    assert "h2" not in shown


def test_a_loop_shows_one_turn_and_folds_the_others():
    shown = parts(nc.draw("recurrent", cycles="backward"))
    assert shown["h.2..h"][:2] == ["h.2..h", "4 more turns"]
    assert shown["back(h.2..h)"][0] == "dual of h.2..h"
    assert {"h.1", "h.2", "h.3"} & shown.keys() == {"h.1"}
    assert {"h.1", "h.2", "h.3", "h.4", "h"} <= parts(nc.draw("recurrent", open="h.2..h")).keys()
    assert "h.3[2]" in parts(nc.draw("recurrent", open="h.3"))


@pytest.mark.parametrize(
    "text",
    [
        "param x = 0.5\nh = x\nfor k in range(1000) {\nh = sin(h)\n}\nloss E = h",
        "param x[1000] = 0.5\nloss E = " + " + ".join(f"x[{n}]*x[{n}]" for n in range(1000)),
    ],
    ids=["chain", "sum"],
)
def test_every_box_of_a_long_circuit_opens_into_smaller_ones(text):
    circuit, opened, largest = nc.parse(text), [], 1001
    assert "μ = 1" in parts(nc.draw(circuit))["mu(E)"]
    for _ in range(2):
        sheet = nc.draw(circuit, open=opened, cycles="forward").sheet
        assert len(sheet.parts) < 70
        box = min((part for part in sheet.parts if part.group), key=lambda part: len(part.automata))
        assert len(box.automata) < largest
        largest = len(box.automata) // 5
        opened.append(sheet.name_of(box))


def test_an_irregular_circuit_with_unused_weights_folds_into_a_few_stretches():
    rng, b = np.random.default_rng(0), nc.Builder()
    pool = list(b.input("x", value=rng.random(8)))
    for n in range(300):
        operands = b.signal([pool[index] for index in rng.integers(len(pool), size=4)])
        pool.append(b.name(f"n{n}", b.sigmoid(b.param(f"w{n}", value=rng.random(4)) @ operands)))
    b.loss("E", b.sum(b.signal(pool[-5:])))
    assert len(parts(nc.draw(b.build()))) < 60


def test_folding_can_be_forced_either_way():
    assert "s1" in parts(nc.draw("textbook", fold=True))
    assert "f[9]" in parts(nc.draw("broyden", fold=False))


def test_a_diagram_that_is_too_large_is_refused_before_it_is_laid_out():
    with pytest.raises(LimitError, match="symbols; the limit is 4,000"):
        nc.draw("digits", fold=False)
