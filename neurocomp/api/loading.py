"""Getting a circuit: from text, a file, a model folder or the shipped examples."""

import os
import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.circuit.circuit import Circuit
from neurocomp.errors import DataError, OptionError, suggestion
from neurocomp.language.document import Document
from neurocomp.language.program import Program

Loadable = str | os.PathLike[str] | Circuit
Settings = Mapping[str, ArrayLike]

_NOT_CIRCUITS = {
    **dict.fromkeys((".csv", ".tsv", ".xlsx"), "A table goes after --data."),
    **dict.fromkeys((".pt", ".pth", ".pkl", ".joblib", ".h5", ".keras"), "Export the network to ONNX first."),
    ".json": "For a trained model, name its folder.",
    ".npz": "Weights go after --weights.",
    ".toml": "A machine goes after --machine.",
}


class Example(NamedTuple):
    name: str
    summary: str
    text: str


def parse(text: str, *, seed: int = 0, constants: Settings | None = None, name: str = "circuit") -> Circuit:
    """The circuit that `text` describes. `seed` picks the values drawn with ``~``; `constants` overrides ``const``s."""
    if not isinstance(text, str):
        raise OptionError(f"parse takes the text of a circuit, not {type(text).__name__}. For a file, use nc.load.")
    return Program(Document(text)).build(name, _checked_seed(seed), _checked_settings(constants))


def load(source: Loadable, *, seed: int = 0, constants: Settings | None = None, loss: str | None = None) -> Circuit:
    """The circuit in a ``.circuit`` file, an ``.onnx`` file or a model folder, or the shipped example of this name.

    `seed` and `constants` are as in `parse`. For an ONNX network, `constants` fixes free sizes and inputs of whole
    numbers, and `loss` ("squared" or "cross-entropy") attaches a target and a loss.
    """
    circuit, rest = load_with(source, _checked_settings(constants), seed=seed, loss=loss)
    for name in rest:
        if name in circuit.constants:
            raise OptionError(f"This circuit is already built, so its const '{name}' cannot change.")
        raise OptionError(f"The circuit has no const '{name}'.{suggestion(name, circuit.constants)}")
    return circuit


def load_with(
    source: Loadable, settings: Settings, *, seed: int = 0, loss: str | None = None
) -> tuple[Circuit, dict[str, ArrayLike]]:
    """Like `load`, for settings of which only some name constants. The others are handed back."""
    found = source if isinstance(source, Circuit) else _find(source)
    is_onnx = isinstance(found, Path) and found.suffix.lower() == ".onnx" and not found.is_dir()
    if loss is not None and not is_onnx:
        raise OptionError("A loss can be attached only to an ONNX file. In a circuit file, write: loss E = ...")
    if isinstance(found, Circuit):
        return found, dict(settings)
    if found.is_dir():
        from neurocomp.files.model.folder import read_model

        return read_model(found).circuit, dict(settings)
    if is_onnx:
        from neurocomp.files.onnx.reading import read_onnx

        circuit = read_onnx(found, settings, loss)
    else:
        program = Program(Document.read(found))
        constants = {name: value for name, value in settings.items() if name in program.constant_names}
        circuit = program.build(found.stem, _checked_seed(seed), constants)
    return circuit, {name: value for name, value in settings.items() if name not in circuit.constants}


def examples() -> dict[str, Example]:
    """The shipped circuits, by name."""
    texts = {name: path.read_text(encoding="utf-8") for name, path in _example_paths().items()}
    return {name: Example(name, text.partition("\n")[0].lstrip("# "), text) for name, text in texts.items()}


def _example_paths() -> dict[str, Path]:
    folder = Path(*import_module("neurocomp.circuits").__path__)
    return {path.stem: path for path in sorted(folder.glob("*.circuit"))}


def _find(source: object) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise OptionError(f"Expected a circuit, a path or the name of an example, not {type(source).__name__}.")
    text, shipped = os.fspath(source), _example_paths()
    if text in shipped and not _is_users_own(text):
        return shipped[text]
    if fix := _NOT_CIRCUITS.get(Path(text).suffix.lower()):
        raise DataError(f"'{text}' is not a circuit. {fix}")
    if os.path.exists(text):
        return Path(text)
    if "\n" in text or re.search(r"(?:output|loss) \w+ ?=", text):
        raise DataError("This looks like the text of a circuit, not the name of a file. Use nc.parse.")
    own = [text + suffix for suffix in (".circuit", ".onnx") if os.path.exists(text + suffix)]
    fix = f" Did you mean '{own[0]}'?" if own else suggestion(text, shipped)
    raise DataError(f"There is no file or example named '{text}'.{fix}")


def _is_users_own(name: str) -> bool:
    """A file or a model folder hides the example of its name; a folder of anything else does not."""
    if not os.path.isdir(name):
        return os.path.exists(name)
    from neurocomp.files.model.folder import is_model_folder

    return is_model_folder(name)


def _checked_seed(seed: object) -> int:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise OptionError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    return int(seed)


def _checked_settings(settings: Settings | None) -> Settings:
    if not isinstance(settings, Mapping | None):
        raise OptionError(f"The constants must be a mapping, such as {{'n': 3}}, not {type(settings).__name__}.")
    return settings or {}
