"""The kinds of action. A new kind is a module here and an entry in `ACTION_KINDS`."""

from arm_core.spaces.actions.hand_delta import HandDelta, HandPoseDelta
from arm_core.spaces.actions.joint_delta import JointDelta
from arm_core.spaces.actions.kind import ActionKind
from arm_core.spaces.actions.torque import Torque

ACTION_KINDS: dict[str, type[ActionKind]] = {
    kind.name: kind for kind in (Torque, JointDelta, HandDelta, HandPoseDelta)
}
