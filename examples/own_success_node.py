"""A success node for a goal of your own: Pusher's object, 15 cm to one side of the usual goal.

python examples/own_success_node.py --ros-args -r __ns:=/sim/mine &
trgail train --namespace mine --success-topic judge/success
"""

from contextlib import suppress

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from sensor_msgs.msg import JointState

GOAL = np.array([0.60, -0.05])  # m
RADIUS = 0.06  # m
OBSERVATION_WIDTH = 23
OBJECT_XY = slice(17, 19)


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("judge")
    verdicts = node.create_publisher(JointState, "judge/success", 10)

    def judge(state: JointState) -> None:
        arms = np.reshape(state.position, (-1, OBSERVATION_WIDTH))
        success = np.linalg.norm(arms[:, OBJECT_XY] - GOAL, axis=1) < RADIUS
        # The stamp tells the learner which state this judges.
        verdicts.publish(JointState(header=state.header, position=success.astype(float).tolist()))

    node.create_subscription(JointState, "batch/state", judge, 10)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node, SingleThreadedExecutor())


if __name__ == "__main__":
    main()
