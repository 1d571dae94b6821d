"""TRGAIL, and the front door: the `trgail` command, its launch files and its Python functions."""

from typing import TYPE_CHECKING

from arm_core.support.lazy_names import lazy_names

if TYPE_CHECKING:
    from trgail_ros.api.cloning import clone
    from trgail_ros.api.evaluating import evaluate
    from trgail_ros.api.success import learn_success
    from trgail_ros.api.training import train

__all__ = ["clone", "evaluate", "learn_success", "train"]
__getattr__ = lazy_names(
    __name__,
    {
        "clone": "trgail_ros.api.cloning",
        "evaluate": "trgail_ros.api.evaluating",
        "learn_success": "trgail_ros.api.success",
        "train": "trgail_ros.api.training",
    },
)
