"""The losses that can be attached to an imported network."""

from collections.abc import Callable

import numpy as np

from neurocomp.circuit.converters import DIVIDE, Converter
from neurocomp.circuit.signal import Signal
from neurocomp.files.onnx.network import Network
from neurocomp.files.onnx.translation import Translation


def attach_loss(translation: Translation, kind: str) -> None:
    """Adds a target for each output, and the sum of their losses."""
    net, outputs = translation.network, translation.outputs
    losses = []
    for name, output in outputs.items():
        target = net.builder.target(net.unused("t" if len(outputs) == 1 else f"t_{name}"), output.shape)
        losses.append(LOSSES[kind](net, output, target))
    net.builder.loss(net.unused("E"), sum(losses[1:], losses[0]))


def _squared(net: Network, output: Signal, target: Signal) -> Signal:
    return _total(net, (output - target) ** 2) / 2


def _cross_entropy(net: Network, output: Signal, target: Signal) -> Signal:
    """From the logits: what went into a last sigmoid or softmax, or else the output itself."""
    cells, b = output.cells.ravel(), net.builder
    for probabilities, logits, kind in reversed(net.probabilities):
        is_output = np.array_equal(probabilities.ravel(), cells)
        if kind != "Sigmoid":
            if is_output:
                # A softmax numbers its automata with its own axis last, which is how its logits are laid out.
                return _of_classes(net, logits, target.reshape(-1)[np.argsort(cells)])
        elif len(net.labels) == 2 and np.array_equal(probabilities.ravel(), cells[1:]):
            return _of_yes_or_no(net, logits, target.reshape(-1)[1])
        elif len(net.labels) == logits.size > 1 and (is_output or _operands(output, DIVIDE) is not None):
            # A classifier with a sigmoid for each class: its probabilities are their shares of the sum.
            return _of_classes(net, -b.softplus(-logits), target)
        elif is_output:
            return _of_yes_or_no(net, logits, target)
    numerators = _operands(output, DIVIDE)
    if numerators is not None and (exponents := _operands(numerators, b.exp)) is not None:
        # A softmax that is spelt out, as in an exported circuit.
        return _of_classes(net, exponents, target)
    return _of_yes_or_no(net, output, target) if output.shape[-1:] in ((), (1,)) else _of_classes(net, output, target)


def _operands(signal: Signal, converter: Converter) -> Signal | None:
    """If every element comes from such a converter: their first operands."""
    graph, cells = signal.assembly.draft.graph(), signal.cells
    if (cells < 0).any() or any(
        graph.banks[bank].converter is not converter for bank in np.unique(graph.bank_numbers[cells])
    ):
        return None
    return Signal(signal.assembly, graph.writers[graph.port_starts[cells]])


def _of_yes_or_no(net: Network, logits: Signal, target: Signal) -> Signal:
    logits = logits.reshape(-1)
    return _total(net, net.builder.softplus(logits)) - target.reshape(-1) @ logits


def _of_classes(net: Network, logits: Signal, target: Signal) -> Signal:
    return _total(net, net.builder.logsumexp(logits)) - target.reshape(-1) @ logits.reshape(-1)


def _total(net: Network, signal: Signal) -> Signal:
    flat = signal.reshape(-1)
    return flat[0] if signal.size == 1 else net.builder.sum(flat)


LOSSES: dict[str, Callable[[Network, Signal, Signal], Signal]] = {"squared": _squared, "cross-entropy": _cross_entropy}
