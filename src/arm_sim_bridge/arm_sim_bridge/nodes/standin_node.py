"""The hardware stand-in.

Parameters: `task`, `robot`, `layout`, `cameras`, `seed`, `rate` in Hz, `delay` in seconds, and
`vary`, a file of differences from the nominal scene. Without one, it plays an ordinary lab.
"""

from pathlib import Path

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from arm_core.support.errors import InputError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.camera_parameters import read_simulated_cameras
from arm_sim_bridge.ros.node_lifecycle import number_parameter, run_node
from arm_sim_bridge.ros.node_parameters import parameter, read_simulated_task
from arm_sim_bridge.ros.standin import Standin
from arm_sim_bridge.setups.standin_variation import standin_variation


def stand_in(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    task = read_simulated_task(node, "franka_push")
    seed = parameter(node, "seed", 0)
    rate = number_parameter(node, "rate", task.robot.state_rate)
    delay = number_parameter(node, "delay", 0.02)
    if not task.robot.takes_positions:
        raise InputError(f"{task.name} takes torques, which no hardware gets. Choose another task.")
    if not (100 <= rate <= 2000 and 0 <= delay <= 1):
        raise InputError("Give a rate of 100 to 2,000 Hz and a delay of 0 to 1 s.")
    file = parameter(node, "vary", "")
    variation = standin_variation(task, Path(file) if file else None)
    cameras = read_simulated_cameras(node, task)
    Standin(node, task, seed, rate, delay, variation, cameras).serve(executor, stop)


def main() -> None:
    run_node("standin", stand_in)


if __name__ == "__main__":
    main()
