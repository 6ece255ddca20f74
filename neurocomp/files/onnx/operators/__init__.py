"""The ONNX operators that become automata. Each module enters its own into the table."""

from neurocomp.files.onnx.operators import (
    arithmetic,
    classes,
    constants,
    layers,
    layout,
    recurrent,
    reductions,
    windows,
)
from neurocomp.files.onnx.operators.table import OPERATORS

__all__ = ["OPERATORS", "arithmetic", "classes", "constants", "layers", "layout", "recurrent", "reductions", "windows"]
