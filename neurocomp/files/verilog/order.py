"""What a user asks of a chip, checked and worked out into a plan and the pages that will test it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isfinite
from numbers import Integral, Real

from numpy.typing import ArrayLike

from neurocomp import limits
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.circuit.dual import dual
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.engines.emulator import Emulator
from neurocomp.engines.updating import Rule
from neurocomp.errors import CircuitError, DataError, MachineError, OptionError
from neurocomp.files.verilog.codes import held
from neurocomp.files.verilog.plan import Plan
from neurocomp.files.verilog.trial import Page, Trial, trial_for
from neurocomp.hardware.machine import Machine

DEFAULT_PAGE = 65535
"""Of a chip that does not learn. Its page summators are then 16 bits wider than its tokens."""


@dataclass(frozen=True)
class Order:
    values: Mapping[str, ArrayLike] | None = None
    cycles: str | None = None
    wrt: str | Iterable[str] | None = None
    along: Mapping[str, ArrayLike] | None = None
    rate: float | None = None
    momentum: float = 0.0
    decay: float = 0.0
    page: int | None = None
    epochs: int = 1
    rows: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for option in ("rate", "momentum", "decay"):
            number = getattr(self, option)
            if number is not None and not (isinstance(number, Real) and isfinite(number)):
                raise OptionError(f"The {option} must be a finite number, not {number!r}.")
        for option, least in (("page", 1), ("epochs", 1), ("rows", 1), ("seed", 0)):
            count = getattr(self, option)
            if count is None and option in ("page", "rows"):
                continue
            if not (isinstance(count, Integral) and int(count) >= least):
                raise OptionError(f"The {option} must be a whole number from {least} up, not {count!r}.")
        if not isinstance(self.values, Mapping | None):
            raise DataError(f"Values are given as a mapping from the sources' names, not {type(self.values).__name__}.")
        if self.rate is None and (self.momentum or self.decay or self.epochs > 1):
            raise OptionError("Momentum, decay and epochs are for a chip that learns, which needs a rate.")
        if self.rate is not None and (self.wrt or self.along is not None or self.cycles not in (None, "backward")):
            raise OptionError(
                "A chip that learns runs forward, backward and update, by all params. Leave out cycles, wrt and along."
            )

    def worked_out(self, circuit: Circuit, machine: Machine) -> tuple[Plan, Emulator, list[list[Page]]]:
        """The plan, the emulator that the chip must match, and the testbench's pages in each epoch."""
        _require_exportable(machine)
        limits.require_within(len(circuit.graph), limits.VERILOG_AUTOMATA, "automata in Verilog")
        circuit = circuit if self.rate is None else circuit.forward
        values = dict(self.values or {})
        weights = {name: values.pop(name) for name in circuit.names(Role.PARAM) if name in values}
        circuit = circuit.with_values(weights) if weights else circuit
        row_length = sum(source.automata.size for source in circuit.sources.values() if source.role != Role.PARAM)
        _require_testable((self.rows or 1) * row_length)
        trial = trial_for(circuit, values, self.rows, self.seed)

        emulator = Emulator(circuit, machine, cycles=self._cycles(circuit, trial), wrt=self.wrt)
        if self.along is None:
            fitted = emulator.circuit
        else:
            trial = trial.directed(circuit, emulator.wrt, self.along)
            fitted = machine.fit(dual(dual(circuit.forward, emulator.wrt), emulator.wrt, fed=True))
        limits.require_within(len(fitted.graph), limits.VERILOG_AUTOMATA, "automata in Verilog")
        if len(fitted.duals) > 2:
            raise CircuitError("A chip goes as far as back-back, but this circuit has been dualised more than twice.")

        rows = self.rows or trial.whole.rows
        rule = None if self.rate is None else Rule(self.rate, self.momentum or 0.0, self.decay or 0.0)
        plan = Plan(fitted, machine, self._page(rows) if row_length else 1, rule)
        _require_held(plan)
        page_count = -(-rows // plan.page)
        results = sum(each.wires.automata.size for each in plan.row_results)
        _require_testable(self.epochs * (rows * (row_length + results + 8) + page_count * 2 * plan.weight_count))
        pages = list(trial.pages(plan.page, rows, first_alone=trial.is_random and not plan.learns))
        return plan, emulator, [pages] * self.epochs

    def _cycles(self, circuit: Circuit, trial: Trial) -> str | None:
        cycles = self.cycles
        if self.rate is not None:
            if not circuit.names(Role.PARAM):
                raise OptionError("The circuit has no param, so there is nothing for a chip to learn.")
            cycles = "backward"
        if self.along is not None:
            if any(each.feeds for each in circuit.duals):
                raise OptionError("This circuit takes its direction from sources of its own. Feed those instead.")
            cycles = cycles or "back-back"
        if trial.absent_targets and cycles not in (None, "forward"):
            raise DataError(f"The backward cycle needs values for the target '{trial.absent_targets[0]}'.")
        return "forward" if trial.absent_targets else cycles

    def _page(self, rows: int) -> int:
        if self.page is None:
            return 1 if self.rate is not None else min(max(rows, DEFAULT_PAGE), limits.VERILOG_PAGE)
        limits.require_within(self.page, limits.VERILOG_PAGE, "rows in a chip's page")
        return int(self.page)


def _require_testable(numbers: int) -> None:
    limits.require_within(numbers, limits.VERILOG_TEST_NUMBERS, "numbers in the testbench (try fewer rows or epochs)")


def _require_held(plan: Plan) -> None:
    """A chip whose rate has rounded to 0, or has overflowed, would pass its testbench and learn nothing."""
    number_format = plan.weight_format
    for knob, number in plan.knobs.items():
        if number_format.exceeds(number) or (number and not held(number, number_format)):
            raise OptionError(
                f"The {knob} {number:g} does not fit {number_format.name}, which holds {number_format.lowest:g} to "
                f"{number_format.largest:g} in steps of {number_format.step:g}. Set a wider weight_format."
            )


def _require_exportable(machine: Machine) -> None:
    """Names every setting that stands in the way."""
    faults = [
        f"{key} = '{name}' is floating point. Choose a fixed-point format, such as q4.12."
        for key, name in (("format", machine.format), ("weight_format", machine.weight_format))
        if name and not machine.changed(format=name).number_format.is_fixed
    ]
    if machine.rounding == "stochastic":
        faults.append("rounding = 'stochastic' draws random numbers. Choose 'even' or 'floor'.")
    for kind in FIRING_KINDS:
        if units := machine.units_for(kind).units:
            faults.append(f"{kind.word}.units = {units} shares units. Leave it out, to give each automaton its own.")
    if faults:
        raise MachineError("This machine cannot be exported as Verilog:" + "".join(f"\n  {each}" for each in faults))
