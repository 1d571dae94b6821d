"""The nodes of `trgail run`, and of `trgail eval` on an arm."""

import sys

from arm_core.support.errors import InputError
from arm_sim_bridge.setups.setup import ArmSetup
from trgail_ros.jobs.arm_nodes import ArmNodes
from trgail_ros.jobs.node_specs import NodeSpec, Parameters
from trgail_ros.jobs.recording import Recording
from trgail_ros.options import Eval, Run
from trgail_ros.training.evaluating.policy_setup import policy_on_arm


def plan_nodes(options: Run) -> list[NodeSpec]:
    setup, parameters = _setup_for_policy(options)
    recording = Recording(options.record, setup) if options.record else None
    arm = _arm(setup, options, recording.scenes_seed(options.seed) if recording else options.seed)
    parameters["episodes"] = options.episodes or 0
    parameters |= recording.of_takeovers if recording else {}
    specs = [arm.commander("synergy_bc_ros", "policy", parameters), *arm.behind_commander()]
    if recording:
        specs.append(recording.recorder(arm))
    if options.page:
        specs.append(arm.page("run", options))
    print(f"Running {options.policy} on {arm}. Ctrl-C stops.", file=sys.stderr)
    return specs


def plan_evaluation_nodes(options: Eval, episodes: int) -> list[NodeSpec]:
    setup, parameters = _setup_for_policy(options)
    arm = _arm(setup, options, options.seed)
    if arm.setup.task is None:
        remedy = "Name one with --task."
        raise InputError(f"{options.policy}: has no task, so no episode ends. {remedy}")
    parameters["episodes"] = episodes
    return [arm.commander("trgail_ros", "eval", parameters), *arm.behind_commander()]


def _setup_for_policy(options: Run | Eval) -> tuple[ArmSetup, Parameters]:
    """The set-up, once the policy is known to fit it, and the parameters that name the policy."""
    policy, setup = policy_on_arm(options.policy, options.task, options.robot, options.arm)
    beta = policy.beta if options.beta is None else options.beta
    policy.check_beta(beta)
    parameters: Parameters = {"policy": str(options.policy.absolute()), "beta": beta}
    return setup, parameters


def _arm(setup: ArmSetup, options: Run | Eval, seed: int) -> ArmNodes:
    cameras = options.cameras if isinstance(options, Run) else ()
    return ArmNodes(
        setup, options.namespace, seed, vary=options.vary, cameras=cameras, success=options.success
    )
