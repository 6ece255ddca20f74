import numpy as np
import pytest

import neurocomp as nc


def run(text, **options):
    return nc.Emulator(nc.parse(text, **options)).run()


def value(formula, declarations=""):
    circuit = nc.parse(f"{declarations}\noutput result = {formula}")
    return np.asarray(nc.Emulator(circuit, cycles="forward").run().outputs["result"])


def complaint(text, **options):
    with pytest.raises(nc.NeurocompError) as raised:
        nc.parse(text, **options)
    return str(raised.value)
