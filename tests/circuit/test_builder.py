import math

import networkx
import numpy as np
import pytest

import neurocomp as nc


def counts(circuit, cycle="forward"):
    return tuple(circuit.counts[cycle][kind] for kind in ("multiplier", "summator", "branch", "converter"))


def built(formula):
    b = nc.Builder()
    a, c, x, w = b.input("a", value=2), b.input("c", value=3), b.input("x", 4, 0.5), b.param("w", (3, 4), 0.25)
    b.output("y", formula(b, a, c, x, w))
    return b.build()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (lambda b, a, c, x, w: w @ x, (12, 3, 4, 0)),
        (lambda b, a, c, x, w: w @ x + a, (12, 3, 5, 0)),
        (lambda b, a, c, x, w: a + c - 1, (0, 1, 0, 0)),
        (lambda b, a, c, x, w: -a, (0, 1, 0, 0)),
        (lambda b, a, c, x, w: b.name("s", a + c) + 1, (0, 2, 0, 0)),
        (lambda b, a, c, x, w: a * a, (1, 0, 1, 0)),
        (lambda b, a, c, x, w: a / 4, (1, 0, 0, 0)),
        (lambda b, a, c, x, w: b.mean(x), (1, 1, 0, 0)),
        (lambda b, a, c, x, w: a / c, (0, 0, 0, 1)),
        (lambda b, a, c, x, w: a**3, (0, 0, 0, 1)),
        (lambda b, a, c, x, w: a * (b.signal(2) * 3 + b.exp(b.signal(1))), (1, 0, 0, 0)),
        (lambda b, a, c, x, w: b.tanh(a) + b.tanh(a), (0, 1, 1, 2)),
    ],
)
def test_the_circuit_is_the_one_written(formula, expected):
    assert counts(built(formula)) == expected


def test_numpy_functions_and_arrays_build_automata():
    matrix, values = np.arange(8.0).reshape(2, 4), np.array([0.1, -0.2, 0.3, 0.4])
    circuit = built(lambda b, a, c, x, w: np.tanh(matrix @ x) + np.maximum(x[1:3], 0))
    expected = np.tanh(matrix @ values) + np.maximum(values[1:3], 0)
    np.testing.assert_allclose(nc.Emulator(circuit).run({"x": values}).outputs["y"], expected, rtol=1e-15)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda b, a, c, x, w: x @ w, r"Shapes \[4\] and \[3, 4\] do not fit '@'"),
        (lambda b, a, c, x, w: x + w[:, 0], "cannot be broadcast"),
        (lambda b, a, c, x, w: x[4], "Bad index"),
        (lambda b, a, c, x, w: a / 0, "Division by the constant 0"),
        (lambda b, a, c, x, w: a * np.inf, "must be finite"),
        (lambda b, a, c, x, w: a if a else c, "cannot branch"),
        (lambda b, a, c, x, w: b.converter("f", lambda s: s if s > 0 else 0), "cannot branch"),
        (lambda b, a, c, x, w: b.converter("f", lambda s: math.tanh(s)), "not a number until the circuit runs"),
        (lambda b, a, c, x, w: b.converter("f", lambda s: s * a), "only its own arguments"),
        (lambda b, a, c, x, w: a ^ 2, "not \\^"),
        (lambda b, a, c, x, w: b.sum(w, axis=2), "has no axis 2"),
        (lambda b, a, c, x, w: w.transpose((0, 0)), "not an order"),
        (lambda b, a, c, x, w: np.cumsum(np.floor(x)), "numpy.floor"),
        (lambda b, a, c, x, w: b.input("a"), "already in use"),
        (lambda b, a, c, x, w: b.loss("E", x), "A loss is a scalar"),
        (lambda b, a, c, x, w: a + nc.Builder().input("z"), "another builder"),
        (lambda b, a, c, x, w: b.param("huge", (100_000, 100_000)), "the limit is 30,000,000"),
    ],
)
def test_a_mistake_is_named(formula, message):
    with pytest.raises(nc.NeurocompError, match=message):
        built(formula)


def test_converters_may_be_written_with_numpy():
    def formula(b, a, c, x, w):
        return b.converter("f", lambda s: np.float64(3) * np.square(np.sin(s)))(a) + b.converter("g", np.maximum)(a, c)

    assert nc.Emulator(built(formula)).run().outputs["y"] == pytest.approx(3 * math.sin(2) ** 2 + 3, 1e-15)


def test_the_graph_is_immutable():
    with pytest.raises(ValueError, match="read-only"):
        built(lambda b, a, c, x, w: a * c).graph.writers[0] = 1


def test_networkx_sees_one_writer_and_one_reader_on_each_wire():
    graph = built(lambda b, a, c, x, w: b.sigmoid(w @ x)).to_networkx()
    assert networkx.is_directed_acyclic_graph(graph)
    kinds = networkx.get_node_attributes(graph, "kind")
    assert sum(kind == "multiplier" for kind in kinds.values()) == 12
    assert {kinds[node] for node, readers in graph.out_degree() if readers > 1} == {"branch"}
