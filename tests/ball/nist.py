"""NIST's 27 nonlinear regression problems: their models as circuits, and their files' starts and certified values."""

import re
from decimal import Decimal
from typing import NamedTuple

import numpy as np

import neurocomp as nc

_GAUSS = "b1*exp(-b2*x) + b3*exp(-(x - b4)**2 / b5**2) + b6*exp(-(x - b7)**2 / b8**2)"
_LANCZOS = "b1*exp(-b2*x) + b3*exp(-b4*x) + b5*exp(-b6*x)"
_CUBICS = "(b1 + b2*x + b3*x**2 + b4*x**3) / (1 + b5*x + b6*x**2 + b7*x**3)"
MODELS = {
    "Bennett5": "b1 * (b2 + x)**(-1/b3)",
    "BoxBOD": "b1 * (1 - exp(-b2*x))",
    "Chwirut1": "exp(-b1*x) / (b2 + b3*x)",
    "Chwirut2": "exp(-b1*x) / (b2 + b3*x)",
    "DanWood": "b1 * x**b2",
    "ENSO": "b1 + b2*cos(2*pi*x/12) + b3*sin(2*pi*x/12) + b5*cos(2*pi*x/b4) + b6*sin(2*pi*x/b4)"
    " + b8*cos(2*pi*x/b7) + b9*sin(2*pi*x/b7)",
    "Eckerle4": "(b1/b2) * exp(-0.5 * ((x - b3)/b2)**2)",
    "Gauss1": _GAUSS,
    "Gauss2": _GAUSS,
    "Gauss3": _GAUSS,
    "Hahn1": _CUBICS,
    "Kirby2": "(b1 + b2*x + b3*x**2) / (1 + b4*x + b5*x**2)",
    "Lanczos1": _LANCZOS,
    "Lanczos2": _LANCZOS,
    "Lanczos3": _LANCZOS,
    "MGH09": "b1 * (x**2 + x*b2) / (x**2 + x*b3 + b4)",
    "MGH10": "b1 * exp(b2 / (x + b3))",
    "MGH17": "b1 + b2*exp(-x*b4) + b3*exp(-x*b5)",
    "Misra1a": "b1 * (1 - exp(-b2*x))",
    "Misra1b": "b1 * (1 - (1 + b2*x/2)**(-2))",
    "Misra1c": "b1 * (1 - (1 + 2*b2*x)**(-0.5))",
    "Misra1d": "b1*b2*x * (1 + b2*x)**(-1)",
    "Nelson": "b1 - b2*x1 * exp(-b3*x2)",
    "Rat42": "b1 / (1 + exp(b2 - b3*x))",
    "Rat43": "b1 / (1 + exp(b2 - b3*x))**(1/b4)",
    "Roszman1": "b1 - b2*x - atan(b3 / (x - b4)) / pi",
    "Thurber": _CUBICS,
}


class Problem(NamedTuple):
    residual: str
    data: dict
    starts: list
    certified: dict
    """Each parameter's value as NIST prints it."""
    deviations: dict
    sum_of_squares: float

    @property
    def circuit(self):
        lines = [f"{'target' if name == 'y' else 'input'} {name}" for name in self.data]
        lines += [f"param {name} = {value}" for name, value in self.starts[0].items()]
        return nc.parse("\n".join([*lines, f"loss E = ({self.residual})**2"]))

    def agrees(self, answer):
        """Whether it is proved, and within its radius and half a last digit of each of NIST's values."""
        if not answer.proved:
            return False
        centre, radius, *_ = answer.solutions[0]
        return all(
            abs(Decimal(float(centre[name])) - value)
            <= Decimal(float(radius[name])) + Decimal("0.5").scaleb(value.as_tuple().exponent)
            for name, value in self.certified.items()
        )


def read(path):
    text = path.read_text()
    parameters = re.findall(r"^\s*(b\d) =" + r"\s+(\S+)" * 4, text, re.MULTILINE)
    header, *rows = text.rpartition("Data:")[2].strip().splitlines()
    return Problem(
        f"{MODELS[path.stem]} - {'log(y)' if path.stem == 'Nelson' else 'y'}",
        dict(zip(header.split(), np.loadtxt(rows).T, strict=True)),
        [{row[0]: float(row[column]) for row in parameters} for column in (1, 2)],
        {row[0]: Decimal(row[3]) for row in parameters},
        {row[0]: float(row[4]) for row in parameters},
        float(re.search(r"Residual Sum of Squares:\s+(\S+)", text)[1]),
    )
