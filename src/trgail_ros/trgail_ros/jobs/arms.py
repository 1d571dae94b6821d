"""What `--robot` means: which arm a job reaches, under which names, and through which nodes."""

import importlib.util
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from arm_core.policy.policy_file import load_policy
from arm_core.robot.profile import RELATIVE_NAME, RobotProfile
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import DEFAULT_RATE, arm_layout, robot_mismatches
from arm_core.spaces.layout import GRIPPER, HAND, Layout, mismatches
from arm_core.support.errors import InputError
from arm_core.support.lookup import STANDIN, STANDIN_TASK, is_gymnasium_id, profile_path
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.jobs.nodes import NodeSpec, Parameters, sim_namespace, simulated_node
from trgail_ros.jobs.supervisor import require_ros
from trgail_ros.options.commands import Eval, PageOptions, Run

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task

STANDIN_RATE = 500.0  # Hz at most, to leave the machine to the other nodes


@dataclass(frozen=True)
class Arm:
    """The task's simulator, its stand-in behind the guard, or hardware behind the guard."""

    robot: str  # the profile's path
    profile: RobotProfile
    layout: Layout
    task: "Task | None"
    guarded: bool
    hardware: bool
    namespace: str
    seed: int
    speed: float = 1.0  # of the plain simulator

    def __str__(self) -> str:
        kind = (
            "the real arm" if self.hardware else "the stand-in" if self.guarded else "the simulator"
        )
        return f"{kind}, with topics under {self.namespace}"

    @property
    def state_rate(self) -> float:
        rate = self.profile.state_rate
        return rate if self.hardware else max(min(rate, STANDIN_RATE), self.layout.rate or 0)

    def spec(
        self,
        package: str,
        executable: str,
        name: str,
        parameters: Parameters,
        ends_job: bool = False,
    ) -> NodeSpec:
        if not self.hardware:
            return simulated_node(package, executable, name, self.namespace, parameters, ends_job)
        # A real arm keeps the user's domain, middleware and discovery settings.
        remap = dict(self.profile.remap)
        return NodeSpec(package, executable, name, self.namespace, parameters, remap, ends_job)

    def commander(self, package: str, executable: str, name: str, more: Parameters) -> NodeSpec:
        horizon = self.task.horizon if self.task else 0
        parameters: Parameters = {"robot": self.robot, "guarded": self.guarded, "horizon": horizon}
        return self.spec(package, executable, name, parameters | more, ends_job=True)

    def page(self, job: str, options: PageOptions, more: Parameters | None = None) -> NodeSpec:
        parameters: Parameters = {
            "job": job,
            "host": options.host,
            "port": options.port,
            "robot": self.robot,
            "layout": self.layout.to_json(),
            "task": self.task.name if self.task else "",
            "guarded": self.guarded,
        }
        return self.spec("trgail_ros", "page_node", "page", parameters | (more or {}))

    def simulators(self) -> list[NodeSpec]:
        if self.hardware:
            return []
        task = self.task.name if self.task else STANDIN_TASK
        parameters: Parameters = {"task": task, "seed": self.seed}
        parameters |= {"rate": self.state_rate} if self.guarded else {"speed": self.speed}
        name = STANDIN if self.guarded else "sim"
        return [self.spec("arm_sim_bridge", f"{name}_node", name, parameters)]

    def nodes(self, *own: NodeSpec) -> list[NodeSpec]:
        """A job's own nodes, and those that lie between them and the arm."""
        specs, gripper = [*own, *self.simulators()], GRIPPER in self.layout.columns
        robot: Parameters = {"robot": self.robot}
        if self.guarded:
            parameters = robot | {"rate": self.layout.rate or DEFAULT_RATE, "gripper": gripper}
            specs.append(self.spec("arm_sim_bridge", "guard_node", "guard", parameters))
        if self.hardware and gripper:
            if importlib.util.find_spec("control_msgs") is None:
                raise InputError(
                    "The gripper's action needs control_msgs. Source a ROS that has it."
                )
            specs.append(self.spec("arm_sim_bridge", "gripper_node", "gripper", robot))
        return specs


def choose_arm(robot: str | None, task: "Task | None", namespace: str | None, seed: int) -> Arm:
    """With another robot than its own, a task gives only its poses, its rate and its horizon."""
    require_ros()
    if robot is None and task is None:
        raise InputError(
            "There is no task to simulate. Name one with --task, or an arm with --robot."
        )
    own = task.robot_name if task else load_task(STANDIN_TASK).robot_name
    path = str(profile_path(own if robot in (None, STANDIN) else robot))
    profile = load_robot(path)
    hardware = profile.hardware and robot not in (None, STANDIN)
    if robot is not None and not profile.takes_positions:
        raise InputError(
            f"--robot {robot}: that arm takes torques, and hardware gets position targets only. "
            "Use a task such as franka_push."
        )
    if task and not hardware:
        task.scene()  # which says so if there is none
    if not hardware and profile != load_robot(own):
        raise InputError(f"{path}: is not the task's robot. For a real arm, add 'hardware: true'.")
    if hardware:
        namespace = _hardware_namespace(profile.namespace if namespace is None else namespace)
    else:
        namespace = sim_namespace(namespace, "arm")
    layout = arm_layout(profile, DEFAULT_RATE, [HAND], gripper=False)
    if task:
        layout = arm_layout(profile, task.rate, task.poses, task.gripper)
    return Arm(path, profile, layout, task, robot is not None, hardware, namespace, seed)


def policy_on_arm(options: Run | Eval) -> tuple[Arm, Parameters]:
    """The arm, once the policy is known to fit it, and the parameters that name the policy."""
    policy = load_policy(options.policy)
    beta = policy.beta if options.beta is None else options.beta
    policy.check_beta(beta)
    name = policy.task if options.task is None else options.task
    if name and is_gymnasium_id(name):
        raise InputError(f"{options.policy}: {name} has no topics. Measure it with `trgail eval`.")
    task = None if name is None else load_task(name)
    arm = choose_arm(options.robot, task, options.namespace, options.seed)
    wrong = robot_mismatches(policy.layout, arm.profile)
    if task and not wrong:
        # A policy cloned from joint states alone sees less than the task offers.
        offered = tuple(field for field in arm.layout.fields if field[0] in policy.layout.columns)
        wrong = mismatches(policy.layout, replace(arm.layout, fields=offered))
    if wrong:
        where, remedy = options.robot or name, "Use the arm and the task that it was trained for."
        raise InputError(f"{options.policy}: does not fit {where}: {'; '.join(wrong)}. {remedy}")
    parameters: Parameters = {"policy": str(options.policy.absolute()), "beta": beta}
    return replace(arm, layout=policy.layout), parameters


def _hardware_namespace(name: str) -> str:
    name = name.strip("/")
    if name and (not re.fullmatch(RELATIVE_NAME, name) or name.split("/")[0] == "sim"):
        raise InputError(
            f"'{name}' is no namespace for a real arm. Give its driver's, outside /sim."
        )
    return f"/{name}"
