"""Load a saved policy, and the set-up on which to run it."""

from pathlib import Path

from arm_core.policy.policy_file import Policy, load_policy
from arm_core.spaces.arm_interface import arm_layout_for
from arm_core.spaces.layout import GRIPPER, Layout
from arm_core.support.errors import InputError, naming
from arm_core.support.lookup import is_gymnasium_id
from arm_core.support.trust import require_trust
from arm_sim_bridge.setups.setup import ArmSetup, Setup, resolve_arm, resolve_setup


def policy_in_simulation(path: Path, task: str | None) -> tuple[Policy, Setup]:
    """The policy then takes that set-up's observations. By default the task is its own."""
    policy = load_policy(path)
    task = _task_for(path, policy, task)
    if task is None:
        raise InputError(f"{path}: was cloned from demos of no known task. Name one with --task.")
    setup = resolve_setup(task)
    wrong = policy.observe_within(setup.layout)
    if wrong:
        raise InputError(f"{path}: does not fit {task}: {'; '.join(wrong)}. Choose another --task.")
    return policy, setup


def policy_on_arm(path: Path, task: str | None, robot: str | None) -> tuple[Policy, ArmSetup]:
    """For a job in real time. The set-up has only the poses that the policy needs."""
    policy = load_policy(path)
    task = _task_for(path, policy, task)
    if task and is_gymnasium_id(task):
        raise InputError(f"{path}: {task} has no topics. Measure it with `trgail eval`.")
    setup = resolve_arm(task, robot)

    layout = arm_layout_for(policy.layout, setup.robot)
    wrong = policy.observe_on(setup.robot)
    if setup.task and not wrong:
        wrong = _task_mismatches(layout, setup.layout)
    if wrong:
        remedy = "Use the arm and the task that it was trained for."
        raise InputError(f"{path}: does not fit {robot or task}: {'; '.join(wrong)}. {remedy}")
    setup = setup.with_layout(layout)
    setup.check_runnable()
    return policy, setup


def _task_for(path: Path, policy: Policy, named: str | None) -> str | None:
    if named is None and policy.task is not None:
        with naming(path):
            require_trust(policy.task)
        return policy.task
    return named


def _task_mismatches(needed: Layout, of_task: Layout) -> list[str]:
    """A policy may see less than the task offers, as one cloned from joint states alone does."""
    missing = [name for name in needed.widths if name not in of_task.widths]
    wrong = [f"it observes {name}, which the task lacks" for name in missing]
    if GRIPPER in of_task.widths and GRIPPER not in needed.widths:
        wrong.append("the task needs a gripper, which it does not work")
    if needed.rate != of_task.rate:
        wrong.append(f"rate in Hz is {needed.rate:g}, not {of_task.rate:g}")
    return wrong
