"""Getting a circuit: from text, a file, a model folder or the shipped examples."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from neurocomp import circuits  # type: ignore[attr-defined]
from neurocomp.circuit.circuit import Circuit
from neurocomp.errors import DataError, OptionError, suggestion
from neurocomp.language.document import Document
from neurocomp.language.program import Program

Loadable = str | os.PathLike[str] | Circuit
Settings = Mapping[str, ArrayLike]


class Example(NamedTuple):
    name: str
    summary: str
    text: str


def parse(text: str, *, seed: int = 0, constants: Settings | None = None, name: str = "circuit") -> Circuit:
    """The circuit that `text` describes. `seed` picks the values drawn with ``~``; `constants` overrides ``const``s."""
    if not isinstance(text, str):
        raise OptionError(f"parse takes the text of a circuit, not {type(text).__name__}. For a file, use nc.load.")
    return Program(Document(text)).build(name, _checked(seed), constants or {})


def load(source: Loadable, *, seed: int = 0, constants: Settings | None = None, loss: str | None = None) -> Circuit:
    """The circuit in a ``.circuit`` file, an ``.onnx`` file or a model folder, or the shipped example of this name.

    `seed` and `constants` are as in `parse`. `loss` ("squared" or "cross-entropy") attaches a target and a loss to a
    circuit that has none.
    """
    circuit, rest = load_with(source, constants or {}, seed=seed, loss=loss)
    for name in rest:
        raise OptionError(f"The circuit has no const '{name}'.{suggestion(name, circuit.constants)}")
    return circuit


def load_with(
    source: Loadable, settings: Settings, *, seed: int = 0, loss: str | None = None
) -> tuple[Circuit, dict[str, ArrayLike]]:
    """Like `load`, for settings of which only some name constants. The others are handed back."""
    path = None if isinstance(source, Circuit) else _find(source)
    if path and path.suffix.lower() == ".onnx" and not path.is_dir():
        from neurocomp.files.onnx.reading import read_onnx

        circuit = read_onnx(path, settings, loss)
    elif loss is not None:
        raise OptionError("A loss can be attached only to an ONNX network. In a circuit file, write: loss E = ...")
    elif path is None:
        return cast(Circuit, source), dict(settings)
    elif path.is_dir():
        from neurocomp.files.model.folder import read_model

        return read_model(path).circuit, dict(settings)
    else:
        program = Program(Document.read(path))
        constants = {name: value for name, value in settings.items() if name in program.constant_names}
        circuit = program.build(path.stem, _checked(seed), constants)
    return circuit, {name: value for name, value in settings.items() if name not in circuit.constants}


def examples() -> dict[str, Example]:
    """The shipped circuits, by name."""
    texts = {name: path.read_text(encoding="utf-8") for name, path in _example_paths().items()}
    return {name: Example(name, text.partition("\n")[0].lstrip("# "), text) for name, text in texts.items()}


def _example_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(circuits.__file__).parent.glob("*.circuit"))}


def _find(source: object) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise OptionError(f"load takes a path or the name of an example, not {type(source).__name__}.")
    text, shipped = os.fspath(source), _example_paths()
    if text in shipped and not os.path.isfile(text):
        return shipped[text]
    if os.path.exists(text):
        return Path(text)
    if "\n" in text:
        raise DataError("This looks like the text of a circuit, not the name of a file. Use nc.parse.")
    raise DataError(f"There is no file or example named '{text}'.{suggestion(text, shipped)}")


def _checked(seed: object) -> int:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise OptionError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    return int(seed)
