"""A circuit to be trained, and what its outputs mean."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.engines.emulator import Emulator
from neurocomp.learn.coding import Classes, Coding, Label, classes_in, scaling_for
from neurocomp.learn.settings import Layers

_ROWS_FOR_THE_BOUNDARY = 16


@dataclass(frozen=True)
class Network:
    circuit: Circuit
    coding: Coding
    layers: Layers | None = None
    """Of a network that was built for the table. Only such a network has its rows scaled."""
    span: tuple[float, float] | None = None
    """The range that its inputs want; None for a mean of 0 and a deviation of about 1."""

    def coding_for(self, values: Mapping[str, Floats]) -> Coding:
        """With the scalings that these rows teach."""
        if self.layers is None:
            return self.coding
        scalings = {"x": scaling_for(values["x"], self.span)}
        if self.coding.classes:
            return replace(self.coding, scalings=scalings)
        target = scaling_for(values["t"])
        return replace(self.coding, scalings=scalings | {"t": target}, output_scalings={"y": target})


def own_coding(circuit: Circuit, values: Mapping[str, Floats], labels: tuple[Label, ...], task: str | None) -> Coding:
    """What the outputs of a user's circuit mean, going by their sizes and by the targets in the table."""
    targets = circuit.names(Role.TARGET)
    estimates: dict[str, str] = {}
    for target in targets:
        alike = [name for name in circuit.outputs if _size(circuit, name) == _size(circuit, target)]
        if unclaimed := [name for name in alike if name not in estimates.values()]:
            estimates[target] = unclaimed[0]
    if task == "numbers" or len(targets) != 1 or targets[0] not in estimates.keys() & values.keys():
        return Coding(estimates=estimates)
    target = targets[0]
    labels = labels or _labels_of(values[target])
    if len(labels) < 2:
        return Coding(estimates=estimates)
    if _size(circuit, target) > 1:
        return Coding(classes=Classes(labels, estimates[target], target, "one-hot"))
    return Coding(classes=_two_classes(circuit, values, Classes(labels, estimates[target], target, "binary")))


def _size(circuit: Circuit, name: str) -> int:
    return circuit.wires[name].automata.size


def _labels_of(target: Floats) -> tuple[Label, ...]:
    """Numbers are classes if they are 0 and 1, -1 and 1, or one-hot."""
    flat = target.reshape(len(target), -1)
    if flat.shape[1] == 1:
        seen = np.unique(flat).tolist()
        return tuple(map(int, seen)) if seen in ([0, 1], [-1, 1]) else ()
    is_one_hot = np.isin(flat, (0, 1)).all() and (flat.sum(axis=1) == 1).all()
    return tuple(range(flat.shape[1])) if is_one_hot else ()


def _two_classes(circuit: Circuit, values: Mapping[str, Floats], classes: Classes) -> Classes:
    """A probability changes class at 1/2, and a score at 0. The loss tells which the output is."""
    assert classes.target
    target = values[classes.target]
    if target.min() < 0:
        return classes._replace(boundary=0.0)
    if not circuit.loss or len(np.unique(classes_in(target))) < 2:
        return classes
    emulator = Emulator(circuit, cycles="forward", watch=circuit.loss)
    some = {name: rows[:_ROWS_FOR_THE_BOUNDARY] for name, rows in values.items()}
    if_no, if_yes = (emulator.run(some | {classes.target: np.full_like(some[classes.target], t)}) for t in (0, 1))
    if classes.output not in if_no.outputs:
        return classes
    with np.errstate(invalid="ignore"):
        leaning = np.sign(if_no.wires[circuit.loss] - if_yes.wires[circuit.loss]).ravel()
    output = if_no.outputs[classes.output].ravel()
    return classes._replace(boundary=max((0.5, 0.0), key=lambda edge: int(np.sum(np.sign(output - edge) == leaning))))
