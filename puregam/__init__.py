"""Additive models whose components are pure, so that the explanation is unique."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from puregam.estimators import PureGAMClassifier, PureGAMRegressor, load
    from puregam.purifying import purify
    from puregam.tabled import ConcurvityWarning

__version__ = "0.1.0"
__all__ = ["ConcurvityWarning", "PureGAMClassifier", "PureGAMRegressor", "load", "purify"]
_MODULES = {"ConcurvityWarning": "tabled", "purify": "purifying"}


def __getattr__(name: str) -> object:
    # On first use, so that the command line predicts without waiting for scikit-learn.
    if name in __all__:
        return getattr(import_module(f"puregam.{_MODULES.get(name, 'estimators')}"), name)
    raise AttributeError(f"module 'puregam' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
