"""ONNX in and out."""

from importlib.util import find_spec

from neurocomp.errors import OptionError

if find_spec("onnx") is None:
    raise OptionError("ONNX files need the package onnx. Install it: pip install onnx")
