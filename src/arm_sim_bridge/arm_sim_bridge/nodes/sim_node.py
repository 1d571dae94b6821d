"""The MuJoCo node.

Parameters: `task`, `robot`, `layout`, `mode` (realtime, lockstep, remote), `seed`, `speed`
and `cameras`.
"""

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from arm_core.support.errors import InputError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.batch_topics import NEARBY, REMOTE
from arm_sim_bridge.ros.camera_parameters import read_simulated_cameras
from arm_sim_bridge.ros.lockstep_sim import LockstepSim
from arm_sim_bridge.ros.node_lifecycle import number_parameter, run_node
from arm_sim_bridge.ros.node_parameters import parameter, read_simulated_task
from arm_sim_bridge.ros.realtime_sim import RealtimeSim


def simulate(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    task = read_simulated_task(node, "pusher")
    mode = parameter(node, "mode", "realtime")
    seed = parameter(node, "seed", 0)
    if mode == "realtime":
        sim = RealtimeSim(node, task, seed, cameras=read_simulated_cameras(node, task))
        sim.serve(executor, stop, number_parameter(node, "speed", 1))
    elif mode in ("lockstep", "remote"):
        LockstepSim(node, task, REMOTE if mode == "remote" else NEARBY).serve(executor, stop)
    else:
        raise InputError(f"There is no mode '{mode}'. Choose realtime, lockstep or remote.")


def main() -> None:
    run_node("sim", simulate)


if __name__ == "__main__":
    main()
