"""Each converter's derivative rules on their own, against difference quotients of the converter."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product

import numpy as np

from neurocomp.arrays import Floats, Mask
from neurocomp.circuit.converters import Converter
from neurocomp.circuit.graph import Graph
from neurocomp.verify.directional import Survey
from neurocomp.verify.evaluation import plain_formula
from neurocomp.verify.findings import Fault
from neurocomp.verify.precise import Reals, floats, has_declared_slopes, reals, rounded_spread, slope

TOLERANCE = 1e-12
_SAMPLE = 64
_AT_ONCE = 10_000
_ELSEWHERE = (0.7, -0.4, 1.9, -2.3, 0.1, 5.2, -6.1)
_BESIDE = 2.0**-30


def wrong_rules(forward: Graph, dualised: Graph, survey: Survey, *, everywhere: bool) -> list[Fault]:
    """One fault for each converter that has a wrong rule in use. Unless `everywhere`, a sample of operands is tried."""
    banks: dict[Converter, list[int]] = defaultdict(list)
    for number in survey.operands:
        if converter := forward.banks[number].converter:
            banks[_lineage(converter)[0]].append(number)
    rules: dict[Converter, dict[Converter, None]] = defaultdict(dict)
    for converter in dict.fromkeys(bank.converter for bank in dualised.banks if bank.converter):
        root, *derived = _lineage(converter)
        rules[root] |= dict.fromkeys(derived)
    faults: list[Fault] = []
    for root, numbers in banks.items():
        lowest_first = sorted(rules[root], key=lambda rule: len(_lineage(rule)))
        met = {number: survey.operands[number] for number in numbers}
        faults += islice(_faults(forward, lowest_first, met, everywhere), 1)
    return faults


def is_declared(converter: Converter) -> bool:
    return has_declared_slopes(_lineage(converter)[0].formula)


def sample(points: Floats) -> Floats:
    """Some of the columns, spread over the range of each operand."""
    ranks = np.linspace(0, points.shape[1] - 1, min(_SAMPLE, points.shape[1])).astype(int)
    return points[:, np.unique(np.argsort(points, axis=1)[:, ranks])]


def as_operands(points: Floats) -> list[Reals]:
    return [reals(operand[:, None, None]) for operand in points]


def distinct(a: float, b: float) -> tuple[str, str]:
    """Two numbers with enough digits to tell them apart."""
    digits = next((digits for digits in range(4, 17) if f"{a:.{digits}g}" != f"{b:.{digits}g}"), 15) + 2
    return f"{a + 0.0:.{digits}g}", f"{b + 0.0:.{digits}g}"


def _lineage(converter: Converter) -> list[Converter]:
    """From the converter that was written to this derivative of it."""
    line = [converter]
    while line[0].parent:
        line.insert(0, line[0].parent[0])
    return line


def _faults(graph: Graph, rules: Iterable[Converter], met: Mapping[int, Floats], everywhere: bool) -> Iterator[Fault]:
    points = np.concatenate([operands.reshape(len(operands), -1) for operands in met.values()], axis=1)
    points = np.unique(points[:, np.isfinite(points).all(axis=0)], axis=1)
    for rule in rules:
        assert rule.parent
        trials = np.array_split(points, 1 + points.shape[1] // _AT_ONCE, axis=1) if everywhere else [sample(points)]
        if is_declared(rule):
            # A person's rule may be right by luck just here, as any rule is at a kink.
            trials += [np.concatenate(_beside(sample(points)), axis=1)]
            trials += [np.array(list(product(_ELSEWHERE, repeat=rule.arity))).T]
        for trial in trials:
            given, true, is_wrong = _tried(rule, trial)
            if is_wrong.any():
                place = int(is_wrong.argmax())
                yield _fault(graph, met, rule, trial[:, place], given[place], true[place])


def _beside(points: Floats) -> list[Floats]:
    """The points moved a little to either side, along each port."""
    steps = _BESIDE * np.maximum(abs(points), 4)
    return [points + sign * steps * port[:, None] for port in np.eye(len(points)) for sign in (-1, 1)]


def _tried(rule: Converter, points: Floats) -> tuple[Floats, Floats, Mask]:
    """The rule's slope, the true one, and where they differ. At a kink, any slope between the two sides' will do."""
    assert rule.parent
    parent, port = plain_formula(rule.parent[0].formula), rule.parent[1]
    given, spread = (each.ravel() for each in rounded_spread(plain_formula(rule.formula), as_operands(points)))
    quotient = slope(parent, as_operands(points), port)
    true, doubt = floats(quotient.values).ravel(), floats(quotient.doubt).ravel()
    is_wrong = abs(given - true) > TOLERANCE * abs(true) + 2 * doubt + spread + 1e-300
    if (suspects := is_wrong & quotient.kinks.ravel()).any():
        sides = [floats(slope(parent, as_operands(each), port).values) for each in _beside(points[:, suspects])]
        low, high = np.fmin.reduce(sides).ravel(), np.fmax.reduce(sides).ravel()
        slack = 1e-6 * (1 + abs(low) + abs(high))
        is_wrong[suspects] = (given[suspects] < low - slack) | (given[suspects] > high + slack)
    return given, true, is_wrong


def _fault(graph: Graph, met: Mapping[int, Floats], rule: Converter, point: Floats, given: float, true: float) -> Fault:
    root, *derived = _lineage(rule)
    place, line = ", near or beyond the values of this run", graph.banks[next(iter(met))].line
    for bank, operands in met.items():
        if len(found := np.argwhere((operands == point[:, None, None]).all(axis=0))):
            element, row = found[0]
            place = f", in {graph.name_of(graph.members(bank).start + element)}"
            place += f" at row {row}" * (operands.shape[2] > 1)
            line = graph.banks[bank].line
            break
    ordinal = ("", "second ")[len(derived) - 1] if len(derived) < 3 else f"order-{len(derived)} "
    what = f"{'declared' if is_declared(rule) else 'built-in'} {ordinal}derivative of '{root.name}'"
    shown_given, shown_true = distinct(given, true)
    call = f"{rule.name}({', '.join(f'{operand:.6g}' for operand in point)})"
    return Fault("rule", root.name, line, f"The {what} is wrong{place}: {call} is {shown_true}, not {shown_given}.")
