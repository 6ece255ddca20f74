"""From a user's table to what is learnt: the examples, and the networks that are to learn them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from math import prod
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.errors import DataError, OptionError
from neurocomp.files.tables.column import Column
from neurocomp.files.tables.fields import own_field
from neurocomp.files.tables.layout import Layout
from neurocomp.files.tables.matching import Names, match, split
from neurocomp.files.tables.table import Table
from neurocomp.learn.coding import Classes, Coding, Label, classes_in
from neurocomp.learn.examples import Examples, Teacher
from neurocomp.learn.methods import method_named
from neurocomp.learn.network import Network, own_coding
from neurocomp.learn.perceptron import monotone_network, perceptron
from neurocomp.learn.settings import Settings, flag

_CLASS = "class()"
"""Stands for the target of a circuit that learns from verdicts, and declares none."""
_MOST_NUMBERED_CLASSES = 30
_ROWS_FOR_A_CLASS = 5


class Columns(NamedTuple):
    """The user's choices among a table's columns."""

    target: Names
    ignore: Names
    sources: Mapping[str, str] | None
    given: tuple[str, ...]
    """The sources that need no column."""


class Material(NamedTuple):
    networks: list[Network]
    examples: Examples
    layout: Layout | None

    @property
    def digest(self) -> str:
        rows = sha256()
        for _, values in sorted(self.examples.values.items()):
            rows.update(np.ascontiguousarray(values + 0.0, "<f8").data)
        return rows.hexdigest()


@dataclass(frozen=True)
class Preparation:
    table: Table | None
    columns: Columns
    settings: Settings
    teacher: Teacher | None
    labels: tuple[Label, ...]
    """Those that a teacher may be answered with."""

    def built(self, layout: Layout | None = None) -> Material:
        """With a network for each candidate of --hidden."""
        if self.table is None:
            raise OptionError("--hidden builds a network to fit a table. Give one with --data.")
        if self.columns.sources:
            raise OptionError("--column feeds a circuit's sources. With --hidden, use --target and --ignore.")
        layout = layout or self._layout_for_built(self.table)
        labels = self.labels if self.teacher else _labels(layout, "t")
        inputs, settings = prod(layout.shapes["x"]), self.settings
        if not labels and (self._by_verdicts or settings.encoding or settings.task == "classes"):
            raise OptionError(
                "This training needs one column of classes as its target. Choose it with --target; "
                "--task classes takes numbers for labels."
            )
        networks = [
            monotone_network(inputs, labels, layers, settings)
            if self._by_verdicts
            else perceptron(inputs, prod(layout.shapes["t"]), labels, layers, settings)
            for layers in settings.hidden or ()
        ]
        return self._material(networks, layout.values(self.table), layout)

    def written(self, circuit: Circuit, layout: Layout | None = None, coding: Coding | None = None) -> Material:
        """With the user's own circuit. One that was trained before keeps its layout and its coding."""
        self._require_trainable(circuit)
        if self.table is None:
            if layout:
                raise OptionError("This model has learnt from a table. Give one with --data, or go on with --resume.")
            if self._by_verdicts:
                raise OptionError("Reward and punishment need rows to answer. Give a table with --data.")
            return Material([Network(circuit, coding or Coding())], Examples({}), None)
        layout = layout or self._layout_for_written(circuit, self.table)
        values = layout.values(self.table)
        for name in circuit.names(Role.TARGET):
            if name not in values and not self._by_verdicts:
                raise DataError(
                    f"No column of '{self.table.name}' feeds the target '{name}', so there is nothing to learn. "
                    f"Choose one with --target, or with --column {name}=HEADER."
                )
        return self._material([Network(circuit, coding or self._coding(circuit, values, layout))], values, layout)

    @property
    def _by_verdicts(self) -> bool:
        return method_named(self.settings.method).by_verdicts

    def _material(self, networks: list[Network], values: Mapping[str, Floats], layout: Layout) -> Material:
        classes = networks[0].coding.classes
        target = classes.target if classes else None
        answers = classes_in(values[target]) if target and target in values else None
        questions = {name: rows for name, rows in values.items() if name != target} if self.teacher else None
        return Material(networks, Examples(values, answers, self.teacher, questions), layout)

    def _require_trainable(self, circuit: Circuit) -> None:
        for name in self.settings.given.keys() & {"activation", "encoding"}:
            raise OptionError(f"{flag(name)} shapes the network that --hidden builds. A circuit has its own.")
        if not circuit.names(Role.PARAM):
            raise OptionError("The circuit has nothing to learn. Declare its weights with param.")
        if not self._by_verdicts and not (circuit.loss or (circuit.objective and not circuit.names(Role.INPUT))):
            raise OptionError(
                "Training needs a loss. Add one to the circuit (target t, and loss E = (y - t)**2 / 2), "
                "or, for an ONNX file, give --loss squared or --loss cross-entropy."
            )

    def _layout_for_built(self, table: Table) -> Layout:
        ignore = self.columns.ignore
        if self.teacher:
            if len(self.labels) < 2:
                raise OptionError("A teacher needs the answers to choose from, as in classes=['no', 'yes'].")
            stand_in = Column(_CLASS, np.zeros(table.rows), str)
            layout = split(replace(table, columns=(*table.columns, stand_in)), [_CLASS], ignore)
            fields = tuple(field for field in layout.fields if field.source == "x")
            return replace(layout, fields=fields, shapes={"x": layout.shapes["x"]}, headers=table.headers)
        targets = _target_columns(table, self.columns)
        task, needs_classes = self.settings.task, bool(self._by_verdicts or self.settings.encoding)
        is_classes = len(targets) == 1 and (task == "classes" if task else _holds_classes(targets[0], needs_classes))
        if is_classes and len(labels := targets[0].labels()) < 2:
            raise DataError(
                f"Every row has the class '{labels[0]}' in '{targets[0].header}', so there is nothing to learn. "
                "Choose the target with --target."
            )
        for column in targets:
            if not column.is_numeric and not is_classes:
                raise DataError(f"'{column.header}' holds classes, so it must be the only target, of --task classes.")
            if is_classes and len(column.labels()) > max(_MOST_NUMBERED_CLASSES, table.rows // 2):
                raise DataError(
                    f"The target '{column.header}' has {len(column.labels()):,} labels in {table.rows:,} rows, "
                    "so it looks like an identifier. Choose the target with --target."
                )
        layout = split(table, [column.header for column in targets], ignore, is_classes)
        if is_classes:
            return layout
        # Yes and no are then the numbers 1 and 0.
        fields = tuple(field._replace(labels=()) if field.source == "t" else field for field in layout.fields)
        return replace(layout, fields=fields)

    def _layout_for_written(self, circuit: Circuit, table: Table) -> Layout:
        target, ignore, sources, given = self.columns
        if circuit.names(Role.TARGET) or self.teacher or not self._by_verdicts:
            return match(circuit, table, target, ignore, sources, given)
        column = _target_columns(table, self.columns)[0]
        layout = match(
            circuit, table, (), [column.header, *(each.header for each in table.pick(ignore))], sources, given
        )
        field = own_field(column, _CLASS, as_labels=True)
        return replace(layout, fields=(*layout.fields, field), shapes={**layout.shapes, _CLASS: (field.width,)})

    def _coding(self, circuit: Circuit, values: Mapping[str, Floats], layout: Layout) -> Coding:
        if self.teacher or _CLASS in values:
            return Coding(classes=_answering(circuit, self.labels or _labels(layout, _CLASS), _CLASS in values))
        targets = circuit.names(Role.TARGET)
        coding = own_coding(circuit, values, _labels(layout, targets[0]) if targets else (), self.settings.task)
        if not coding.classes and (self._by_verdicts or self.settings.task == "classes"):
            raise DataError(
                "This training needs classes: one target that holds labels or 0 and 1, and an output of its size."
            )
        return coding


def _answering(circuit: Circuit, labels: Sequence[Label], has_target: bool) -> Classes:
    """The first output answers: with the largest of its elements or, if it has only one, by being above 1/2."""
    if not circuit.outputs:
        raise OptionError("Reward and punishment need an output that gives the answer. Mark one: output y = ...")
    output = circuit.outputs[0]
    size = circuit.wires[output].automata.size
    labels = tuple(labels or range(max(2, size)))
    classes = Classes(labels, output, _CLASS if has_target else None, "one-hot" if size > 1 else "binary")
    if len(labels) != max(2, size):
        raise DataError(f"The output '{output}' can name {max(2, size)} classes, but there are {len(labels)}.")
    return classes


def _target_columns(table: Table, columns: Columns) -> list[Column]:
    ignored = table.pick(columns.ignore)
    return table.pick(columns.target) or [column for column in table.columns if column not in ignored][-1:]


def _holds_classes(column: Column, are_expected: bool) -> bool:
    """Text does, and so do a few whole numbers that lie close and repeat. If classes are expected, either will do."""
    if column.is_yes_no or not column.is_numeric:
        return True
    values = np.unique(column.numbers())
    if np.any(values % 1) or len(values) > _MOST_NUMBERED_CLASSES:
        return False
    are_close = values[-1] - values[0] < 2 * len(values)
    are_repeated = len(column) >= _ROWS_FOR_A_CLASS * len(values)
    return len(values) <= 2 or bool((are_close or are_repeated) if are_expected else (are_close and are_repeated))


def _labels(layout: Layout, source: str) -> tuple[Label, ...]:
    """Whole numbers stay numbers, and Python's truth values stay those."""
    labels = layout.labels_of(source)
    if labels == ("False", "True"):
        return False, True
    are_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels)
    return tuple(map(int, labels)) if are_whole else labels
