"""Layouts, episodes, policies and evaluation, with neither ROS nor MuJoCo."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arm_core.datasets import load_episodes
    from arm_core.policy import load_policy

__all__ = ["POLICY_FILE", "__version__", "load_episodes", "load_policy"]
__version__ = "0.1.0"
POLICY_FILE = "policy.onnx"
_HOMES = {"load_episodes": "arm_core.datasets", "load_policy": "arm_core.policy"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `trgail --help` does not wait for h5py and onnxruntime.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
