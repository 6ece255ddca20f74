import re

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.circuit.graph import Kind
from neurocomp.views.diagram.captions import figure, figures
from neurocomp.views.diagram.scene import Box, colours
from tests.random_circuits import random_circuit, random_machine
from tests.views.diagram.drawings import SHIPPED, clutter, groups, parts, words


def places(picture):
    return {figure.number: figure.at for figure in picture.scene.figures if figure.role == "part"}


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("options", [{}, {"values": True}, {"machine": "pipelined", "fold": True}], ids=str)
def test_nothing_in_a_shipped_circuit_overlaps_or_is_cut_off(name, options):
    assert clutter(nc.draw(name, **options)) == []


@pytest.mark.parametrize("seed", range(10))
def test_a_random_circuit_is_drawn_whole_and_without_clutter(seed):
    picture = nc.draw(random_circuit(seed, steps=1 + seed % 3), values=True, machine=random_machine(seed, pools=False))
    assert clutter(picture) == []
    graph, part_of = picture.sheet.circuit.graph, picture.sheet.part_of
    drawn = {int(group.get("data-number")) for group in groups(picture, "part")}
    assert set(part_of[graph.kinds != Kind.LATCH].tolist()) == drawn
    joined = {picture.sheet.links[int(group.get("data-number"))][:2] for group in groups(picture, "wire")}
    wires = zip(part_of[graph.writers[graph.carries_tokens]], part_of[graph.readers[graph.carries_tokens]], strict=True)
    assert joined == {(tail, head) for tail, head in wires if tail != head}


def test_the_measure_of_clutter_sees_a_misplaced_symbol():
    picture = nc.draw("neuron", cycles="forward")
    figures = picture.scene.figures
    first, *_, last = (index for index, figure in enumerate(figures) if figure.role == "part")
    figures[first] = figures[first]._replace(at=(figures[last].at[0] - 12, figures[last].at[1]))
    assert {"overlaps", "crosses"} <= set(" ".join(clutter(picture)).split())


@pytest.mark.parametrize("name", ["textbook", "xor", "rosenbrock", "digits"])
def test_forward_runs_rightwards_and_backward_leftwards(name):
    picture = nc.draw(name, cycles="backward")
    at, sheet = places(picture), picture.sheet
    for link in (link for link in sheet.links if sheet.parts[link.tail].host is None):
        assert (at[link.head][0] > at[link.tail][0]) == (sheet.parts[link.head].bank.cycle == 0)


def test_each_branch_point_faces_its_summator_in_a_mirror():
    picture = nc.draw("textbook")
    at = {picture.sheet.name_of(picture.sheet.parts[number]): place for number, place in places(picture).items()}
    for bank in ("s1", "s2", "y1.branch"):
        upper, lower, lower_dual, upper_dual = (
            at[name] for name in (f"{bank}[0]", f"{bank}[1]", f"back({bank})[1]", f"back({bank})[0]")
        )
        assert upper[0] == lower[0] == lower_dual[0] == upper_dual[0]
        assert upper[1] < lower[1] < lower_dual[1] < upper_dual[1]


def test_each_cycle_lies_in_its_own_band():
    picture = nc.draw("textbook")
    bands = {figure.number: figure.shapes[0] for figure in picture.scene.figures if figure.role == "band"}
    assert bands[0].y < bands[1].y < bands[2].y
    for number, (_, y) in places(picture).items():
        band = bands[picture.sheet.parts[number].bank.cycle]
        assert abs(y - band.y) < band.height / 2


def test_values_stand_by_their_names():
    # E = (w x - 1)² with w = 2, x = 3: E = 25, dE/dw = 2·5·3, and the Hessian is 2·3².
    shown = parts(nc.draw(nc.parse("input x = 3\nparam w = 2\ny = w*x\nloss E = (y - 1)**2"), values=True))
    assert shown["w"] == ["w =", "2"]
    assert shown["y"] == ["y", "6"]
    assert shown["E"] == ["square", "E", "25"]
    assert shown["back(E)"] == ["square' =", "10", "10"]
    assert shown["back(y).left"] == ["x =", "3", "∂E/∂w", "30"]
    assert ["∂H₂/∂w", "540"] in [each[-2:] for each in shown.values()]


def test_a_negated_derivative_shows_its_own_sign():
    circuit = nc.parse("param a = 1\nparam b = 2\nloss E = a - b")
    assert parts(nc.draw(circuit, cycles="backward", values=True))["back(E)"] == ["∂E/∂a", "1", "∂E/∂b", "−1"]
    assert parts(nc.draw(circuit, cycles="backward"))["back(E)"] == ["∂E/∂a", "−∂E/∂b"]


