"""The nodes through which a job reaches its arm: simulated, stand-in or real."""

import importlib.util
import json
import re
from collections.abc import Sequence
from pathlib import Path

from arm_core.robot.profile import RELATIVE_NAME
from arm_core.spaces.layout import GRIPPER
from arm_core.support.errors import InputError, TrgailError
from arm_core.support.topic_names import SUCCESS
from arm_core.transforms.sources import require_tf2_msgs
from arm_sim_bridge.setups.setup import ArmSetup, Place
from arm_sim_bridge.setups.standin_variation import standin_variation
from trgail_ros.jobs.job_cameras import job_cameras
from trgail_ros.jobs.node_specs import LOCAL_ONLY, NodeSpec, Parameters, sim_namespace
from trgail_ros.options.base import PageOptions
from trgail_ros.page.listening import check_port

BRIDGE = "arm_sim_bridge"
SIMULATED_SUCCESS = f"{SUCCESS}_in_simulation"  # when something else judges
STANDIN_RATE = 500.0  # Hz at most, to leave the machine to the other nodes
LOWEST_STANDIN_RATE = 100.0  # Hz, since its physics takes one step for each state


class ArmNodes:
    """`seed` and `speed` are the simulator's, and `vary` is the stand-in's.

    `cameras` are watched beside those of the set-up's layout. `success` is a classifier's file.
    """

    def __init__(
        self,
        setup: ArmSetup,
        namespace: str | None,
        seed: int = 0,
        speed: float = 1.0,
        vary: Path | None = None,
        cameras: Sequence[str] = (),
        success: Path | None = None,
    ) -> None:
        if importlib.util.find_spec("rclpy") is None:
            raise TrgailError(
                "rclpy is not installed. Source your ROS 2, install trgail with its [ros] extra, "
                "or train with --no-ros."
            )
        self.setup = setup
        self._seed = seed
        self._speed = speed
        self._vary = vary
        self._success = success
        self.cameras = job_cameras(setup, cameras, success)
        self._is_hardware = setup.place == Place.HARDWARE
        if vary:
            _check_variation(setup, vary)
        self._has_gripper = GRIPPER in setup.layout.columns
        if self._is_hardware:
            require_tf2_msgs(setup.robot, setup.interface.measured_poses)
            chosen = setup.robot.namespace if namespace is None else namespace
            self.namespace = _hardware_namespace(chosen)
        else:
            self.namespace = sim_namespace(namespace)

    def __str__(self) -> str:
        return f"{self.setup.place}, with topics under {self.namespace}"

    @property
    def state_rate(self) -> float:
        """In Hz."""
        rate = self.setup.robot.state_rate
        if self._is_hardware:
            return rate
        return max(min(rate, STANDIN_RATE), LOWEST_STANDIN_RATE, self.setup.interface.rate)

    @property
    def setup_parameters(self) -> Parameters:
        """The set-up, for a node that is another process."""
        return {
            "robot": str(self.setup.robot_path),
            "layout": self.setup.layout.to_json(),
            "task": self.setup.task_name or "",
            "guarded": self.setup.is_guarded,
            "cameras": json.dumps(self.cameras),
            "learned_success": self._success is not None,
        }

    def node(
        self, package: str, name: str, parameters: Parameters, ends_job: bool = False
    ) -> NodeSpec:
        if self._is_hardware:
            # A real arm keeps the user's domain, middleware and discovery settings.
            remappings = dict(self.setup.robot.remap)
            return NodeSpec(package, name, self.namespace, parameters, remappings, ends_job)
        own_clock = {"/clock": f"{self.namespace}/clock"}
        return NodeSpec(package, name, self.namespace, parameters, own_clock, ends_job, LOCAL_ONLY)

    def commander(self, package: str, name: str, parameters: Parameters) -> NodeSpec:
        """The node that commands the arm in real time. The job ends with it."""
        horizon = self.setup.task.horizon if self.setup.task else 0
        parameters = self.setup_parameters | {"horizon": horizon} | parameters
        return self.node(package, name, parameters, ends_job=True)

    def page(
        self, job: str, options: PageOptions, parameters: Parameters | None = None
    ) -> NodeSpec:
        check_port(options.host, options.port)
        own: Parameters = {"job": job, "host": options.host, "port": options.port}
        return self.node("trgail_ros", "page", self.setup_parameters | own | (parameters or {}))

    def simulator(self) -> list[NodeSpec]:
        """The node that plays the arm in real time, or none if it is real."""
        if self._is_hardware:
            return []
        parameters = self.setup_parameters | {"seed": self._seed}
        if self.setup.is_guarded:
            parameters["rate"] = self.state_rate
            parameters["vary"] = str(self._vary.absolute()) if self._vary else ""
            return [self.node(BRIDGE, "standin", parameters)]
        return [self.node(BRIDGE, "sim", parameters | {"speed": self._speed})]

    def behind_commander(self) -> list[NodeSpec]:
        """The nodes that take the commands: the simulator, the guard and the gripper's.

        With a classifier, its node judges success in the simulator's place.
        """
        specs = self.simulator()
        robot: Parameters = {"robot": str(self.setup.robot_path)}
        if self._success:
            for simulator in specs:
                simulator.remappings[SUCCESS] = SIMULATED_SUCCESS
            classifier: Parameters = {"classifier": str(self._success.absolute())}
            specs.append(self.node(BRIDGE, "success", robot | classifier))
        if self.setup.is_guarded:
            guard = robot | {"rate": self.setup.interface.rate, "gripper": self._has_gripper}
            specs.append(self.node(BRIDGE, "guard", guard))
        gripper = self.setup.robot.gripper
        if self._is_hardware and self._has_gripper and gripper:
            if importlib.util.find_spec(gripper.package) is not None:
                specs.append(self.node(BRIDGE, "gripper", robot))
            elif not self.setup.robot.mock:
                remedy = "Source a ROS that has it."
                raise InputError(f"The gripper's action needs {gripper.package}. {remedy}")
        return specs


def _check_variation(setup: ArmSetup, file: Path) -> None:
    if setup.place == Place.HARDWARE:
        raise InputError("A real arm cannot be varied. Leave out --vary, or give --robot standin.")
    standin_variation(setup.task, file)


def _hardware_namespace(name: str) -> str:
    name = name.strip("/")
    is_allowed = re.fullmatch(RELATIVE_NAME, name) and name.split("/")[0] != "sim"
    if name and not is_allowed:
        remedy = "Give its driver's, outside /sim."
        raise InputError(f"'{name}' is no namespace for a real arm. {remedy}")
    return f"/{name}"
