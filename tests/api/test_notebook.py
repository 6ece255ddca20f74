import re
from base64 import b64decode
from html import unescape

import neurocomp as nc
from tests.views.diagram.drawings import oddly_named


def diagram(shown):
    return b64decode(re.search(r'base64,([^"]*)"', shown._repr_html_())[1]).decode()


def text(shown):
    return unescape(re.fullmatch(r"<pre [^<>]*>([^<>]*)</pre>", shown._repr_html_())[1])


def test_a_circuit_shows_the_cycles_that_it_has():
    circuit = nc.load("neuron")
    assert diagram(circuit) == nc.draw(circuit, cycles="forward").svg
    assert diagram(nc.dual(circuit)) == nc.draw(circuit, cycles="backward").svg


def test_a_result_shows_its_report():
    shown = text(nc.Emulator(nc.parse("param w = 3\nloss E = w*w")).run())
    assert re.search(r"loss\s+E\s+9\s+gradient\s+w\s+6\b", shown)


def test_a_check_report_shows_itself():
    report = nc.check(nc.parse("param w = 3\nloss E = w*w"))
    assert text(report) == repr(report)


def test_a_training_shows_its_report_and_its_curves():
    training = nc.train("neuron", data={"x0": [0, 1, 0, 1], "x1": [0, 0, 1, 1], "t": [0, 0, 0, 1]}, epochs=2)
    assert repr(training) in unescape(training._repr_html_())
    assert "<svg" in diagram(training)


def test_names_stay_text():
    assert "</script>" in text(nc.Emulator(oddly_named()).run())
    assert oddly_named()._repr_html_().count("<") == 1
