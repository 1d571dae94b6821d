"""Serves a policy.

Parameters: `policy`, a live `beta`, `episodes` (0: endless), and those of
`node_parameters.connect` and `TakeoverEnv`.
"""

import time
from contextlib import closing

from rcl_interfaces.msg import SetParametersResult
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter

from arm_core.policy.policy_file import Policy, load_policy
from arm_core.spaces.actions.hand_delta import HandDelta
from arm_core.support.errors import InputError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.messages import Diagnostics
from arm_sim_bridge.ros.node_lifecycle import number_parameter, run_node
from arm_sim_bridge.ros.node_parameters import connect_policy, parameter
from arm_sim_bridge.ros.realtime_env import RealtimeEnv
from arm_sim_bridge.ros.takeover_env import TakeoverEnv
from arm_sim_bridge.safety.guard import Mode
from arm_sim_bridge.safety.terminal import say

DIAGNOSTIC_SECONDS = 0.5


class PolicyNode:
    def __init__(self, node: Node, policy: Policy, env: RealtimeEnv) -> None:
        self._policy = policy
        self._env = env
        self._shared_env = TakeoverEnv(
            node, env, may_turn=policy.layout.action_kind != HandDelta.name
        )
        self._slowest = 0.0  # s, of the inferences since the last report
        self._beta = number_parameter(node, "beta", policy.beta)
        policy.check_beta(self._beta)
        node.add_on_set_parameters_callback(self._check)
        node.add_post_set_parameters_callback(self._adopt)
        self._diagnostics = Diagnostics(node)
        node.create_timer(DIAGNOSTIC_SECONDS, self._report)

    def run_episode(self) -> None:
        observations = self._shared_env.reset()
        self._policy.reset()
        while True:
            started = time.perf_counter()
            actions = self._policy.act(observations, self._beta, images=self._env.pictures)
            self._slowest = max(self._slowest, time.perf_counter() - started)
            step = self._shared_env.step(actions)
            if step.taken_actions is not None:
                # It goes on watching, so its memory is up to date when it gets the arm back.
                self._policy.drop_chunk()
            observations = step.observations
            if step.ended:
                break
        say(f"Episode {self._env.episodes}: {self._env.log.last_outcome}.")

    def close(self) -> None:
        self._shared_env.close()

    def _check(self, changes: list[Parameter]) -> SetParametersResult:
        try:
            for change in changes:
                if change.name != "beta":
                    raise InputError(f"Only beta can change. Restart to set {change.name}.")
                if type(change.value) not in (int, float):
                    raise InputError("β must be a number.")
                self._policy.check_beta(change.value)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _adopt(self, changes: list[Parameter]) -> None:
        for change in changes:
            self._beta = float(change.value)

    def _report(self) -> None:
        env = self._env
        low, high = self._policy.beta_range
        values = {
            "beta": self._beta,
            "beta_min": low,
            "beta_max": high,
            "episode": env.episodes,
            "periods": env.periods,
            "missed_periods": env.missed_periods,
            "slowest_inference_ms": round(1e3 * self._slowest, 3),
        }
        trouble = env.problem
        if trouble is None and env.link.mode == Mode.DISARMED:
            trouble = env.link.reason
        self._diagnostics.publish(trouble or env.link.mode.value, values, warn=bool(trouble))
        self._slowest = 0.0


def serve(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    policy = load_policy(parameter(node, "policy", ""))
    episodes = parameter(node, "episodes", 0)
    env = connect_policy(node, executor, stop, policy)
    with closing(PolicyNode(node, policy, env)) as server:
        while not episodes or env.episodes < episodes:
            server.run_episode()
        if env.stopped:  # After any other episode, the wait for the next one gives the reason.
            say(f"Disarmed: {env.stopped}.")


def main() -> None:
    run_node("policy", serve)


if __name__ == "__main__":
    main()
