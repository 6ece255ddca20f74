import subprocess
import sys
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neurocomp as nc
from tests import needs
from tests.views.diagram.drawings import ODD_NAMES, oddly_named, parts, words


def test_every_form_is_drawn_with_no_program_on_the_path(tmp_path):
    script = (
        "import neurocomp as nc\nfor form in 'svg png pdf dot'.split(): nc.draw('neuron', 'n.' + form, only='forward')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env={"PATH": ""}, check=True, timeout=120)
    starts = {path.suffix: path.read_bytes()[:4] for path in tmp_path.glob("n.*")}
    assert starts == {".svg": b"<svg", ".png": b"\x89PNG", ".pdf": b"%PDF", ".dot": b"digr"}


def test_png_and_pdf_show_the_same_picture(tmp_path):
    picture = nc.draw("neuron", tmp_path / "n.pdf", cycles="backward", values=True)
    subprocess.run(
        [needs.program("pdftoppm"), "-r", "144", "-png", "-singlefile", "n.pdf", "n"], cwd=tmp_path, check=True
    )
    images = Image.open(BytesIO(picture.png)), Image.open(tmp_path / "n.png")
    png, pdf = (np.asarray(image.convert("L").resize((160, 120), Image.Resampling.BOX), float) for image in images)
    assert np.corrcoef(png.ravel(), pdf.ravel())[0, 1] > 0.95


def test_names_stay_text_in_svg():
    picture = nc.draw(oddly_named(), cycles="forward")
    assert {name: [name] for name in ODD_NAMES}.items() <= parts(picture).items()
    assert words(picture.svg)[0] == "</title><b>$name"


def test_names_stay_text_in_pdf(tmp_path):
    nc.draw(oddly_named(), tmp_path / "n.pdf", cycles="forward")
    text = subprocess.check_output([needs.program("pdftotext"), "-raw", tmp_path / "n.pdf", "-"], text=True)
    assert set(ODD_NAMES) <= set(text.split())


def test_names_stay_text_when_graphviz_lays_out_the_dot():
    graph = needs.package("pygraphviz").AGraph(string=nc.draw(oddly_named()).dot)
    assert set(ODD_NAMES) <= set(words(graph.draw(format="svg", prog="dot")))


def test_dot_has_the_automata_and_wires():
    dot = nc.draw(nc.parse("input a = 1\ninput b = 2\noutput y = a*b - a"), cycles="forward").dot
    graph = needs.package("pygraphviz").AGraph(string=dot)
    edges = {(e[0].attr["tooltip"], e[1].attr["tooltip"], e.attr["headlabel"] or "") for e in graph.edges()}
    plain = {("a", "a.branch"), ("a.branch", "y.mul"), ("b", "y.mul"), ("y.mul", "y")}
    assert edges == {(*edge, "") for edge in plain} | {("a.branch", "y", "−")}


def test_control_characters_are_spelled_out():
    b = nc.Builder("a\x00")
    b.output("y\n", b.sin(b.input("x\x1b", value=1)))
    assert {"a\\x00", "y\\n", "x\\x1b"} <= set(words(nc.draw(b.build(), feeding="y\n").svg))


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(nc.NeurocompError, match=r"End it in \.svg, \.png, \.pdf or \.dot"):
        nc.draw("neuron", tmp_path / "n.jpg")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("example", ["neuron", "textbook"])
def test_the_pictures_in_the_docs_are_up_to_date(example):
    kept = Path(__file__).parents[3] / "docs" / "images" / f"{example}.svg"
    drawn = nc.draw(example, cycles="backward", values=True)
    assert words(drawn.svg) == words(kept.read_bytes()), "run: make pictures"
