"""Deciding which columns of a table feed which sources."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import prod

from neurocomp.arrays import subscript
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.errors import DataError, suggestion
from neurocomp.files.tables.column import Column
from neurocomp.files.tables.fields import Filler, Shapes, own_field, total_width
from neurocomp.files.tables.headers import Element, elements
from neurocomp.files.tables.layout import Field, Layout, listed
from neurocomp.files.tables.table import Table

Names = str | Iterable[str]
_FEWEST_NAMES = 20


def match(
    circuit: Circuit,
    table: Table,
    targets: Names = (),
    ignore: Names = (),
    columns: Mapping[str, str] | None = None,
    given: Iterable[str] = (),
) -> Layout:
    """`columns` maps sources, or their elements, to headers. The sources in `given` get their values elsewhere."""
    shapes = {name: source.shape for name, source in circuit.sources.items()}
    chosen_targets, free = _set_aside(table, targets, ignore)
    inputs, wanted = circuit.names(Role.INPUT), circuit.names(Role.TARGET)
    if chosen_targets and not wanted:
        raise DataError(f"'{chosen_targets[0].header}' is to be a target, but the circuit has none. Use --ignore.")

    filler = Filler(table.name, tuple(map(str, circuit.labels)))
    placed = _chosen(columns or {}, table, shapes)
    overruled = set(placed)
    free = [column for column in free if not any(column in group for group in placed.values())]
    whole = {element.source for element in placed if element.position is None}
    nameable = [*(inputs or circuit.names(Role.PARAM)), *(() if chosen_targets else wanted)]
    named = _named(table, free, {name: shapes[name] for name in nameable if name not in whole}, inputs)
    for header, element in named.items():
        if element in overruled:
            continue
        if element in placed:
            raise DataError(f"The columns '{placed[element][0].header}' and '{header}' name the same source.")
        placed[element] = [table.column(header)]
    free = [column for column in free if column.header not in named]

    fields = _placed_fields(placed, shapes, filler)
    fed = {field.source for field in fields}
    require_fed_once(fed, given, table)
    settled = {*fed, *given}
    open_inputs = {name: shapes[name] for name in inputs if name not in settled}
    open_targets = {name: shapes[name] for name in wanted if name not in settled}
    if chosen_targets:
        fields += filler.targets(chosen_targets, open_targets)
        open_targets = {}
    fields += (_the_rest if placed else _in_order)(free, open_inputs, open_targets, filler)
    if not fields:
        raise DataError(f"No column of '{table.name}' feeds the circuit. Say which should with --column SOURCE=HEADER.")
    order = {name: place for place, name in enumerate(shapes)}
    fields.sort(key=lambda field: (order[field.source], field.start))
    notes = (table.summary, *_doubts(fields, circuit))
    return Layout(tuple(fields), {f.source: shapes[f.source] for f in fields}, table.headers, notes)


def split(table: Table, targets: Names = (), ignore: Names = (), classes: bool | None = None) -> Layout:
    """With no circuit to fit: the targets feed a vector t, and the other columns a vector x."""
    chosen_targets, free = _set_aside(table, targets, ignore)
    chosen_targets = chosen_targets or [free.pop()]
    names = [c for c in free if not c.is_numeric and len(c) >= _FEWEST_NAMES and len(set(c.cells)) == len(c)]
    notes = [f"'{c.header}' looks like an identifier: no two rows share its text. It is left out." for c in names]
    groups = {"x": [column for column in free if column not in names], "t": chosen_targets}
    if not groups["x"]:
        raise DataError(f"'{table.name}' has no column left to learn from besides '{chosen_targets[0].header}'.")
    fields, shapes = [], {}
    for source, group in groups.items():
        start = 0
        for column in group:
            fields.append(own_field(column, source, start, as_labels=bool(classes) and source == "t"))
            start += fields[-1].width
        shapes[source] = (start,)
    return Layout(tuple(fields), shapes, table.headers, (table.summary, *notes))


def require_fed_once(fed: Iterable[str], given: Iterable[str], table: Table) -> None:
    if twice := set(fed) & set(given):
        raise DataError(f"'{min(twice)}' gets a value both from --set and from '{table.name}'. Leave one out.")


def _doubts(fields: Sequence[Field], circuit: Circuit) -> list[str]:
    """Tables often have the answers first, under the output's name."""
    inputs, targets = circuit.names(Role.INPUT), circuit.names(Role.TARGET)
    return [
        f"'{field.header}' feeds an input, but is named like an output. If it holds the targets, use --target."
        for field in fields
        if targets and field.source in inputs and field.header in circuit.outputs and field.header != field.source
    ]


