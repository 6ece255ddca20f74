"""What some tests need from outside. Without it they skip, except in CI, where nothing may."""

import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def program(name):
    """The path of a program. Call it inside the test or a fixture."""
    return shutil.which(name) or _lacking(f"{name} is not installed")


def shared(path):
    """The path of a file in ../shared."""
    return SHARED / path if (SHARED / path).exists() else _lacking(f"../shared/{path} is missing")


def package(name):
    """A Python package that the test extra does not install."""
    return __import__(name) if os.environ.get("CI") else pytest.importorskip(name)


def _lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
