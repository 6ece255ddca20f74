"""The tail with which a classifier picks a label."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError
from neurocomp.files.onnx.network import Choice, Network, Tensor, known, wholes
from neurocomp.files.onnx.operators.layers import linear
from neurocomp.files.onnx.operators.layout import gather
from neurocomp.files.onnx.operators.table import OPERATORS, operator

KEEP_A_CHOICE = ("Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")
_TRANSFORMS = {"NONE": "Identity", "LOGISTIC": "Sigmoid", "SOFTMAX": "Softmax"}


@operator("ArgMax")
def arg_max(net: Network, scores: Tensor, axis: int = 0, keepdims: int = 1, select_last_index: int = 0) -> Choice:
    if axis not in (-1, scores.ndim - 1) or select_last_index:
        raise CircuitError("It can only pick a class: the first of the largest scores along the last axis.")
    return Choice(net.signal(scores), tuple(range(scores.shape[-1])))


def labelled(op_type: str, *operands: Any) -> Choice:
    """All that a node can do with a choice is to look it up in a list of labels."""
    if op_type not in ("ArrayFeatureExtractor", "Gather") or not isinstance(choice := operands[1], Choice):
        raise CircuitError("It computes with the result of ArgMax, which can only be the model's label.")
    return choice._replace(labels=tuple(map(_label, known(operands[0])[wholes(choice.labels)].tolist())))


@operator("ArrayFeatureExtractor")
def pick(net: Network, items: Tensor, chosen: Tensor) -> Tensor:
    return gather(net, items[None] if items.ndim == 1 else items, np.ravel(known(chosen)), -1)


@operator("LinearClassifier")
def linear_classifier(
    net: Network,
    x: Tensor,
    coefficients: Any,
    intercepts: Any = 0.0,
    classlabels_ints: Sequence[int] = (),
    classlabels_strings: Sequence[str] = (),
    multi_class: int = 0,
    post_transform: str = "NONE",
) -> tuple[Choice, Signal]:
    labels: tuple[str | int, ...] = (*classlabels_ints, *classlabels_strings)
    if post_transform not in _TRANSFORMS or len(coefficients) != len(labels) * x.shape[-1]:
        raise CircuitError(
            f"It needs a row of weights for each class, and a post_transform of {', '.join(_TRANSFORMS)}."
        )
    scores = linear(net, x, np.reshape(coefficients, (len(labels), -1)), intercepts)
    return Choice(scores, labels), OPERATORS[_TRANSFORMS[post_transform]].apply(net, scores)


@operator("ZipMap")
def zip_map(
    net: Network, scores: Tensor, classlabels_int64s: Sequence[int] = (), classlabels_strings: Sequence[str] = ()
) -> Tensor:
    net.labels = (*classlabels_int64s, *classlabels_strings)
    return scores


def _label(value: str | float) -> str | int:
    return value if isinstance(value, str) else int(value) if value == int(value) else str(value)
