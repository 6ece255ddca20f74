"""The training methods by name, and the settings that each starts from."""

from importlib import import_module

from neurocomp.errors import OptionError, suggestion
from neurocomp.hardware.formats import FloatFormat
from neurocomp.hardware.machine import Machine
from neurocomp.learn.method import Method
from neurocomp.learn.network import Network
from neurocomp.learn.settings import METHOD_OPTIONS, Settings, flag

# Imported when chosen, because some need SciPy.
METHODS = {
    "backprop": "backprop.Backprop",
    "adam": "adam.Adam",
    "lbfgs": "lbfgs.Lbfgs",
    "newton": "steered.Newton",
    "ball-newton": "ball_newton.BallNewton",
    "random": "stochastic.RandomSearch",
    "boltzmann": "stochastic.Boltzmann",
    "cauchy": "stochastic.Cauchy",
    "specific-heat": "stochastic.SpecificHeat",
    "hebb": "hebb.Hebb",
}
_DECAY_FOR_AN_INPUT, _MOST_DECAY = 0.02, 2.0
"""The more inputs a neuron has, the smaller its weights should be."""
_DECAY_FOR_NUMBERS = 0.1
"""As a share of that for classes. A scaled number tells more than a class does, so less need be assumed."""


def method_named(name: str | None) -> type[Method]:
    if name not in METHODS:
        raise OptionError(f"There is no method '{name}'.{suggestion(str(name), METHODS)}")
    module, member = METHODS[name].split(".")
    method: type[Method] = getattr(import_module(f"neurocomp.learn.{module}"), member)
    return method


def with_method(settings: Settings, machine: Machine, has_teacher: bool) -> Settings:
    """The settings with a method, which has a use for all of them."""
    settings = settings.filled(method=_default_method(settings, machine, has_teacher), seed=0)
    require_own_options(settings, settings.method)
    if method_named(settings.method).by_verdicts:
        for name in sorted(settings.given.keys() & {"activation", "encoding", "decay"}):
            raise OptionError(f"The method '{settings.method}' has no use for {flag(name)}.")
    elif has_teacher:
        raise OptionError(f"Only the method 'hebb' learns from a teacher, not '{settings.method}'.")
    return settings


def completed(settings: Settings, network: Network, machine: Machine) -> Settings:
    """With the method's defaults for this network on this machine."""
    method = method_named(settings.method)
    settings = settings.filled(**method.defaults_on(machine))
    if network.layers is not None and not method.by_verdicts:
        decay = min(_MOST_DECAY, _DECAY_FOR_AN_INPUT * network.circuit.sources["x"].automata.size)
        if network.coding.classes:
            settings = settings.filled(**method.classifier_defaults)
        else:
            decay *= _DECAY_FOR_NUMBERS
        settings = settings.filled(**{"decay": round(decay, 3), **method.perceptron_defaults})
    return settings.filled(**method.defaults)


def require_own_options(settings: Settings, name: str | None) -> None:
    own = [option for option in METHOD_OPTIONS if option in method_named(name).defaults]
    for option in METHOD_OPTIONS:
        if option in settings.given and option not in own:
            listed = f" Its own options are {', '.join(map(flag, own))}." if own else ""
            raise OptionError(f"The method '{name}' has no use for {flag(option)}.{listed}")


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
