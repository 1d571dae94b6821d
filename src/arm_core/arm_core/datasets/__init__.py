"""The episode, and a module for each format in which demonstrations are stored."""

from typing import TYPE_CHECKING

from arm_core.support.lazy_names import lazy_names

if TYPE_CHECKING:
    from arm_core.datasets.loading import load_episodes
    from arm_core.datasets.writing import export_lerobot, save_episodes

__all__ = ["export_lerobot", "load_episodes", "save_episodes"]
__getattr__ = lazy_names(
    __name__,
    {
        "export_lerobot": "arm_core.datasets.writing",
        "load_episodes": "arm_core.datasets.loading",
        "save_episodes": "arm_core.datasets.writing",
    },
)
