"""How circuits, results and reports show themselves in Jupyter."""

from base64 import b64encode
from html import escape

from neurocomp.api.saving import Training
from neurocomp.circuit.circuit import Circuit
from neurocomp.engines.result import Result
from neurocomp.errors import LimitError
from neurocomp.hardware.machine import Machine
from neurocomp.views.diagram.picture import Framing, Picture
from neurocomp.views.run_report import run_report


def html(shown: object) -> str:
    """A circuit as its diagram; anything else as the report that the command line prints."""
    if isinstance(shown, Circuit):
        try:
            return _image(Picture(shown, Machine(), Framing()).svg, repr(shown))
        except LimitError:
            return _preformatted(repr(shown))
    if isinstance(shown, Training):
        from neurocomp.views.learning_curves import learning_curves

        return _preformatted(repr(shown)) + _image(learning_curves(shown), "The learning curves")
    return _preformatted(run_report(shown) if isinstance(shown, Result) else repr(shown))


def _image(svg: str, description: str) -> str:
    """An image survives where a notebook that is not trusted loses inline SVG."""
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return f'<img alt="{escape(description)}" style="max-width: 100%" src="{source}">'


def _preformatted(text: str) -> str:
    return f'<pre style="white-space: pre; overflow-x: auto; line-height: 1.35">{escape(text)}</pre>'
