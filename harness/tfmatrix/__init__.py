"""Regression tests across Terraform, OpenTofu and provider versions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfmatrix.api.harness import Harness
    from tfmatrix.api.isolated_engine import DidNotRun, IsolatedEngine, StepFailed
    from tfmatrix.errors import Fatal
    from tfmatrix.model.results import Result, StepResult

__version__ = "0.2.0"
__all__ = ["DidNotRun", "Fatal", "Harness", "IsolatedEngine", "Result", "StepFailed", "StepResult"]

_MODULES = {
    "Harness": "api.harness",
    "Fatal": "errors",
    **dict.fromkeys(("DidNotRun", "IsolatedEngine", "StepFailed"), "api.isolated_engine"),
    **dict.fromkeys(("Result", "StepResult"), "model.results"),
}


def __getattr__(name: str) -> Any:
    """Loads a public name at its first use: pytest imports this package in every project."""
    if name not in _MODULES:
        raise AttributeError(f"module 'tfmatrix' has no attribute '{name}'")
    return getattr(import_module(f"tfmatrix.{_MODULES[name]}"), name)
