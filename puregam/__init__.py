"""Additive models whose components are pure, so that the explanation is unique."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from puregam.estimators import PureGAMRegressor, load

__version__ = "0.1.0"
__all__ = ["PureGAMRegressor", "load"]


def __getattr__(name: str) -> object:
    # On first use, so that the command line predicts without waiting for scikit-learn.
    if name in __all__:
        return getattr(import_module("puregam.estimators"), name)
    raise AttributeError(f"module 'puregam' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
