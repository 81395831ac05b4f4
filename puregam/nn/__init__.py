"""Additive models that are trained by gradient descent. They need torch."""

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError('puregam.nn needs the `torch` extra: in a clone, run pip install ".[torch]"') from error

from puregam.nn.kernel import KernelGAMClassifier, KernelGAMRegressor
from puregam.nn.neural import NAMClassifier, NAMRegressor, NBMClassifier, NBMRegressor

__all__ = ["KernelGAMClassifier", "KernelGAMRegressor", "NAMClassifier", "NAMRegressor", "NBMClassifier", "NBMRegressor"]