def _set_aside(table: Table, targets: Names, ignore: Names) -> tuple[list[Column], list[Column]]:
    """The columns chosen as targets, and those that are neither chosen nor ignored."""
    chosen, ignored = table.pick(targets), table.pick(ignore)
    for column in chosen:
        if column in ignored:
            raise DataError(f"The column '{column.header}' cannot be both a target and ignored.")
    free = [column for column in table.columns if column not in chosen and column not in ignored]
    if not free and not chosen:
        raise DataError(f"Every column of '{table.name}' is ignored.")
    return chosen, free


def _chosen(columns: Mapping[str, str], table: Table, shapes: Shapes) -> dict[Element, list[Column]]:
    named = elements(columns, shapes)
    for source in columns:
        if source not in named:
            raise DataError(f"The circuit has no source named '{source}'.{suggestion(source, shapes)}")
    return {named[source]: table.pick(header) for source, header in columns.items()}


def _named(table: Table, free: list[Column], shapes: Shapes, inputs: Sequence[str]) -> dict[str, Element]:
    headers = [column.header for column in free]
    exact, loose = elements(headers, shapes), elements(headers, shapes, any_case=True)
    taken = {element.source for element in exact.values()}
    loose = {header: element for header, element in loose.items() if element.source not in taken} | exact
    if not loose:
        for line in table.above:
            if len({element.source for element in elements(line, shapes).values()}) == len(shapes) > 0:
                raise DataError(
                    f"'{table.name}' has a line of text between its header ({listed(line)}) and its rows: "
                    f"{listed(table.headers)}. Remove it."
                )
    # T may be a temperature, so another letter case counts only if the inputs are named too, or it changes nothing.
    doubtful = [header for header in loose if header not in exact and header != headers[-1]]
    if doubtful and not {element.source for element in loose.values()} >= set(inputs) & set(shapes):
        header = doubtful[0]
        raise DataError(
            f"The column '{header}' may or may not be the source '{loose[header].source}'. "
            "Say which columns are meant with --column SOURCE=HEADER or --target."
        )
    return loose


def _placed_fields(placed: Mapping[Element, list[Column]], shapes: Shapes, filler: Filler) -> list[Field]:
    fields: list[Field] = []
    for (source, position), group in placed.items():
        if position is None:
            fields += filler.targets(group, {source: shapes[source]})
        else:
            fields += [field._replace(start=position) for field in filler.in_order(group, {source: ()})]
    for source in dict.fromkeys(field.source for field in fields):
        feeders: list[list[str]] = [[] for _ in range(prod(shapes[source]))]
        for field in (field for field in fields if field.source == source):
            for position in range(field.start, field.start + field.width):
                feeders[position].append(field.header)
        for position, headers in enumerate(feeders):
            if len(headers) != 1:
                element = source + subscript(position, shapes[source])
                problem = f"both {' and '.join(headers)} feed" if headers else "no column feeds"
                raise DataError(
                    f"The table names elements of '{source}', but {problem} {element}. "
                    f"Choose one with --column '{element}=HEADER'."
                )
    return fields


def _the_rest(free: list[Column], inputs: Shapes, targets: Shapes, filler: Filler) -> list[Field]:
    """After some sources were named."""
    left = {**inputs, **targets}
    if not left or not (free or inputs):
        return []
    if len(left) == 1 and free:
        return filler.in_order(free, inputs) if inputs else filler.targets(free, targets)
    spare = f"the columns {listed(column.header for column in free)} are left" if free else "no column is left"
    raise DataError(
        f"The headers of '{filler.table_name}' name some sources, but not {listed(left)}, and {spare}. "
        f"Say which feeds which with --column {next(iter(left))}=HEADER, or give a value with --set."
    )


def _in_order(free: list[Column], inputs: Shapes, targets: Shapes, filler: Filler) -> list[Field]:
    """When no source was named."""
    needed, wanted = (sum(map(prod, shapes.values())) for shapes in (inputs, targets))
    if not inputs and not targets:
        return []
    if not targets or (len(free) <= needed and total_width(free) == needed):
        return filler.in_order(free, inputs)
    count = wanted if len(free) == needed + wanted and total_width(free) == len(free) else 1
    context = f" (with '{free[-1].header}' as the target)" if free else ""
    return filler.in_order(free[:-count], inputs, context) + filler.targets(free[-count:], targets)
