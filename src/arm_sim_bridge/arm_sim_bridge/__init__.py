"""The simulated arm: its tasks, Gymnasium environments and sim node."""

import gymnasium

from arm_core.names import TASK_NAMES
from arm_sim_bridge.tasks import class_name

for _task in TASK_NAMES:
    gymnasium.register(
        f"Arm{class_name(_task)}-v0",
        entry_point="arm_sim_bridge.envs:ArmEnv",
        vector_entry_point="arm_sim_bridge.envs:ArmVectorEnv",
        kwargs={"task": _task},
    )