def test_an_unnamed_value_shows_the_name_by_which_its_latch_is_called():
    shown = parts(nc.draw(nc.parse("param w = 1\nloss E = w * sin(w)"), cycles="backward"))
    assert (shown["E.sin"], shown["back(E).left"]) == (["sin", "E.sin"], ["E.sin"])


def test_a_row_of_a_page_and_the_rounded_constants_are_shown():
    circuit = nc.parse("input x = 0\noutput y = 0.3 * x")
    picture = nc.draw(circuit, values={"x": [1, 2, 4]}, row=2, cycles="forward", machine={"format": "q4.4"})
    assert parts(picture) == {"x": ["x =", "4"], "y.const": ["0.3125"], "y": ["y", "1.25"]}
    with pytest.raises(nc.NeurocompError, match="no row 3: the rows count from 0 to 2"):
        nc.draw(circuit, values={"x": [1, 2, 4]}, row=3)


@pytest.mark.parametrize(
    ("options", "caption"),
    [({}, "∂H₂/∂b"), ({"values": {"x": np.eye(2), "t": [0, 1]}}, "∂H₂/∂b"), ({"along": {"b": 1}}, "∂(g·v)/∂b")],
)
def test_back_back_is_named_after_what_it_is_fed(options, caption):
    assert caption in words(nc.draw("neuron", **options).svg)
    assert caption in words(nc.draw("neuron", **{"values": True} | options).svg)


def marked(picture, role):
    return {
        picture.sheet.name_of(picture.sheet.parts[int(n)]) for g in groups(picture, role) if (n := g.get("data-number"))
    }


def test_an_overflow_is_marked():
    circuit = nc.parse("input x[2] = [1, 5]\noutput y = 2 * x")
    assert marked(nc.draw(circuit, values=True, machine={"format": "q4.4"}), "mishap") == {"y[1]"}


def test_an_overflow_in_another_row_is_pointed_to():
    picture = nc.draw(nc.parse("input x\noutput y = 2 * x"), values={"x": [1, 2, 5]}, machine={"format": "q4.4"})
    assert marked(picture, "mishap") == set()
    assert "the page's first overflow is in row 2" in picture.notes


def test_the_critical_path_takes_the_slow_way():
    circuit = nc.parse("input a = 1\ninput b = 1\np = sin(a)\nq = 2*b\nr = 3*q\noutput y = p + r")
    options = {"cycles": "forward", "critical_path": True}
    assert marked(nc.draw(circuit, **options), "critical") == {"q", "r", "y"}
    slow = nc.draw(circuit, machine={"converter": {"latency": 5}}, **options)
    assert marked(slow, "critical") == {"p", "y"}
    assert "the critical path takes 6 ticks" in slow.svg


def test_only_one_cycle():
    picture = nc.draw("textbook", only="backward")
    assert [group.get("data-number") for group in groups(picture, "band")] == ["1"]
    assert all(name.startswith(("back(", "mu(")) for name in parts(picture))


def test_only_what_feeds_one_wire():
    products = {f"s1.mul[1, {n}]" for n in range(3)}
    sources = {name.format(n) for name in ("x[{}]", "x.branch[{}]", "w1[1, {}]") for n in range(3)}
    assert set(parts(nc.draw("textbook", feeding="s1[1]"))) == {"s1[1]"} | products | sources
    gradient = words(nc.draw("textbook", feeding="grad(w3[0])").svg)
    assert [word for word in gradient if word.startswith("∂E/∂w")] == ["∂E/∂w3[0]"]


@pytest.mark.parametrize("name", ["grad(s2[1])", "grad(s2)[1]", "dE/ds2[1]", "∂E/∂s2[1]"])
def test_the_mu_of_any_wire_can_be_named_as_the_diagram_names_it(name):
    derivatives = {word for word in words(nc.draw("textbook", feeding=name).svg) if word.startswith("∂E/∂s")}
    assert derivatives == {"∂E/∂s3", "∂E/∂s2[1]"}


@pytest.mark.parametrize(("difference", "label"), [("y - t", ["∂E/∂y", "10"]), ("t - y", ["−∂E/∂y", "−10"])])
def test_a_mu_that_leaves_a_branch_point_is_named(difference, label):
    circuit = nc.parse(f"target t = 1\nparam w = 3\noutput y = 2 * w\nloss E = ({difference})**2")
    assert parts(nc.draw(circuit, cycles="backward", values=True))["back(E.sum)"] == label


