"""Robots, layouts, episodes, policies and runs, with neither ROS nor MuJoCo."""

from typing import TYPE_CHECKING

from arm_core.support.lazy_names import lazy_names

if TYPE_CHECKING:
    from arm_core import datasets
    from arm_core.datasets.loading import load_episodes
    from arm_core.policy.policy_file import load_policy

__all__ = ["__version__", "datasets", "load_episodes", "load_policy"]
__version__ = "0.1.0"
__getattr__ = lazy_names(
    __name__,
    {
        "datasets": "arm_core.datasets",
        "load_episodes": "arm_core.datasets.loading",
        "load_policy": "arm_core.policy.policy_file",
    },
)
