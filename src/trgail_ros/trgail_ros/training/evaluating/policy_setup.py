"""Load a saved policy, and the set-up on which to run it."""

from collections.abc import Sequence
from pathlib import Path

from arm_core.policy.policy_file import Policy, load_policy
from arm_core.robot.other_arms import shipped_arm_with
from arm_core.spaces.arm_interface import arm_layout_for
from arm_core.spaces.layout import GRIPPER, Layout
from arm_core.support.errors import InputError, naming, printable
from arm_core.support.lookup import HARDWARE_NAMES, STANDIN, is_gymnasium_id
from arm_core.support.trust import over_stored_task
from arm_sim_bridge.setups.setup import ArmSetup, Setup, resolve_arm, resolve_setup


def policy_in_simulation(
    path: Path, task: str | None, arm: str | None = None, task_args: Sequence[str] = ()
) -> tuple[Policy, Setup]:
    """The policy then takes that set-up's observations. By default the task is its own."""
    policy = load_policy(path)
    task = task_for(path, policy, task, task_args)
    if task is None:
        raise InputError(f"{path}: was cloned from demos of no known task. Name one with --task.")
    setup = resolve_setup(task, None, arm or own_arm(path, policy, task))
    robot = setup.robot if isinstance(setup, ArmSetup) else None
    wrong = policy.observe_within(setup.layout, robot)
    if wrong:
        raise InputError(f"{path}: does not fit {task}: {'; '.join(wrong)}. Choose another --task.")
    return policy, setup.seeing(policy.layout)


def policy_on_arm(
    path: Path, task: str | None, robot: str | None, arm: str | None = None
) -> tuple[Policy, ArmSetup]:
    """For a job in real time. The set-up has only the poses that the policy needs."""
    policy = load_policy(path)
    task = task_for(path, policy, task)
    if task and is_gymnasium_id(task):
        raise InputError(f"{path}: {task} has no topics. Measure it with `trgail eval`.")
    if arm is None and robot in (None, STANDIN):
        arm = own_arm(path, policy, task)
    setup = resolve_arm(task, robot, arm)

    layout = arm_layout_for(policy.layout, setup.robot)
    wrong = policy.observe_on(setup.robot)
    if setup.task and not wrong:
        wrong = _task_mismatches(layout, setup.layout)
    if wrong:
        remedy = "Use the arm and the task that it was trained for."
        raise InputError(
            f"{path}: does not fit {arm or robot or task}: {'; '.join(wrong)}. {remedy}"
        )
    setup = setup.with_layout(layout).seeing(policy.layout)
    setup.check_runnable()
    return policy, setup


def task_for(
    path: Path, policy: Policy, named: str | None, task_args: Sequence[str] = ()
) -> str | None:
    """The task that is named, or else the policy's own."""
    with naming(path):
        return over_stored_task(policy.task, named, task_args)


def own_arm(path: Path, policy: Policy, task: str | None) -> str | None:
    """The arm that the policy is for. None leaves the choice to the task."""
    arm = policy.origin.arm
    if task and (is_gymnasium_id(task) or _is_for_task_itself(policy, task)):
        return None
    if arm is None:
        return shipped_arm_with(policy.layout.joints)
    if arm not in HARDWARE_NAMES and not Path(arm).is_file():
        cause = f"was trained on the profile {printable(arm)}, which is not there"
        raise InputError(f"{path}: {cause}. Give it as --arm.")
    return arm


def _is_for_task_itself(policy: Policy, task: str) -> bool:
    """Whether the task's own arm serves: the policy learned on it, or the task is a new one."""
    is_new_task = policy.task is not None and Path(policy.task).name != Path(task).name
    return is_new_task or not policy.origin.is_other_arm


def _task_mismatches(needed: Layout, of_task: Layout) -> list[str]:
    """A policy may see less than the task offers, as one cloned from joint states alone does."""
    missing = [name for name in needed.widths if name not in of_task.widths]
    wrong = [f"it observes {name}, which the task lacks" for name in missing]
    if GRIPPER in of_task.widths and GRIPPER not in needed.widths:
        wrong.append("the task needs a gripper, which it does not work")
    if needed.rate != of_task.rate:
        wrong.append(f"rate in Hz is {needed.rate:g}, not {of_task.rate:g}")
    return wrong
