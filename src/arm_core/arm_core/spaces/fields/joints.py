"""The arm's joints, read from a `JointState` in the order of the layout's `joints`."""

from arm_core.spaces.fields.kind import FieldKind


class JointAngles(FieldKind):
    """In rad."""

    name = "joint_angles"


class JointSpeeds(FieldKind):
    """In rad/s."""

    name = "joint_speeds"
