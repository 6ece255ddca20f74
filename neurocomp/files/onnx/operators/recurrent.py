"""Recurrent layers, unrolled over their steps. Every step reads the same weights."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError
from neurocomp.files.onnx.network import Network, Tensor, known
from neurocomp.files.onnx.operators.table import OPERATORS, operator

States = tuple[Signal, ...]
_BACKWARDS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}


class _Cell(NamedTuple):
    """One direction of a layer. The first axis of each array is the gate."""

    weights: Signal
    recurrent_weights: Signal
    biases: Signal | None
    """[gate, 0] is the input's and [gate, 1] the state's."""
    peepholes: Signal | None
    activations: Sequence[Callable[[Signal], Signal]]

    def of_input(self, gate: int, x: Signal) -> Signal:
        product = x @ self.weights[gate].T
        return product if self.biases is None else product + self.biases[gate, 0]

    def of_state(self, gate: int, h: Signal) -> Signal:
        product = h @ self.recurrent_weights[gate].T
        return product if self.biases is None else product + self.biases[gate, 1]

    def of_both(self, gate: int, x: Signal, h: Signal) -> Signal:
        return self.of_input(gate, x) + self.of_state(gate, h)


def _plain_step(cell: _Cell, x: Signal, h: Signal) -> States:
    return (cell.activations[0](cell.of_both(0, x, h)),)


def _gru_step(cell: _Cell, x: Signal, h: Signal, linear_before_reset: int = 0) -> States:
    opening, squashing = cell.activations
    update, reset = (opening(cell.of_both(gate, x, h)) for gate in (0, 1))
    recalled = reset * cell.of_state(2, h) if linear_before_reset else cell.of_state(2, reset * h)
    return ((1 - update) * squashing(cell.of_input(2, x) + recalled) + update * h,)


def _lstm_step(cell: _Cell, x: Signal, h: Signal, memory: Signal) -> States:
    opening, squashing, reading = cell.activations

    def opened(gate: int, seen: Signal) -> Signal:
        total = cell.of_both(gate, x, h)
        return opening(total if cell.peepholes is None else total + cell.peepholes[gate] * seen)

    # The gates are stored in the order input, output, forget, candidate.
    memory = opened(2, memory) * memory + opened(0, memory) * squashing(cell.of_both(3, x, h))
    return opened(1, memory) * reading(memory), memory


def _enter(name: str, step: Callable[..., States], usual_activations: list[str], state_count: int) -> None:
    @operator(name)
    def apply(
        net: Network,
        x: Tensor,
        weights: Tensor,
        recurrent_weights: Tensor,
        biases: Tensor | None = None,
        lengths: Tensor | None = None,
        *starts_and_peepholes: Tensor | None,
        activations: Sequence[str] = (),
        direction: str = "forward",
        hidden_size: int = 0,
        layout: int = 0,
        **options: Any,
    ) -> States:
        options = {key: value for key, value in options.items() if value}
        if unknown := sorted(options.keys() - {"linear_before_reset"}):
            raise CircuitError(f"Its attribute '{unknown[0]}' is not supported.")
        steps = net.signal(x).moved(layout, 0)
        if lengths is not None and (known(lengths) != len(steps)).any():
            raise CircuitError("All its sequences must have the full length.")
        optional = [*starts_and_peepholes, None, None, None]
        starts, peepholes = optional[:state_count], optional[state_count]
        size, functions = recurrent_weights.shape[-1], iter([*activations] or usual_activations * 2)

        sides = []
        for side, is_backwards in enumerate(_BACKWARDS[direction]):
            cell = _Cell(
                net.signal(weights)[side].reshape(-1, size, steps.shape[-1]),
                net.signal(recurrent_weights)[side].reshape(-1, size, size),
                None if biases is None else net.signal(biases)[side].reshape(2, -1, size).moved(0, 1),
                None if peepholes is None else net.signal(peepholes)[side].reshape(-1, size),
                [partial(OPERATORS[next(functions)].apply, net) for _ in usual_activations],
            )
            zeros = net.signal(np.zeros((steps.shape[1], size)))
            states = tuple(zeros if start is None else net.signal(start).moved(layout, 0)[side] for start in starts)
            history: dict[int, Signal] = {}
            for time in reversed(range(len(steps))) if is_backwards else range(len(steps)):
                states = step(cell, steps[time], *states, **options)
                history[time] = states[0]
            sides.append((_stacked(net, [history[time] for time in range(len(steps))]), *states))

        every_step, *last_states = (_stacked(net, parts) for parts in zip(*sides, strict=True))
        every_step = every_step.transpose((2, 1, 0, 3) if layout else (1, 0, 2, 3))
        return every_step, *(state.moved(0, layout) for state in last_states)


def _stacked(net: Network, parts: Sequence[Signal]) -> Signal:
    return net.builder.concat(*(part[None] for part in parts), axis=0)


_enter("RNN", _plain_step, ["Tanh"], 1)
_enter("GRU", _gru_step, ["Sigmoid", "Tanh"], 1)
_enter("LSTM", _lstm_step, ["Sigmoid", "Tanh", "Tanh"], 2)
