"""The nodes of `trgail check`."""

import sys

from arm_sim_bridge.setups.setup import Place, resolve_arm
from trgail_ros.jobs.arm_nodes import BRIDGE, ArmNodes
from trgail_ros.jobs.node_specs import NodeSpec
from trgail_ros.options import Check
from trgail_ros.training.evaluating.policy_setup import policy_on_arm


def plan_nodes(options: Check) -> list[NodeSpec]:
    if options.policy:
        _, setup = policy_on_arm(options.policy, options.task, options.robot, options.arm)
    else:
        setup = resolve_arm(options.task, options.robot, options.arm)
        setup.check_runnable()
    cameras = options.cameras
    if setup.place == Place.HARDWARE and not (cameras or options.policy):
        cameras = tuple(setup.robot.cameras)
    arm = ArmNodes(setup, options.namespace, vary=options.vary, cameras=cameras)
    print(f"Listening to {arm}. Nothing is commanded.", file=sys.stderr)
    parameters = arm.setup_parameters | {"rate": arm.state_rate}
    if options.policy:
        parameters["policy"] = str(options.policy.absolute())
    return [arm.node(BRIDGE, "check", parameters, ends_job=True), *arm.simulator()]
