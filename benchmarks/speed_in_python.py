"""One of speed.py's cases that run in Python, ours or a peer's that shares our environment.

Each prepares, and returns what is to be timed. Imports are not timed.
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from measuring import time_named_case

import arm_core


def load(path):
    import pyarrow.compute
    import pyarrow.parquet  # noqa: F401

    import arm_core.datasets.bags.reading

    return partial(arm_core.load_episodes, path)


def save(path):
    from arm_core.datasets import save_episodes

    return partial(save_episodes, f"saved-{os.getpid()}.hdf5", arm_core.load_episodes(path))


def act(run, calls):
    policy = arm_core.load_policy(run)
    observation = np.zeros(policy.layout.obs_dim, np.float32)
    return lambda: [policy.act(observation) for _ in range(int(calls))]


def clone(path, updates):
    from synergy_bc_ros.cloning.clone_settings import CloneSettings
    from synergy_bc_ros.cloning.sli_bc import Fit

    episodes = arm_core.load_episodes(path)
    betas = np.linspace(-1, 1, len(episodes))
    return Fit(episodes, betas, CloneSettings(updates=int(updates)), seed=0).run_to_the_end


def episode(env):
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(100)]
    return lambda: list(map(env.step, actions))


def simulate(arms):
    return episode(gymnasium.make_vec("arm_sim_bridge:ArmPusher-v0", int(arms)))


def simulate_over_topics(arms):
    from ros_probe import Probe

    from arm_core.support.stopping import StopRequest
    from arm_sim_bridge.ros.lockstep_env import LockstepEnv
    from arm_sim_bridge.setups.task_loading import load_task

    probe = Probe()
    arguments = f"--ros-args -r __ns:={probe.namespace} -p mode:=lockstep".split()
    sim = subprocess.Popen([sys.executable, "-m", "arm_sim_bridge.nodes.sim_node", *arguments])
    env = LockstepEnv(probe.node, probe.executor, StopRequest(), load_task("pusher"), int(arms))
    env.reset(seed=0)
    shape = (100, env.arms, env.layout.action_dim)
    actions = np.random.default_rng(0).uniform(env.lowest, env.highest, shape).astype(np.float32)
    return lambda: list(map(env.step, actions)), env.close, sim.wait


def gymnasium_simulate(arms):
    return episode(gymnasium.make_vec("Pusher-v5", int(arms)))


def minari_load(path):
    import minari

    return lambda: list(minari.MinariDataset(Path(path, "data")).iterate_episodes())


def rosbags_load(path):
    from rosbags.highlevel import AnyReader

    rows = []

    def read():
        with AnyReader([Path(path)]) as bag:
            wanted = [c for c in bag.connections if c.msgtype.endswith("JointState")]
            for connection, _, raw in bag.messages(wanted):
                state = bag.deserialize(raw, connection.msgtype)
                rows.extend((state.position, state.velocity))
        rows[:] = [np.array(rows, np.float32).reshape(-1, 14)]

    def compare():
        (found,) = arm_core.load_episodes(path)
        assert np.array_equal(found.observations, rows[0][:-1])
        assert np.array_equal(found.actions, np.diff(rows[0][:, :7], axis=0))

    return read, compare


if __name__ == "__main__":
    time_named_case(globals())
