import math
import sys
from collections import defaultdict

import pytest
from geometry_msgs.msg import PoseStamped
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray
from std_srvs.srv import Trigger

from arm_sim_bridge.setups.task_loading import load_task

TOPICS = {
    "joint_states": JointState,
    "task/goal": PoseStamped,
    "task/success": Bool,
    "clock": Clock,
}


@pytest.mark.parametrize("task", ["pusher", "striker", "thrower"])
def test_the_arm_behaves_like_a_ros2_control_robot(ros_node, start, task):
    node, executor = ros_node
    arguments = f"--ros-args -r __ns:=/sim/test -p task:={task}".split()
    sim = start(sys.executable, "-m", "arm_sim_bridge.nodes.sim_node", *arguments)
    heard = defaultdict(list)
    for topic, kind in TOPICS.items():
        node.create_subscription(kind, topic, heard[topic].append, qos_profile_sensor_data)
    commands = node.create_publisher(Float64MultiArray, "effort_controller/commands", 1)
    reset = node.create_client(Trigger, "task/reset")
    states = heard["joint_states"]

    def spin_until(condition, torques=None):
        for _ in range(3000):
            if torques:
                commands.publish(Float64MultiArray(data=torques))
            executor.spin_once(0.02)
            if condition():
                return
        pytest.fail(sim.output)

    spin_until(lambda: all(heard.values()) and reset.service_is_ready())
    robot = load_task(task).robot
    assert states[0].name == list(robot.joint_names)
    assert heard["task/goal"][0].header.frame_id == "world"
    assert heard["task/success"][0].data is False

    spin_until(lambda: states[-1].effort[0], [99.0] + [0.0] * 6)
    spin_until(lambda: "Command ignored" in sim.output, [math.nan] * 7)
    spin_until(lambda: states[-1].position[0] > 0.5)
    assert states[-1].effort[0] == robot.max_torques[0]  # clipped, and held with no one sending

    answer = reset.call_async(Trigger.Request())
    spin_until(lambda: answer.done() and states[-1].position[0] < 0.1)
    assert answer.result().success
    assert not any(states[-1].effort)
    times = [(tick.clock.sec, tick.clock.nanosec) for tick in heard["clock"]]
    assert times == sorted(set(times))
    sim.press_ctrl_c()
    sim.finish()
