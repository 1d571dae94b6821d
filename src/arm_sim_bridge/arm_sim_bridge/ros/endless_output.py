"""Send targets to the controller of an arm that has endless joints."""

from rclpy.publisher import Publisher
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array
from arm_sim_bridge.ros.messages import doubles, set_time
from arm_sim_bridge.safety.winding import wound_like


class EndlessOutput:
    """Nothing tells us how many turns are in the angles that the controller holds.

    So each trajectory begins with a point at time zero, which replaces those angles, and both of
    its points have the turns of the driver's last report.
    """

    def __init__(self, publisher: Publisher, robot: RobotProfile) -> None:
        self._publisher = publisher
        self._robot = robot
        points = [JointTrajectoryPoint(), JointTrajectoryPoint()]
        self._message = JointTrajectory(joint_names=robot.joint_names, points=points)

    def move(self, reported: Array, start: Array, target: Array, seconds: float) -> None:
        """From `start`, which the controller wants now, to `target`. All are (joints,), in rad."""
        wound_target = wound_like(self._robot, target, reported)
        first, last = self._message.points
        first.positions = doubles(wound_like(self._robot, start, wound_target))
        last.positions = doubles(wound_target)
        set_time(last.time_from_start, round(seconds * 1e9))
        self._publisher.publish(self._message)
