"""`trgail check`."""

import sys

from arm_core.spaces.arm_interface import robot_mismatches
from arm_core.support.errors import InputError
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.jobs.arms import choose_arm
from trgail_ros.jobs.nodes import Parameters
from trgail_ros.jobs.supervisor import supervise
from trgail_ros.options.commands import Check


def run(options: Check) -> None:
    task = None if options.task is None else load_task(options.task)
    arm = choose_arm(options.robot, task, options.namespace, seed=0)
    if wrong := robot_mismatches(arm.layout, arm.profile):
        raise InputError(f"{options.robot}: {'; '.join(wrong)}. Choose another --task.")
    print(f"Listening to {arm}. Nothing is commanded.", file=sys.stderr)
    layout = arm.layout.to_json()
    parameters: Parameters = {"robot": arm.robot, "layout": layout, "rate": arm.state_rate}
    check = arm.spec("arm_sim_bridge", "check_node", "check", parameters, ends_job=True)
    supervise([check, *arm.simulators()])
