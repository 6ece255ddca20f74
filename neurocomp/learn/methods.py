"""The training methods by name, and the settings that each starts from."""

from importlib import import_module

from neurocomp.errors import OptionError, suggestion
from neurocomp.hardware.formats import FloatFormat
from neurocomp.hardware.machine import Machine
from neurocomp.learn.method import Method
from neurocomp.learn.settings import Settings

# Imported when chosen, because some need SciPy.
METHODS = {
    "backprop": "backprop.Backprop",
    "adam": "adam.Adam",
    "lbfgs": "steered.Lbfgs",
    "newton": "steered.Newton",
    "ball-newton": "ball_newton.BallNewton",
    "random": "stochastic.RandomSearch",
    "boltzmann": "stochastic.Boltzmann",
    "cauchy": "stochastic.Cauchy",
    "specific-heat": "stochastic.SpecificHeat",
    "hebb": "hebb.Hebb",
}
_PERCEPTRON = {"activation": "tanh", "decay": 0.1}


def method_named(name: str | None) -> type[Method]:
    if name not in METHODS:
        raise OptionError(f"There is no method '{name}'.{suggestion(str(name), METHODS)}")
    module, member = METHODS[name].split(".")
    method: type[Method] = getattr(import_module(f"neurocomp.learn.{module}"), member)
    return method


def completed(settings: Settings, machine: Machine, *, has_teacher: bool = False) -> Settings:
    """The settings with a method, and that method's defaults."""
    settings = settings.filled(method=_default_method(settings, machine, has_teacher), seed=0)
    method = method_named(settings.method)
    if settings.hidden:
        settings = settings.filled(**_PERCEPTRON | dict(method.perceptron_defaults))
    return settings.filled(**{"decay": 0.0, **method.defaults})


def _default_method(settings: Settings, machine: Machine, has_teacher: bool) -> str:
    if has_teacher or settings.punishment:
        return "hebb"
    if settings.temperature:
        return "cauchy"
    number_format = machine.number_format
    # A line search cannot tell its steps apart in a narrow format.
    is_wide = isinstance(number_format, FloatFormat) and number_format.bits >= 32
    steps_by_hand = settings.given.keys() & {"rate", "page", "momentum", "rate_decay", "kicks"}
    return "lbfgs" if is_wide and not steps_by_hand else "backprop"
