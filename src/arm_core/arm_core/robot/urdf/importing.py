"""Make a profile from a URDF or a xacro, and note what had to be guessed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arm_core.robot.contact import Table
from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile, Tool, Workspace
from arm_core.robot.table_clearance import start_pose_problem
from arm_core.robot.urdf import explanations
from arm_core.robot.urdf.chain import Chain, find_chain
from arm_core.robot.urdf.fingertips import Fingertips
from arm_core.robot.urdf.gripper import describe_gripper
from arm_core.robot.urdf.hand import Hand, hand_of_flange, hand_of_gripper
from arm_core.robot.urdf.joints import describe_joints, limited_around, origins
from arm_core.robot.urdf.link_shapes import LinkShapes
from arm_core.robot.urdf.links import describe_links
from arm_core.robot.urdf.mechanism import NoGripper, find_mechanism
from arm_core.robot.urdf.packages import Packages
from arm_core.robot.urdf.reading import read_urdf
from arm_core.robot.urdf.start_pose import find_start
from arm_core.robot.urdf.tree import Tree
from arm_core.robot.urdf.values import as_vector, significant, xyz_and_rpy
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming

ARM_LENGTHS = (0.03, 10.0)  # m
# The workspace's corners, in arm lengths from where the arm stands. These suit the FR3.
WORKSPACE = np.array([(0.14, -0.55, 0), (0.8, 0.55, 0.83)])
ABOVE_TABLE = 0.005  # m


@dataclass(frozen=True)
class ImportedArm:
    source: Path
    robot: RobotProfile
    findings: list[str]  # what the URDF was taken to mean
    guesses: list[str]  # what it does not say


def import_arm(
    path: Path,
    tip: str | None = None,
    base: str | None = None,
    arguments: Mapping[str, str] | None = None,
    package_folders: Sequence[Path] = (),
) -> ImportedArm:
    """`tip` and `base` are links, and `arguments` are a xacro's."""
    packages = Packages(path, package_folders)
    with naming(path):
        tree = Tree(read_urdf(path, arguments or {}, packages))
        importer = _Importer(tree, find_chain(tree, base, tip), LinkShapes(tree, packages), tip)
        robot = importer.profile()
    return ImportedArm(path, robot, importer.findings, importer.guesses)


