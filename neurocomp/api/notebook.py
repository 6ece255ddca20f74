"""How circuits, results and reports show themselves in Jupyter."""

from base64 import b64encode
from html import escape

from neurocomp.circuit.circuit import Circuit
from neurocomp.engines.result import Result
from neurocomp.errors import LimitError
from neurocomp.hardware.machine import Machine
from neurocomp.views.diagram.picture import Framing, Picture
from neurocomp.views.run_report import run_report


def html(shown: object) -> str:
    """A circuit as its diagram; anything else as the report that the command line prints."""
    if isinstance(shown, Circuit):
        return _diagram(shown)
    return _preformatted(run_report(shown) if isinstance(shown, Result) else repr(shown))


def _diagram(circuit: Circuit) -> str:
    try:
        svg = Picture(circuit, Machine(), Framing()).svg
    except LimitError:
        return _preformatted(repr(circuit))
    # An image survives where a notebook that is not trusted loses inline SVG.
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return f'<img alt="{escape(repr(circuit))}" style="max-width: 100%" src="{source}">'


def _preformatted(text: str) -> str:
    return f'<pre style="white-space: pre; overflow-x: auto; line-height: 1.35">{escape(text)}</pre>'
