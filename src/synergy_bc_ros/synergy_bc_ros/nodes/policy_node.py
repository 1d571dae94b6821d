"""Serves a policy. Parameters: `policy`, a live `beta`, and those of `commanding.connect`."""

import time
from contextlib import closing

from rcl_interfaces.msg import SetParametersResult
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter

from arm_core.policy.policy_file import Policy, load_policy
from arm_core.support.errors import InputError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.messages import Diagnostics
from arm_sim_bridge.ros.node_lifecycle import number_parameter, run_node
from arm_sim_bridge.ros.node_parameters import connect
from arm_sim_bridge.ros.realtime_env import RealtimeEnv
from arm_sim_bridge.safety.guard import Mode
from arm_sim_bridge.safety.terminal import say

DIAGNOSTIC_SECONDS = 0.5


class PolicyServer:
    def __init__(self, node: Node, policy: Policy, env: RealtimeEnv) -> None:
        self._node, self._policy, self._env = node, policy, env
        self._beta, self._slowest = number_parameter(node, "beta", policy.beta), 0.0
        policy.check_beta(self._beta)
        node.add_on_set_parameters_callback(self._check)
        node.add_post_set_parameters_callback(self._adopt)
        self._diagnostics = Diagnostics(node)
        node.create_timer(DIAGNOSTIC_SECONDS, self._report)

    def run_episode(self) -> None:
        observations = self._env.reset()
        self._policy.reset()
        while True:
            started = time.perf_counter()
            actions = self._policy.act(observations, self._beta)
            self._slowest = max(self._slowest, time.perf_counter() - started)
            step = self._env.step(actions)
            observations = step.observations
            if step.ended:
                break
        ending = "success" if step.success[0] else "failure" if self._env.has_judge else "over"
        say(f"Episode {self._env.episodes}: {'stopped' if step.stopped else ending}.")

    def _check(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                if parameter.name != "beta":
                    raise InputError(f"Only beta can change. Restart to set {parameter.name}.")
                if type(parameter.value) not in (int, float):
                    raise InputError("β must be a number.")
                self._policy.check_beta(parameter.value)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _adopt(self, parameters: list[Parameter]) -> None:
        for parameter in parameters:
            self._beta = float(parameter.value)

    def _report(self) -> None:
        env, (low, high) = self._env, self._policy.beta_range
        values = {
            "beta": self._beta,
            "beta_min": low,
            "beta_max": high,
            "episode": env.episodes,
            "periods": env.periods,
            "missed_periods": env.missed_periods,
            "slowest_inference_ms": round(1e3 * self._slowest, 3),
        }
        trouble = env.problem or (env.link.reason if env.link.mode == Mode.DISARMED else None)
        self._diagnostics.publish(trouble or env.link.mode.value, values, warn=bool(trouble))
        self._slowest = 0.0


def serve(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    policy = load_policy(node.declare_parameter("policy", "").value)
    episodes = node.declare_parameter("episodes", 0).value
    with closing(connect(node, executor, stop, policy.layout)) as env:
        server = PolicyServer(node, policy, env)
        while not episodes or env.episodes < episodes:
            server.run_episode()


def main() -> None:
    run_node("policy", serve)


if __name__ == "__main__":
    main()
