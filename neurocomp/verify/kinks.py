"""Where converters sit on a kink, at which a derivative is only a convention."""

from collections.abc import Mapping

import numpy as np

from neurocomp.arrays import Floats, Mask
from neurocomp.circuit.converters import Converter
from neurocomp.circuit.graph import Graph
from neurocomp.verify.directional import Survey
from neurocomp.verify.evaluation import plain_formula
from neurocomp.verify.findings import Kink
from neurocomp.verify.precise import convert, is_piecewise, precision, reals
from neurocomp.verify.rules import is_declared


def exact(graph: Graph, survey: Survey) -> list[Kink]:
    return [_kink(graph, bank, where, by_rounding=False) for bank, where in survey.kinks.items() if where.any()]


def have_declared_slopes(graph: Graph, survey: Survey) -> bool:
    """Whether some kink is in a converter whose author may follow another convention than the machine's."""
    return any(is_declared(_converter(graph, bank)) for bank, where in survey.kinks.items() if where.any())


def by_rounding(graph: Graph, survey: Survey, rounded: Mapping[str, Floats]) -> list[Kink]:
    """Where the machine's `rounded` operands are on another side of a kink than the exact ones."""
    kinks = []
    for bank, operands in survey.operands.items():
        converter = _converter(graph, bank)
        if converter.opaque or not is_piecewise(formula := plain_formula(converter.formula)):
            continue
        with precision(192):
            true, machine = (
                np.array(convert(formula, list(reals(each[:, :, None]))).sides)
                for each in (operands, rounded[graph.banks[bank].name])
            )
        if (where := (true != machine).any(axis=0) & ~survey.kinks[bank]).any():
            kinks.append(_kink(graph, bank, where, by_rounding=True))
    return kinks


def _converter(graph: Graph, bank: int) -> Converter:
    converter = graph.banks[bank].converter
    assert converter
    return converter


def _kink(graph: Graph, bank: int, where: Mask, *, by_rounding: bool) -> Kink:
    row, element = np.argwhere(where.T)[0].tolist()
    name = graph.name_of(graph.members(bank).start + element)
    return Kink(name, _converter(graph, bank).name, graph.banks[bank].line, row, int(where.sum()), by_rounding)
