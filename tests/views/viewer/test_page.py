import re

import numpy as np
import pytest

import neurocomp as nc
from tests.views.diagram.drawings import ODD_NAMES, oddly_named, perceptron
from tests.views.viewer.pages import Trace

XOR_PAGE = {"x": [[0, 0], [0, 1], [1, 0], [1, 1]], "t": [0, 1, 1, 0]}
CROWDED = nc.Machine(
    format="q2.6",
    rounding="stochastic",
    in_flight=3,
    fan_in=3,
    multiplier={"units": 4, "latency": 3},
    summator={"units": 1, "interval": 2},
    branch={"latency": 0},
)


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


@pytest.mark.parametrize(
    ("circuit", "values", "machine", "states"),
    [("textbook", None, None, 3), ("xor", {"x": 1.9 * np.array(XOR_PAGE["x"]), "t": [0, 1, 1, -1.9]}, CROWDED, 5)],
    ids=["textbook", "a page on a crowded machine"],
)
def test_what_is_shown_at_sampled_ticks_equals_the_trace(opened, circuit, values, machine, states):
    trace, page = Trace(circuit, values, machine), opened(nc.view(circuit, values=values, machine=machine).html)
    assert page.tick == trace.start
    ticks = [trace.end, *np.random.default_rng(0).integers(trace.start, trace.end, 10).tolist(), trace.start]
    seen = set()
    for tick in ticks:
        page.go(tick)
        shown = page.shown()
        for name, state, values in shown["parts"]:
            automaton = trace.numbers[name]
            assert state == trace.state(automaton, tick), (name, tick)
            seen.add(state)
            # The last value at a symbol is its own; any before it are latched operands.
            if values and (firing := trace.latest(automaton, tick)):
                assert number(values[-1]) == pytest.approx(firing.value, rel=5e-4), (name, tick)
            elif values:
                assert values[-1] == "", (name, tick)
        assert sum(count for moving, count in shown["tokens"] if not moving) == trace.resting_tokens(tick)
        for kind, text in shown["loads"]:
            busy, waiting = re.fullmatch(r"(\d+) of \d+ busy(?: · (\d+) waiting)?", text).groups("0")
            assert (int(busy), int(waiting)) == trace.load(kind, tick)
    assert len(seen) == states


def test_the_inspector_gives_the_traces_operands_and_results_exactly(opened):
    trace, page = Trace("textbook"), opened(nc.view("textbook").html)
    page.press("End")
    for name in ("s1[1]", "y2[0]", "E.sum", "back(s2.mul).left[0, 1]", "back(y1.branch)[0]", "back2(slope(y))"):
        page.find(name)
        firing = trace.rows[0][trace.numbers[name]]
        assert list(map(float, page.texts(".operand"))) == list(firing.operands)
        assert float(*page.texts("#result")) == firing.value


def test_selecting_shows_the_source_line_and_the_dual_partner(opened):
    page = opened(nc.view("textbook", cycles="backward").html)
    page.click("g.part:has(> title:text-is('s1[0]')) .body", position={"x": 4, "y": 12})
    assert page.texts("#inspector h2") == ["s1[0]"]
    assert page.texts("#inspector .code span") == ["8", "s1 = w1 @ x"]
    assert page.texts("#result") == ["not yet"]
    assert page.texts("#duals button") == ["back(s1)[0]"]
    assert page.tab.locator(".frame.partner").count() == 1
    page.click("#duals button")
    assert "branch point · backward" in page.texts("#inspector p")
    assert page.texts("#primals button") == ["s1[0]"]
    page.find("grad(w3[1])")
    assert page.texts("#inspector h2") == ["∂E/∂w3[1]"]
    page.find("dE/dy")
    assert page.texts("#inspector h2") == ["∂E/∂y"]
    page.press("Escape")
    assert page.tab.is_hidden("#inspector")


def test_moving_through_time_by_keyboard_and_mouse(opened):
    # s = a·b takes ticks 0 to 9, its square tick 10, and the backward cycle's two steps 10 ticks each.
    circuit = nc.parse("param a = 2\nparam b = 3\ns = a*b\nloss E = s**2")
    machine = nc.Machine(multiplier={"latency": 10}, branch={"latency": 0})
    page = opened(nc.view(circuit, machine=machine, cycles="backward").html)
    presses = [("ArrowLeft", 0), ("ArrowRight", 1), ("Shift+ArrowRight", 10), ("]", 11), ("]", 31), ("ArrowRight", 31)]
    presses += [("Shift+ArrowLeft", 21), ("[", 11), ("ArrowLeft", 10), ("1", 0), ("2", 11), ("Home", 0), ("End", 31)]
    for key, tick in presses:
        page.press(key)
        assert page.tick == tick, key
    for button, tick in [("#back", 30), ("#first", 0), ("#step", 1), ("#cycles :text('backward')", 11), ("#last", 31)]:
        page.click(button)
        assert page.tick == tick, button
    page.go(500)
    assert page.tick == 31

    track, mouse = page.tab.locator("#track").bounding_box(), page.tab.mouse
    mouse.move(track["x"] + track["width"] * 4.5 / 32, track["y"] + 30)
    mouse.down()
    assert page.tick == 4
    mouse.move(track["x"] + track["width"] * 20.5 / 32, track["y"] - 100)
    mouse.up()
    assert page.tick == 20

    def token_x(tick):
        page.go(tick)
        return page.tab.locator(".token.moving").first.bounding_box()["x"]

    assert token_x(2) < token_x(8)
    assert token_x(12) > token_x(18)


