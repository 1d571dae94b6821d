"""Position servos for a simulated arm, with gains that suit its torques and its inertia."""

import mujoco
import numpy as np

from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array

STIFF_ERROR = 0.02  # rad. A driver that takes positions asks for the whole torque at this error.
# The FR3 has about these. With them, what was learned on one arm moves objects alike on another.
BANDWIDTH = 20  # rad/s
DAMPING_RATIO = 0.5
MOST_ACCELERATION = 200  # rad/s², of a geared motor with no load


def add_servos(spec: mujoco.MjSpec, robot: RobotProfile) -> None:
    """One for each joint of the arm in `spec`, which must have all its masses by now."""
    for joint, (p_gain, d_gain) in zip(robot.joints, _tune(spec, robot), strict=True):
        servo = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=p_gain, kv=d_gain)
        servo.forcerange = (-joint.max_torque, joint.max_torque)


def _tune(spec: mujoco.MjSpec, robot: RobotProfile) -> Array:
    """Gains (joints, 2) for the arm in `spec`. A joint that has `gains` keeps them.

    The others get gains that their torque can deliver, and at least a geared motor's armature.
    """
    if all(joint.gains for joint in robot.joints):
        return np.array([joint.gains for joint in robot.joints])
    for joint in robot.joints:
        if not joint.gains:
            least = joint.max_torque / MOST_ACCELERATION
            spec.joint(joint.name).armature = max(joint.armature, least)

    inertia = _inertia_at_start(spec, robot)
    with_others_held = inertia.diagonal()
    with_others_free = 1 / np.linalg.inv(inertia).diagonal()
    stiffness = np.minimum(robot.max_torques / STIFF_ERROR, with_others_held * BANDWIDTH**2)
    wanted = 2 * DAMPING_RATIO * np.sqrt(stiffness * with_others_held)
    # At its torque limit MuJoCo integrates a servo explicitly, and more damping would chatter.
    d_gains = np.minimum(wanted, with_others_free / spec.option.timestep)
    p_gains = (d_gains / (2 * DAMPING_RATIO)) ** 2 / with_others_held
    derived = zip(p_gains, d_gains, strict=True)
    return np.array([joint.gains or own for joint, own in zip(robot.joints, derived, strict=True)])


def _inertia_at_start(spec: mujoco.MjSpec, robot: RobotProfile) -> Array:
    """The mass matrix (joints, joints), in kg m²."""
    joints = len(robot.joints)
    model = spec.copy().compile()
    data = mujoco.MjData(model)
    data.qpos[:joints] = robot.start
    mujoco.mj_forward(model, data)
    inertia = np.zeros((model.nv, model.nv))
    for row, unit in zip(inertia, np.eye(model.nv), strict=True):
        mujoco.mj_mulM(model, data, row, unit)
    return inertia[:joints, :joints]
