"""A module for each converter: logic where that gives the emulator's very bits, or else a table."""

from neurocomp.circuit.converters import Converter
from neurocomp.circuit.formula import Formula
from neurocomp.files.verilog.converters.floating import float_logic, has_float_logic
from neurocomp.files.verilog.converters.integer import InexactError, integer_logic
from neurocomp.files.verilog.converters.steps import essential
from neurocomp.files.verilog.converters.tables import TableError, table_logic
from neurocomp.files.verilog.module import CLOCK, Module, Port
from neurocomp.files.verilog.names import Names, quoted, stem
from neurocomp.hardware.formats import FixedFormat

_SPELLING = str.maketrans({"'": "_d", "^": "power_", "-": "minus_"})


class Converters:
    def __init__(self, number_format: FixedFormat, latency: int, chip_name: str) -> None:
        self._format, self._latency, self._chip_name = number_format, latency, chip_name
        self._names = Names()
        self._parts: dict[Formula, str] = {}
        self.modules: dict[str, Module] = {}
        self.tables: dict[str, str] = {}
        """file -> its text"""
        self.methods: dict[str, str] = {}
        """converter -> how it is built"""

    def part(self, converter: Converter) -> str:
        """The name of the converter's module, which is written when first asked for."""
        if converter.formula not in self._parts:
            # In lower case, so that no two files differ only in case.
            name = self._names.claim(f"converter_{stem(converter.name.translate(_SPELLING)).lower()}")
            self._parts[converter.formula] = name
            self.modules[name] = self._build(converter, name)
        return self._parts[converter.formula]

    def _build(self, converter: Converter, name: str) -> Module:
        formula = essential(converter.formula)
        module = self._blank(converter, name)
        try:
            result, method = integer_logic(module, formula, self._format), "integer logic"
        except InexactError:
            module = self._blank(converter, name)
            result, method = self._costlier(module, converter, formula)
        self.methods[converter.name] = method
        module.description = [f"The converter {quoted(converter.name)} in {self._format.name}: {method}."]
        inputs = {**CLOCK, "fire": "fire", "result": result}
        module.instance("latency", "delay", inputs, {"valid": "valid", "y": "y"}, {"LATENCY": self._latency})
        return module

    def _costlier(self, module: Module, converter: Converter, formula: Formula) -> tuple[str, str]:
        if converter.arity == 1 or not has_float_logic(formula):
            try:
                result, entries = table_logic(module, formula, self._format, self.tables)
                return result, f"a table of {entries:,} entries"
            except TableError as error:
                if not has_float_logic(formula):
                    raise error.naming(converter.name) from None
        return float_logic(module, formula, self._format), "float64 logic"

    def _blank(self, converter: Converter, name: str) -> Module:
        bits = self._format.bits
        inputs = [Port("input", port) for port in (*CLOCK, "fire")]
        inputs += (Port("input", port, bits) for port in "ab"[: converter.arity])
        return Module(self._chip_name, name, [*inputs, Port("output", "valid"), Port("output", "y", bits)])