def test_playing_pausing_and_stopping_at_the_end(opened):
    page = opened(nc.view("neuron", cycles="forward").html)
    page.tab.clock.install()
    page.tab.clock.pause_at(page.tab.evaluate("Date.now() / 1000") + 30)
    page.press("Space")
    page.tab.clock.run_for(2000)
    assert (page.tick, page.texts("#play")) == (2, ["Pause"])
    page.click("#play")
    page.tab.clock.run_for(1000)
    assert (page.tick, page.texts("#play")) == (2, ["Play"])
    page.tab.select_option("#speed", "10")
    page.press("Space")
    page.tab.clock.run_for(1000)
    assert (page.tick, page.texts("#play")) == (6, ["Play"])


def test_panning_zooming_and_following(opened):
    page = opened(nc.view("textbook").html)
    x, y, width, _ = page.view
    page.press("d")
    assert page.view[0] > x
    assert page.view[1:3] == [y, width]
    page.press("+")
    assert page.view[2] < width

    x, y, width, _ = page.view
    mouse = page.tab.mouse
    mouse.move(500, 300)
    mouse.down()
    mouse.move(400, 200)
    mouse.up()
    assert page.view[0] - x == pytest.approx(page.view[1] - y)
    assert page.view[0] > x
    mouse.wheel(0, 200)
    page.tab.wait_for_function(f"() => document.querySelector('#stage svg').viewBox.baseVal.width > {width + 1}")

    page.click("#fit")
    x, y, width, height = page.view
    scene = nc.draw("textbook", values=True).scene
    assert max(x, y, scene.width - x - width, scene.height - y - height) < 1

    page.press("f")
    for tick in (10, 30, 69):
        page.go(tick)
        frame, firing = (page.tab.locator(each).first.bounding_box() for each in ("#stage", ".part[data-state=firing]"))
        assert 0 < firing["x"] - frame["x"] < frame["width"]


def test_a_large_network_is_a_small_page_with_true_counts_and_values(opened):
    circuit = perceptron(784, 128, 10)
    viewer = nc.view(circuit, machine=nc.Machine(multiplier={"units": 100}))
    assert len(viewer.html.encode()) < 5_000_000
    page = opened(viewer.html)
    # The inputs' branch points take tick 0, and then 100 of the 100,352 products are made in each tick.
    page.go(500)
    page.find("w1")
    page.find("b1.mul")
    assert page.texts(".census td") == [
        *("have fired", "50,000 of 100,352"),
        *("firing", "100"),
        *("waiting for a unit", "50,352"),
    ]
    page.press("End")
    page.find("h1[3]")
    expected = np.tanh(circuit.value("w1")[3] @ circuit.value("x"))
    assert float(*page.texts("#result")) == pytest.approx(expected, rel=1e-12)


def test_an_overflow_deep_in_a_folded_bank_is_listed_and_leads_there(opened):
    x = np.ones(5000)
    x[4321] = 5
    circuit = nc.parse("input x[5000] = 0\ns = sin(x) + x\noutput y = 2 * s")
    page = opened(nc.view(circuit, values={"x": x}, machine={"format": "q4.4"}).html)
    assert page.texts("#mishaps td") == ["y[4321]", "tick 3"]
    page.click("#mishaps button")
    assert (page.tick, page.texts(".state"), page.texts("#result")) == (3, ["overflowed"], ["7.9375"])


def test_later_rows_of_a_page_keep_their_ticks_and_values(opened):
    values = {"x": np.arange(100.0), "w": 3}
    circuit = nc.parse("input x = 0\nparam w = 1\noutput y = sin(w * x)")
    page = opened(nc.view(circuit, values=values, cycles="forward", row=40, rows=3).html)
    assert (page.tick, page.texts("#row option")) == (80, ["40", "41", "42"])
    page.tab.select_option("#row", label="42")
    page.find("y.mul")
    assert (page.tick, page.texts("#result")) == (84, ["126"])


def test_a_latch_and_the_result_beneath_it_are_of_the_same_row(opened):
    circuit, machine = (
        nc.parse("input x\nparam w = 1\nloss E = w * x"),
        nc.Machine(in_flight=3, multiplier={"latency": 5}),
    )
    page = opened(nc.view(circuit, values={"x": [2, 3, 4]}, machine=machine, cycles="backward").html)
    for tick, values in [(4, ["2", ""]), (5, ["2", "2"]), (6, ["3", "3"])]:
        page.go(tick)
        assert page.texts("g.part:has(> title:text-is('back(E).left')) .value") == values


def test_names_stay_text(opened):
    page = opened(nc.view(oddly_named()).html)
    assert page.tab.title() == "</title><b>$name · neurocomp"
    for name in ODD_NAMES:
        page.find(name)
        assert page.texts("#inspector h2") == [name]
    page.find("<i>.sum")
    assert page.texts("#inspector td button")[1:10] == ODD_NAMES
    assert (page.tab.locator("b").count(), page.tab.locator("script").count()) == (0, 2)


def test_a_circuit_with_no_automata_opens(opened):
    page = opened(nc.view(nc.parse("input x = 2\noutput y = x")).html)
    for key in ("Space", "]", "Shift+ArrowRight", "3"):
        page.press(key)
    assert page.tick == 0


def test_it_plays_inside_a_notebook(opened):
    frame = opened(nc.view("neuron")._repr_html_(), framed=True).tab.frame_locator("iframe")
    frame.locator("#step").click()
    assert frame.locator("#tick").input_value() == "1"
