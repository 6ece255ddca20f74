"""Functions that are written in Python and compiled by LLVM: memory, variables, loops, and the compiler itself."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from llvmlite import binding, ir

from neurocomp.engines.compiled import code_cache
from neurocomp.engines.compiled.lanes import DOUBLE, LONG, WORD, Value

ARGUMENTS = 4
"""Every function takes this many integers, which are mostly addresses, and returns one."""
_SIGNATURE = ir.FunctionType(LONG, [LONG] * ARGUMENTS)
Native = Callable[[int, int, int, int], int]
_lock = threading.Lock()
_addresses: dict[str, int] = {}


class Memory:
    """An array at an address. Floats are read as float64 and integers as int64, however they are stored."""

    def __init__(self, address: Value, element: Any) -> None:
        self._builder, self._element = address.builder, element
        self._pointer = self._builder.inttoptr(address.raw, element.as_pointer())
        self._is_integer = isinstance(element, ir.IntType)

    def __getitem__(self, index: Value | int) -> Value:
        """An integer, or a float as a vector of one."""
        if self._is_integer:
            return Value(self._builder, self._builder.load(self._at(index))).cast("sext", LONG)
        return self.load(index, 1)

    def __setitem__(self, index: Value | int, value: Value) -> None:
        """Stores an integer, or all the lanes of a vector."""
        stored = value if self._is_integer else value.cast("fptrunc", self._element)
        self._builder.store(stored.raw, self._builder.bitcast(self._at(index), stored.raw.type.as_pointer()), align=4)

    def load(self, index: Value | int, width: int) -> Value:
        return self._stored(index, width).cast("fpext", DOUBLE)

    def spread(self, index: Value | int, width: int) -> Value:
        """One float in every lane. It is widened last, so that LLVM can see when float32 arithmetic will do."""
        return self._stored(index, 1).spread(width).cast("fpext", DOUBLE)

    def prefetch(self) -> None:
        """Starts to bring its first elements into the second-level cache. They need not exist."""
        place = self._builder.bitcast(self._pointer, ir.IntType(8).as_pointer())
        signature = ir.FunctionType(ir.VoidType(), [place.type, WORD, WORD, WORD])
        hint = self._builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
        self._builder.call(hint, [place, WORD(0), WORD(2), WORD(1)])

    def _stored(self, index: Value | int, width: int) -> Value:
        pointer = self._builder.bitcast(self._at(index), ir.VectorType(self._element, width).as_pointer())
        return Value(self._builder, self._builder.load(pointer, align=4))

    def _at(self, index: Value | int) -> Any:
        return self._builder.gep(self._pointer, [index.raw if isinstance(index, Value) else LONG(index)])


class Variable:
    """A value that changes from one turn of a loop to the next. Floats may be kept in a narrower `element`."""

    def __init__(self, initial: Value, element: Any = None) -> None:
        self._builder, self._element = initial.builder, element
        kind = self._narrowed(initial).raw.type
        with self._builder.goto_entry_block():
            self._place = self._builder.alloca(kind)
        self.value = initial

    @property
    def value(self) -> Value:
        return self._widened(self._builder.load(self._place))

    @value.setter
    def value(self, value: Value) -> None:
        self._builder.store(self._narrowed(value).raw, self._place)

    def _widened(self, raw: Any) -> Value:
        return Value(self._builder, raw).cast("fpext", DOUBLE) if self._element else Value(self._builder, raw)

    def _narrowed(self, value: Value) -> Value:
        return value.cast("fptrunc", self._element) if self._element else value


class Stack:
    """Places in memory for earlier values of a variable, by their depth."""

    def __init__(self, model: Variable, size: int) -> None:
        self._model, self._builder = model, model._builder
        with self._builder.goto_entry_block():
            self._places = self._builder.alloca(model._place.allocated_type, size)

    def __getitem__(self, depth: Value) -> Value:
        return self._model._widened(self._builder.load(self._builder.gep(self._places, [depth.raw])))

    def __setitem__(self, depth: Value, value: Value) -> None:
        self._builder.store(self._model._narrowed(value).raw, self._builder.gep(self._places, [depth.raw]))


class Code:
    """The function that is being written. The body of a ``for`` over one of its loops is recorded once."""

    def __init__(self, function: Any) -> None:
        entry, body = function.append_basic_block(), function.append_basic_block()
        ir.IRBuilder(entry).branch(body)
        self.builder = ir.IRBuilder(body)
        self.arguments = [Value(self.builder, argument) for argument in function.args]

    def integer(self, number: Value | int) -> Value:
        return self.arguments[0].like(number)

    def least(self, a: Value, b: Value | int) -> Value:
        return Value(self.builder, self.builder.select((a < b).raw, a.raw, a.like(b).raw))

    def when(self, condition: Value) -> AbstractContextManager[Any]:
        block: AbstractContextManager[Any] = self.builder.if_then(condition.raw)
        return block

    def repeat(self, condition: Callable[[], Value], *, at_least_once: bool = False) -> Iterator[None]:
        body, after = self.builder.append_basic_block(), self.builder.append_basic_block()
        if at_least_once:
            self.builder.branch(body)
        else:
            self.builder.cbranch(condition().raw, body, after)
        self.builder.position_at_end(body)
        yield
        self.builder.cbranch(condition().raw, body, after)
        self.builder.position_at_end(after)

    def range(
        self, start: Value | int, stop: Value | int, step: Value | int = 1, *, at_least_once: bool = False
    ) -> Iterator[Value]:
        index = Variable(self.integer(start))
        for _ in self.repeat(lambda: index.value < stop, at_least_once=at_least_once):
            yield index.value
            index.value += step

    def call(self, address: Value, arguments: Sequence[Value]) -> Value:
        function = self.builder.inttoptr(address.raw, _SIGNATURE.as_pointer())
        return Value(self.builder, self.builder.call(function, [argument.raw for argument in arguments]))


def compile_function(write: Callable[[Code], Value]) -> int:
    """The address of the function that `write` records. It lives as long as the process.

    `write` is known by its name and by the repr of the variables that it closes over.
    """
    settings = [cell.cell_contents for cell in write.__closure__ or ()]
    name = code_cache.name_for(repr((write.__module__, write.__qualname__, settings, _processor())))
    with _lock:
        _, engine = _compiler()
        if name not in _addresses:
            engine.add_object_file(
                binding.ObjectFileRef.from_data(code_cache.cached(name, lambda: _compiled(write, name)))
            )
            engine.finalize_object()
            _addresses[name] = int(engine.get_function_address(name))
        return _addresses[name]


def _compiled(write: Callable[[Code], Value], name: str) -> bytes:
    module, (target, _) = ir.Module(), _compiler()
    code = Code(ir.Function(module, _SIGNATURE, name))
    result = write(code)
    code.builder.ret(result.raw)
    parsed = binding.parse_assembly(str(module))
    parsed.triple, parsed.data_layout = target.triple, str(target.target_data)
    passes = binding.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.run(parsed, binding.create_pass_builder(target, binding.create_pipeline_tuning_options()))
    return bytes(target.emit_object(parsed))


def compile_callable(write: Callable[[Code], Value]) -> Native:
    """The same for calling from Python. It lets go of the interpreter's lock, so threads run side by side."""
    native: Native = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * ARGUMENTS)(compile_function(write))
    return native


@cache
def _processor() -> tuple[str, str]:
    """Its name and features. Numba's variable for choosing another one applies here too."""
    if name := os.environ.get("NUMBA_CPU_NAME"):
        return name, os.environ.get("NUMBA_CPU_FEATURES", "")
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def register_lanes() -> int:
    """How many float64 lanes to plan for in one register."""
    return 8 if "+avx512f" in _processor()[1] else 4


@cache
def _compiler() -> tuple[Any, Any]:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    name, features = _processor()
    target = binding.Target.from_default_triple().create_target_machine(name, features, opt=2, jit=True)
    return target, binding.create_mcjit_compiler(binding.parse_assembly(""), target)
