"""How an object of a lower package shows itself in a notebook without importing the views above it."""

from importlib import import_module


def html(shown: object) -> str:
    return str(import_module("neurocomp.api.notebook").html(shown))
