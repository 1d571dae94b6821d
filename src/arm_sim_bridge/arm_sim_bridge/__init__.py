"""The arm, simulated or real. Importing this registers its tasks with Gymnasium."""

import gymnasium

from arm_core.support.lookup import TASK_NAMES, task_class_name

for _task in TASK_NAMES:
    gymnasium.register(
        f"Arm{task_class_name(_task)}-v0",
        entry_point="arm_sim_bridge.setups.gymnasium_envs:ArmEnv",
        vector_entry_point="arm_sim_bridge.setups.gymnasium_envs:ArmVectorEnv",
        kwargs={"task": _task},
    )
