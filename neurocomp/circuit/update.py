"""The update cycle: the automata that step the parameters against their gradient."""

from collections.abc import Mapping

from neurocomp.arrays import Shape
from neurocomp.circuit.builder import Builder
from neurocomp.circuit.circuit import Circuit

RATE, MOMENTUM, DECAY = "rate()", "momentum()", "decay()"


def gradient_of(name: str) -> str:
    return f"grad({name})"


def velocity_of(name: str) -> str:
    return f"velocity({name})"


def new(name: str) -> str:
    return f"new({name})"


def update_circuit(shapes: Mapping[str, Shape], *, momentum: bool = False, decay: bool = False) -> Circuit:
    """new(w) = w - rate · grad(w), with one multiplier and one summator for each parameter.

    With momentum, the step is new(velocity(w)) = momentum · velocity(w) + rate · grad(w). With decay, grad(w) +
    decay · w stands for grad(w). The cycle has a circuit of its own because it runs once for a whole page, and in the
    machine's weight format.
    """
    builder = Builder("update")
    rate = builder.input(RATE)
    inertia = builder.input(MOMENTUM) if momentum else None
    shrinkage = builder.input(DECAY) if decay else None
    for name, shape in shapes.items():
        weights, slope = builder.param(name, shape), builder.input(gradient_of(name), shape)
        step = rate * (slope if shrinkage is None else slope + shrinkage * weights)
        if inertia is not None:
            velocity = builder.input(velocity_of(name), shape, 0.0)
            step = builder.output(new(velocity_of(name)), inertia * velocity + step)
        builder.output(new(name), weights - step)
    return builder.build()
