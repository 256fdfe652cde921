"""Backpropagation, worked out as on a blackboard.

Each name is imported when it is first used, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "errors",
    "TrainingDiverged": "api.training",
    "Problem": "problem.problem",
    "load": "api.problems",
    "new": "api.problems",
    "examples": "api.problems",
    "explain": "api.explaining",
    "draw": "api.drawing",
    "check": "api.checking",
    "check_code": "api.checking",
    "train": "api.training",
    "predict": "api.predicting",
    "sweep": "api.sweeping",
    "export": "api.exchanging",
    "from_torch": "api.exchanging",
    "from_sklearn": "api.exchanging",
    "exercises": "api.teaching",
    "mark": "api.teaching",
    "play": "api.browsing",
    "site": "api.browsing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'chalkgrad' has no attribute {name!r}")
    return getattr(import_module(f"chalkgrad.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