class _Importer:
    def __init__(self, tree: Tree, chain: Chain, shapes: LinkShapes, tip: str | None) -> None:
        self._tree = tree
        self._chain = chain
        self._shapes = shapes
        self.findings = [explanations.of_chain(chain)]
        self.guesses: list[str] = []
        self._tips = self._find_fingertips()
        self._tip = Hand(tree.frames(chain.last_link)[tip], tip) if tip else None
        if self._tips:
            self._hand = hand_of_gripper(self._tips)
        else:
            self._hand = hand_of_flange(tree, chain, shapes, tip)
        self._length = self._measure_length()
        self._foot = self._find_foot()

    def profile(self) -> RobotProfile:
        # Either finger may be the left one, and a wrist's limits may allow only one choice.
        hands = [self._hand, self._hand.half_turned()]
        if self._tip and self._tip.frame[:3, 1] @ self._hand.frame[:3, 1] < -0.5:
            hands.reverse()
        drafts = [self._draft(hand, guesses=[]) for hand in hands]
        # The hand's own axes are to point down, also where `--tip` has other axes.
        aimed = []
        for draft, hand in zip(drafts, hands, strict=True):
            assert draft.tool
            aimed.append(replace(draft, tool=Tool(draft.tool.xyz, xyz_and_rpy(hand.frame)[1])))
        choice, start = find_start(aimed, self._foot, self._length)

        hand = hands[choice]
        self._shapes.missing.clear()
        robot = self._draft(hand, self.guesses)
        angles = tuple((start.angles.round(4) + 0.0).tolist())
        joints = tuple(map(limited_around, robot.joints, angles))
        robot = self._with_bounds(replace(robot, joints=joints, start_pose=angles))

        self.findings.append(explanations.of_tool(self._tree, self._chain, self._tip or hand))
        if self._tips and robot.gripper:
            self.findings.append(explanations.of_gripper(self._tips, robot.gripper))
            self.guesses.append(explanations.of_fingers(self._tips, robot.gripper))
        self.findings.append(explanations.of_start(robot, start))
        if self._tip:
            self.guesses += explanations.of_given_tip(self._tip, hand)
        self.guesses.append(explanations.of_bounds(robot, self._chain, self._foot))
        return robot

    def _draft(self, hand: Hand, guesses: list[str]) -> RobotProfile:
        """All but the start pose and the bounds, which have placeholders."""
        tool = (self._tip or hand).frame
        gripper = None
        gripper_mass = 0.0
        if self._tips:
            gripper = describe_gripper(self._tips, self._shapes, hand.frame[:3, 3], self._length)
            xyz, rpy = xyz_and_rpy(np.linalg.inv(tool) @ hand.frame)
            gripper = replace(gripper, fingers=replace(gripper.fingers, xyz=xyz, rpy=rpy))
            gripper_mass = gripper.fingers.palm_mass + 2 * gripper.fingers.mass
        tree = self._tree
        chain = self._chain
        links = describe_links(
            tree, chain, self._shapes, self._tips, hand.frame, self._length, guesses
        )
        joints = describe_joints(tree, chain, links, hand.frame[:3, 3], gripper_mass, guesses)
        return RobotProfile(
            joints,
            base_frame=chain.base,
            command_topic="joint_trajectory_controller/joint_trajectory",
            start_pose=tuple(sum(joint.limits) / 2 for joint in joints),
            tool=Tool(*xyz_and_rpy(tool)),
            workspace=Workspace((0, 0, 0), (0, 0, 0)),
            gripper=gripper,
        )

    def _with_bounds(self, robot: RobotProfile) -> RobotProfile:
        """A workspace that holds the start pose, and a table that the arm is clear of there."""
        kinematics = Kinematics(robot)
        hand = kinematics.hand(robot.start)
        room = 0.1 * self._length
        lowest, highest = self._foot + self._length * WORKSPACE
        lowest = np.minimum(lowest, hand - room)
        highest = np.maximum(highest, hand + room)
        floor = float(self._foot[2])
        heights = [*kinematics.joint_frames(robot.start)[1:, 2, 3], hand[2]]
        clearance = min(heights) - floor
        table = None
        if clearance > 2 * ABOVE_TABLE:
            lowest[2] = floor + ABOVE_TABLE
            radius = min(0.055 * self._length, clearance / 2)
            table = Table(round(floor, 3), link_radius=significant(radius, 2))
        workspace = Workspace(as_vector(lowest, decimals=3), as_vector(highest, decimals=3))
        robot = replace(robot, workspace=workspace, table=table)
        return replace(robot, table=None) if start_pose_problem(robot) else robot

    def _find_fingertips(self) -> Fingertips | None:
        try:
            mechanism = find_mechanism(self._tree, self._chain.last_link)
            return Fingertips(mechanism, self._shapes) if mechanism else None
        except NoGripper as reason:
            joints = self._tree.moving_joints_on(self._chain.last_link)
            names = ", ".join(joint.name for joint in joints)
            self.guesses.append(f"{names}: taken as fixed and not as a gripper, since {reason}.")
            return None

    def _measure_length(self) -> float:
        """Along the links from the shoulder to the hand, in m."""
        frames = [*origins(self._tree, self._chain)[1:], self._hand.frame]
        lengths = [float(np.linalg.norm(frame[:3, 3])) for frame in frames]
        has_shoulder = len(lengths) > 3
        length = sum(lengths[1:] if has_shoulder else lengths)
        if not ARM_LENGTHS[0] <= length <= ARM_LENGTHS[1]:
            remedy = "Give its lengths in metres, and its hand's link with --tip."
            raise InputError(f"its arm is {length:.3g} m long, not 0.03 to 10 m. {remedy}")
        return length

    def _find_foot(self) -> Array:
        """Where the arm stands, or for one that hangs, the point below it. In the base frame."""
        frames = self._tree.frames(self._chain.base)
        joints = self._chain.joints
        foot = frames[joints[0].parent][:3, 3]
        if frames[joints[:2][-1].child][2, 3] < foot[2] - 0.05 * self._length:
            return foot - (0, 0, self._length)
        return foot if np.linalg.norm(foot) > 0.15 * self._length else np.zeros(3)
