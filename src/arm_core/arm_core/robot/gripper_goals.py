"""The action goal that opens or closes a profile's gripper, as plain data."""

from dataclasses import dataclass

from arm_core.robot.profile import Gripper


@dataclass(frozen=True)
class Goal:
    action: str  # its name
    action_type: str  # in the gripper's `package`
    closes: bool
    fields: dict[str, object]  # by their paths in the message, such as `command.position`


def goal_for(gripper: Gripper, closes: bool) -> Goal:
    if gripper.interface == "Grasp":
        return _franka_hand_goal(gripper, closes)
    position = float(gripper.closed if closes else gripper.open)
    fields: dict[str, object]
    if gripper.interface == "GripperCommand":
        fields = {"command.position": position, "command.max_effort": float(gripper.effort or 0)}
    else:
        fields = {"command.name": [gripper.joint], "command.position": [position]}
        if gripper.effort:
            fields["command.effort"] = [float(gripper.effort)]
    return Goal(gripper.action, gripper.interface, closes, fields)


def _franka_hand_goal(gripper: Gripper, closes: bool) -> Goal:
    """Its widths are between the fingers, and so twice the joint's position."""
    assert gripper.effort
    speed = float(gripper.fingers.speed)
    if not closes:
        opening: dict[str, object] = {"width": 2.0 * gripper.open, "speed": speed}
        return Goal(gripper.beside_action("move"), "Move", closes, opening)
    # The hand lets go of whatever is outside the tolerance, so that covers its whole stroke.
    tolerance = float(gripper.fingers.opening)
    closing: dict[str, object] = {
        "width": 2.0 * gripper.closed,
        "speed": speed,
        "force": float(gripper.effort),
        "epsilon.inner": tolerance,
        "epsilon.outer": tolerance,
    }
    return Goal(gripper.beside_action("grasp"), "Grasp", closes, closing)
