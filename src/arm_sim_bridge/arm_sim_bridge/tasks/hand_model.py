"""What the simulated arm carries: its profile's gripper as two parallel fingers, or a short rod."""

import mujoco

from arm_core.robot.shapes import Fingers
from arm_sim_bridge.tasks import paper_scene as parts

FINGER_SIDES = {"left_finger": 1, "right_finger": -1}
# A finger has the inertia of a geared screw, which gives it its speed within 1/80 s.
FINGER_RESPONSE = 80  # 1/s
ROD_WIDTH = 0.02  # m
ROD_LENGTH = 0.03  # m


def add_gripper(hand: mujoco.MjsBody, fingers: Fingers, moving: bool) -> None:
    """The geoms `palm`, `left_finger` and `right_finger`. Fingers that do not move are open."""
    if any(fingers.xyz) or any(fingers.rpy):
        hand = hand.add_body(pos=fingers.xyz, euler=fingers.rpy)
    _add_palm(hand, fingers)
    for name, side in FINGER_SIDES.items():
        finger = _add_finger(hand, fingers, name, side * (fingers.opening + fingers.size[1]) / 2)
        if moving:
            damping = fingers.force / (fingers.speed / 2)
            finger.add_joint(
                name=name,
                type=mujoco.mjtJoint.mjJNT_SLIDE,
                axis=(0, -side, 0),
                range=(0, fingers.stroke),
                damping=damping,
                armature=damping / FINGER_RESPONSE,
            )


def add_finger_motors(spec: mujoco.MjSpec) -> None:
    """Their controls are forces in N, which close the fingers."""
    for name in FINGER_SIDES:
        spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    # One drive moves both. Else the stronger finger would push what they hold to one side.
    left, right = FINGER_SIDES
    spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=left, name2=right).data[:2] = (0, 1)


def add_rod(hand: mujoco.MjsBody, scale: float) -> None:
    """A light rod that ends at the hand's point. Its parts have a gripper's names, for tasks."""
    width = scale * ROD_WIDTH
    half_length = scale * ROD_LENGTH / 2
    mass = 0.005 * scale**3
    rod = Fingers(
        size=(width, width / 2, half_length),
        mass=mass,
        overhang=0,
        palm_size=(width, width, half_length),
        palm_mass=2 * mass,
    )
    _add_palm(hand, rod)
    for name, side in FINGER_SIDES.items():
        _add_finger(hand, rod, name, side * width / 4)


def _add_palm(hand: mujoco.MjsBody, fingers: Fingers) -> None:
    depth = fingers.overhang - fingers.size[2] - fingers.palm_size[2] / 2
    parts.add_box(
        hand,
        [side / 2 for side in fingers.palm_size],
        name="palm",
        pos=(0, 0, _to_nanometres(depth)),
        mass=fingers.palm_mass,
        rgba=parts.LINK_COLOUR,
    )


def _add_finger(hand: mujoco.MjsBody, fingers: Fingers, name: str, y: float) -> mujoco.MjsBody:
    depth = fingers.overhang - fingers.size[2] / 2
    finger = hand.add_body(pos=(0, y, _to_nanometres(depth)))
    half_size = [side / 2 for side in fingers.size]
    parts.add_box(finger, half_size, name=name, mass=fingers.mass, rgba=parts.TOOL_COLOUR)
    return finger


def _to_nanometres(length: float) -> float:
    """Without the last bit of a sum, which would change how stored episodes replay."""
    return round(length, 9)