@pytest.mark.parametrize("formula", ["a / b", "b / a", "a ** w", "w ** a", "a / b + b / a"])
def test_a_converters_first_argument_comes_in_above_its_second(formula):
    picture = nc.draw(nc.parse(f"input a = 1, b = 2\nparam w = 3\noutput y = {formula}"), cycles="forward")
    sheet, graph = picture.sheet, picture.sheet.circuit.graph
    wires = (figure for figure in picture.scene.figures if figure.role == "wire")
    heights = {int(sheet.links[wire.number].ports[0]): wire.shapes[0].segments[-1][-1][1] for wire in wires}
    firsts = [graph.port_starts[part.first] for part in sheet.parts if part.bank.converter]
    assert {heights[port] < heights[port + 1] for port in firsts} == {True}
    assert picture.dot.count("headlabel=2") == len(firsts)


def test_a_source_does_not_sit_on_a_latch_tag():
    text = "input x = 0.5\nparam w = 1.5, b = -1, v[2] = [1, 2]\nn = v[0] * x / -b\noutput y = softmax(x * v)[0] / n"
    assert not clutter(nc.draw(nc.parse(text), values=True, fold=True))


def test_a_tag_says_when_it_leaves_latches_out():
    text = "param w[5] = 1, x = 1\nh = zeros(5)\nfor k in range(5) { h[k] = x * k }\noutput y = w @ h"
    assert "h[0], h[1], …" in words(nc.draw(nc.parse(text), cycles="backward", fold=True).svg)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feeding": "y11"}, "no value named 'y11'. Did you mean 'y1'?"),
        ({"feeding": "y1[2]"}, "'y1' has the shape [2], so there is no 'y1[2]'."),
        ({"feeding": "grad(x)"}, "Add --wrt x."),
        ({"feeding": "dy/dw1"}, "No cycle differentiates 'y'."),
        ({"feeding": "back_back(w1)", "cycles": "backward"}, "the back-back cycle, which is not drawn"),
        ({"only": "backwards"}, "Did you mean 'backward'?"),
        ({"only": "backward", "feeding": "y1"}, "Nothing in the backward cycle feeds 'y1'."),
        ({"open": "s11"}, "nothing named 's11' to open. Did you mean 's1'?"),
    ],
)
def test_a_wrong_name_is_refused(options, message):
    with pytest.raises(nc.NeurocompError, match=re.escape(message)):
        nc.draw("textbook", **options)


def test_the_legend_explains_what_is_drawn_and_no_more():
    def key(text):
        return [group[-1].text for group in groups(nc.draw(nc.parse(text), cycles="forward"), "legend")]

    assert key("input x = 1\noutput y = sin(x)") == ["source", "converter"]
    assert key("input x = 1\noutput y = 1 - x*x") == ["source", "multiplier", "summator", "branch point", "negated"]


def test_the_cycles_differ_in_greyscale():
    def luminance(colour):
        linear = ((np.array(list(bytes.fromhex(colour[1:]))) / 255 + 0.055) / 1.055) ** 2.4
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    lines = [luminance(colours(cycle).line) for cycle in range(3)]
    assert min(np.divide(lines[1:], lines[:-1])) > 1.5
    for paint in map(colours, range(3)):
        assert luminance(paint.band) / luminance(paint.text) > 4.5


def test_a_tall_summator_has_room_for_its_wires():
    picture = nc.draw(nc.parse("input x[12] = 1\noutput y = sum(x)"), cycles="forward")
    body = next(shape for shape in picture.symbols.of[-1].shapes if isinstance(shape, Box))
    ends = sorted(f.shapes[0].segments[-1][-1][1] for f in picture.scene.figures if f.role == "wire")
    assert min(np.diff(ends)) > 8
    assert ends[-1] - ends[0] < body.height


def test_numbers_are_short():
    values = [0.83479, -6.9981e-5, -60543.2, 2.5e12, -0.0, np.inf, np.nan]
    assert list(map(figure, values)) == ["0.8348", "−6.998e−5", "−60543", "2.5e12", "0", "inf", "nan"]
    assert figures(np.array([0.0625, 0.0625])) == "0.0625"
    assert figures(np.array([1.234, -0.567])) == "−0.57 … 1.2"
    assert figures(np.array([0.2494, 0.2509])) == "0.2494 … 0.2509"
