"""Using a trained model."""

from neurocomp.files.model.folder import FolderPath, read_model
from neurocomp.files.model.model import Model


def load_model(folder: FolderPath) -> Model:
    """The model that `train` saved. Its `predict` takes a table; its `circuit` holds the trained weights."""
    return read_model(folder)
