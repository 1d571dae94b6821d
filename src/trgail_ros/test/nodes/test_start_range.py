"""A scene outside the policy's range, on a stand-in that has a real arm's names."""

import sys

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from arm_core.policy.onnx_graph import PolicyGraph
from arm_core.policy.origin import Origin
from arm_core.policy.policy_file import NO_BETA
from arm_core.policy.start_ranges import StartRange
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import arm_layout

PROFILE = "extends: fr3\nstate_rate: 100\ncontact: null\nsafety: {timeout: 1}\n"
INSIDE = 0.45  # m along x
OUTSIDE = 0.8
ADVICE = "Put it within x 0.40 to 0.50, y -0.10 to 0.10"


class Person:
    """Plays the tracker, and arms the guard."""

    def __init__(self, node, executor):
        self.place = OUTSIDE
        self.status = DiagnosticStatus()
        self.commands = []
        self.resets = 0
        self._executor = executor
        self._arming = node.create_client(Trigger, "/guard/arm")
        self._tracker = node.create_publisher(PoseStamped, "/task/object", 1)
        node.create_timer(0.05, self._track)
        node.create_subscription(DiagnosticStatus, "/guard/state", self._on_status, 10)
        node.create_subscription(JointState, "/arm/command", self._on_command, 10)

    def looks(self):
        for _ in range(10):
            self._executor.spin_once(0.005)
        return self.status

    def arms(self):
        """Returns why not, if not."""
        answer = self._arming.call_async(Trigger.Request())
        self._executor.spin_until_future_complete(answer, 2)
        if not answer.done():
            return "no answer"
        return "" if answer.result().success else answer.result().message

    def reset_badly(self, _, response):
        self.place = OUTSIDE
        self.resets += 1
        response.success = True
        return response

    def _track(self):
        pose = PoseStamped()
        pose.header.frame_id = "fr3_link0"
        pose.pose.position.x = self.place
        pose.pose.orientation.w = 1.0
        self._tracker.publish(pose)

    def _on_status(self, status):
        self.status = status

    def _on_command(self, command):
        if command.name:
            self.commands.append(command)


def test_an_episode_waits_until_the_object_is_in_range(ros_node, start, tmp_path, wait_until):
    graph = PolicyGraph(arm_layout(load_robot("fr3"), 20, ["object"]), state_dim=1)
    origin = Origin(starts={"object": StartRange(100, (0.4, -0.1, 0), (0.5, 0.1, 0))})
    content = graph.to_file(graph.obs.columns(0, 7) * 0, graph.state + 1, None, NO_BETA, origin)
    (tmp_path / "policy.onnx").write_bytes(content)
    (tmp_path / "arm.yaml").write_text(PROFILE)

    def start_node(module, words):
        words = f"-p robot:=arm.yaml {words}".split()
        return start(sys.executable, "-m", module, "--ros-args", *words)

    unused = "-r task/object:=unused -r task/reset:=unused_reset"
    start_node("arm_sim_bridge.nodes.standin_node", f"-p task:=franka_push {unused}")
    start_node("arm_sim_bridge.nodes.guard_node", "")
    job = start_node("synergy_bc_ros.nodes.policy_node", "-p policy:=policy.onnx -p horizon:=2")
    node, executor = ros_node
    person = Person(node, executor)

    # With no reset service the guard cannot be armed, and it says why to the page.
    wait_until(lambda: person.looks() and "Waiting: object is at (0.80" in job.output)
    wait_until(lambda: any(ADVICE in item.value for item in person.looks().values))
    wait_until(lambda: ADVICE in person.arms())
    assert person.status.name == "disarmed"

    # A service sets the scene only once the guard is armed, which is then disarmed again.
    node.create_service(Trigger, "/task/reset", person.reset_badly)
    wait_until(lambda: not person.arms())
    wait_until(lambda: ADVICE in person.looks().message and "Not started" in job.output)
    assert person.resets > 0
    assert person.commands == []

    # What the person then puts right is not reset again.
    person.place = INSIDE
    wait_until(lambda: not person.arms())
    wait_until(lambda: person.looks() and person.commands)
