"""Listen to a profile's contact topic, or publish it as a driver would."""

import time

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.node import Node
from sensor_msgs.msg import JointState

from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_sim_bridge.ros.messages import LATEST_QOS, JointPicker, doubles, nanoseconds, set_time
from arm_sim_bridge.safety.contact_watch import ContactWatch


def watch_contact(node: Node, robot: RobotProfile) -> ContactWatch | None:
    """A watch that hears the profile's contact topic, if there is one."""
    contact = robot.contact
    if contact is None:
        return None
    watch = ContactWatch(robot, node.resolve_topic_name(contact.topic))
    picker = JointPicker(robot.joint_names)

    def on_wrench(message: WrenchStamped) -> None:
        force = message.wrench.force
        torque = message.wrench.torque
        reading = np.array([force.x, force.y, force.z, torque.x, torque.y, torque.z])
        watch.take(time.monotonic(), nanoseconds(message.header.stamp), reading)

    def on_torques(message: JointState) -> None:
        try:
            reading = picker.pick(message, "effort")
        except InputError as error:
            watch.reject(str(error))
        else:
            watch.take(time.monotonic(), nanoseconds(message.header.stamp), reading)

    if contact.is_wrench:
        node.create_subscription(WrenchStamped, contact.topic, on_wrench, LATEST_QOS)
    else:
        node.create_subscription(JointState, contact.topic, on_torques, LATEST_QOS)
    return watch


class ContactPublisher:
    def __init__(self, node: Node, robot: RobotProfile) -> None:
        assert robot.contact
        self._is_wrench = robot.contact.is_wrench
        self._message = WrenchStamped() if self._is_wrench else JointState(name=robot.joint_names)
        self._message.header.frame_id = robot.base_frame
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        self._publisher = node.create_publisher(
            type(self._message), robot.contact.topic, LATEST_QOS, event_callbacks=quiet
        )

    def publish(self, stamp: int, reading: Array) -> None:
        """`stamp` is in ns, and `reading` is as `Contact` describes."""
        message = self._message
        set_time(message.header.stamp, stamp)
        if self._is_wrench:
            force = message.wrench.force
            torque = message.wrench.torque
            force.x, force.y, force.z, torque.x, torque.y, torque.z = reading.tolist()
        else:
            message.effort = doubles(reading)
        self._publisher.publish(message)
