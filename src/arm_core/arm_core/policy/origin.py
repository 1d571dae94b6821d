"""What a policy was trained on, as `policy.onnx` stores it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from arm_core.policy.start_ranges import StartRange
from arm_core.robot.profile import RobotProfile
from arm_core.robot.shapes import Link
from arm_core.rollouts.variation import Variation
from arm_core.spaces.layout import Layout
from arm_core.support.settings_files import parse, to_plain


@dataclass(frozen=True)
class Origin:
    """What is not known is None or empty, as all of it is in a file of format 1."""

    arm: str | None = None  # a shipped profile's name, or a path
    is_other_arm: bool = False  # than the task's own
    robot: RobotProfile | None = None  # with which hand actions become the arm's
    arm_layout: Layout | None = None  # which `act` takes, if the graph has hand actions
    starts: dict[str, StartRange] = field(default_factory=dict)  # of each pose but the hand's
    variation: Variation | None = None

    def to_metadata(self) -> str:
        origin = self
        if self.robot:
            # Masses and the paths of meshes are of no use to a policy.
            joints = tuple(replace(joint, link=Link()) for joint in self.robot.joints)
            origin = replace(self, robot=replace(self.robot, joints=joints))
        return json.dumps(to_plain(origin))

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> "Origin":
        return parse(cls, json.loads(metadata.get("origin", "{}")), "its metadata")
