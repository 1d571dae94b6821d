"""The session that a job adds to a bag: of takes by hand, or of takeovers from a policy."""

from pathlib import Path

from arm_core.support.errors import InputError
from arm_core.support.seeds import Stream, derive_seed
from arm_sim_bridge.safety.camera_watch import describe_size, sizes_of
from arm_sim_bridge.setups.setup import ArmSetup
from arm_sim_bridge.teleop.bag_folder import next_session
from trgail_ros.jobs.arm_nodes import BRIDGE, ArmNodes
from trgail_ros.jobs.node_specs import NodeSpec, Parameters


class Recording:
    def __init__(self, bag: Path, setup: ArmSetup) -> None:
        """Refuses a folder to which this set-up's takes cannot be added."""
        self._bag = bag
        self.session = next_session(bag, setup.task_name, setup.layout)
        self.where: Parameters = {"bag": str(bag.absolute()), "file": self.session.file}
        # With these, a node that runs a policy marks the takes.
        self.of_takeovers: Parameters = {"record": True, "last_take": self.session.last_take}

    def scenes_seed(self, seed: int) -> int:
        """With the user's own, a later session would show the first one's scenes again."""
        number = self.session.number
        return derive_seed(seed, Stream.RECORDING, number) if number else seed

    def recorder(self, arm: ArmNodes) -> NodeSpec:
        """Refuses an arm with other cameras than those of the bag's takes."""
        cameras = self.session.cameras
        if cameras is not None and sizes_of(cameras) != arm.cameras:
            listed = [f"{name} ({describe_size(size)})" for name, size in sizes_of(cameras).items()]
            held = f"the cameras {', '.join(listed)}" if cameras else "no cameras"
            remedy = "Give the same --cameras, or choose another bag."
            raise InputError(f"{self._bag}: holds takes with {held}. {remedy}")
        return arm.node(BRIDGE, "recorder", arm.setup_parameters | self.where)
