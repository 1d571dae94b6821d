"""Anyone's Gymnasium environment as a task. This needs no MuJoCo of ours."""

from arm_sim_bridge.gymnasium_tasks.environment import GymnasiumEnv
from arm_sim_bridge.gymnasium_tasks.task import GymnasiumTask

__all__ = ["GymnasiumEnv", "GymnasiumTask"]
