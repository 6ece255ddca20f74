"""The networks that --hidden builds. They are written in the circuit language, for a user to read and edit."""

from itertools import pairwise
from typing import NamedTuple

from neurocomp.errors import OptionError
from neurocomp.language.document import Document
from neurocomp.language.program import Program
from neurocomp.learn.coding import Classes, Coding, Label
from neurocomp.learn.network import Network
from neurocomp.learn.settings import Layers, Settings, layers_text
from neurocomp.limits import AUTOMATA, require_within


class Activation(NamedTuple):
    converter: str
    span: tuple[float, float] | None
    """The range of inputs that goes with it."""
    gain: int
    """The first weights lie within ±sqrt(gain / (inputs + neurons)), which keeps signals of one size in all layers."""
    definition: tuple[str, ...] = ()


_ACTIVATIONS = {
    "tanh": Activation("tanh", None, 6),
    "relu": Activation("relu", None, 6),
    "sigmoid": Activation("sigmoid", (0.0, 1.0), 6),
    "shifted-sigmoid": Activation("shifted", (-0.5, 0.5), 6, ("converter shifted(s) = sigmoid(s) - 0.5", "")),
}
_ENDINGS = {
    "numbers": ("output y = {sums}", "loss E = sum((y - t)**2) / 2"),
    "binary": ("s = {sums}", "output y = sigmoid(s)", "loss E = sum(softplus(s)) - t @ s  # cross-entropy"),
    "one-hot": ("s = {sums}", "output y = softmax(s)", "loss E = logsumexp(s) - t @ s  # cross-entropy"),
}
_ENDINGS["confidence"] = _ENDINGS["one-hot"]


def perceptron(inputs: int, targets: int, labels: tuple[Label, ...], layers: Layers, settings: Settings) -> Network:
    """For the sources x and t. With labels it is a classifier."""
    activation = _ACTIVATIONS[settings.activation or "tanh"]
    encoding = settings.encoding or ("binary" if len(labels) == 2 else "one-hot")
    classes = Classes(labels, "y", "t", encoding) if labels else None
    sizes = [inputs, *layers, classes.width if classes else targets]
    weights = sum((before + 1) * after for before, after in pairwise(sizes))
    require_within(2 * weights, AUTOMATA, f"automata for --hidden {layers_text(layers)}")
    lines = [
        f"# A {'-'.join(map(str, sizes))} perceptron. It sees its columns scaled, as model.json says.",
        *activation.definition,
        f"input  x[{inputs}] = 0",
        f"target t[{sizes[-1]}] = 0",
    ]
    for layer, (before, after) in enumerate(pairwise(sizes), 1):
        reach = f"{(activation.gain / (before + after)) ** 0.5:.3g}"
        lines += [f"param  w{layer}[{after}, {before}] ~ uniform(-{reach}, {reach})", f"param  b{layer}[{after}] = 0"]
    lines.append("")
    sums = "w1 @ x + b1"
    for layer in range(1, len(layers) + 1):
        lines.append(f"h{layer} = {activation.converter}({sums})")
        sums = f"w{layer + 1} @ h{layer} + b{layer + 1}"
    lines += [line.format(sums=sums) for line in _ENDINGS[encoding if classes else "numbers"]]
    coding = Coding(classes=classes) if classes else Coding(estimates={"t": "y"})
    return _built(lines, coding, layers, activation.span, settings)


def monotone_network(inputs: int, labels: tuple[Label, ...], layers: Layers, settings: Settings) -> Network:
    """For reward and punishment: each class has a subnet of its own, which no parameter inhibits."""
    if len(layers) != 1:
        raise OptionError("The network for hebb has one hidden layer. Give one size, as in --hidden 16.")
    lines = [
        "# One monotone subnet for each class; the largest output answers. Inputs and parameters lie in [0, 1].",
        f"const n = {inputs}",
        "",
        "input  x[n] = 0",
        f"param  w[{len(labels)}, {layers[0]}, 2*n] ~ uniform(0, 1)",
        f"param  v[{len(labels)}, {layers[0]}] = 0.5",
        "",
        "u = concat(x, 1 - x)  # two rails, so that the absence of an input can excite too",
        "h = sigmoid(16 / sqrt(n) * (w @ u - (n/2 + sqrt(n)/4)))",
        "output y = sum(v * h)",
    ]
    return _built(lines, Coding(classes=Classes(labels, "y", "t", "one-hot")), layers, (0.0, 1.0), settings)


def _built(
    lines: list[str], coding: Coding, layers: Layers, span: tuple[float, float] | None, settings: Settings
) -> Network:
    circuit = Program(Document("\n".join(lines) + "\n")).build("model", settings.seed or 0, {})
    return Network(circuit, coding, layers, span)
