"""`imitation`'s GAIL on our simulator. It runs in an environment of its own."""

import argparse
import json
import math
import time

import numpy as np
import torch
from gymnasium.spaces import Box
from imitation.algorithms.adversarial.gail import GAIL
from imitation.data.types import Transitions
from imitation.policies.base import NormalizeFeaturesExtractor
from imitation.rewards.reward_nets import BasicRewardNet
from imitation.util import logger
from imitation.util.networks import RunningNorm
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

from arm_core import load_episodes
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.sim.simulator import Simulator

ARMS = 48
MINIBATCH = 1200
EPOCHS = 4
CHECK_EVERY = 10  # rounds
CHECK_ARMS = 125
CHECK_BATCHES = 8


class Arms(VecEnv):
    """Our batched simulator behind Stable-Baselines3's interface, with nothing else to pay for."""

    def __init__(self, task, threads, seed):
        self.task = task
        self.rng = np.random.default_rng(seed)
        self.simulator = Simulator(task, ARMS, threads)
        limits = task.robot.max_torques
        super().__init__(ARMS, Box(-np.inf, np.inf, (task.layout.obs_dim,)), Box(-limits, limits))

    def reset(self):
        self.steps = 0
        return self.simulator.reset(self.rng)

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations = self.simulator.step(self.actions)
        self.steps += 1
        done = self.steps == self.task.horizon
        infos = [{} for _ in range(ARMS)]
        if done:
            infos = [{"terminal_observation": o, "TimeLimit.truncated": True} for o in observations]
            observations = self.reset()
        return observations, np.zeros(ARMS, np.float32), np.full(ARMS, done), infos

    def get_attr(self, attr_name, indices=None):
        return [None] * ARMS

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * ARMS

    def close(self):
        pass

    set_attr = env_method = None


def success_rate(task, ppo, target):
    """On up to 1,000 episodes. It gives up once they can no longer reach `target`."""
    simulator = Simulator(task, CHECK_ARMS)
    rng = np.random.default_rng(12345)
    outcomes = []
    while len(outcomes) < CHECK_ARMS * CHECK_BATCHES:
        observations = simulator.reset(rng)
        for _ in range(task.horizon):
            observations = simulator.step(ppo.predict(observations, deterministic=True)[0])
        outcomes += task.success(task.layout.split(observations)).tolist()
        if outcomes.count(False) > (1 - target) * CHECK_ARMS * CHECK_BATCHES:
            break
    return float(np.mean(outcomes))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task")
    parser.add_argument("demos")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--seconds", type=float, default=math.inf)
    parser.add_argument("--steps", type=int, default=math.inf)
    parser.add_argument("--sim-threads", type=int, required=True)
    parser.add_argument("--target", type=float, help="stop at this success rate")
    args = parser.parse_args()

    torch.set_num_threads(1)
    task = load_task(args.task)
    episodes = load_episodes(args.demos)
    env = Arms(task, args.sim_threads, args.seed)
    observations = np.concatenate([e.observations for e in episodes])
    demos = Transitions(
        obs=observations,
        acts=np.concatenate([e.actions for e in episodes]),
        infos=np.array([{}] * len(observations)),
        next_obs=np.roll(observations, -1, axis=0),  # GAIL's reward net does not read it
        dones=np.zeros(len(observations), bool),
    )
    ppo = PPO(
        "MlpPolicy",
        env,
        n_steps=task.horizon,
        batch_size=MINIBATCH,
        n_epochs=EPOCHS,
        learning_rate=1e-3,
        gamma=0.97,
        policy_kwargs={"features_extractor_class": NormalizeFeaturesExtractor, "log_std_init": -1},
        seed=args.seed,
        device="cpu",
    )
    gail = GAIL(
        demonstrations=demos,
        demo_batch_size=min(512, len(observations)),
        venv=env,
        gen_algo=ppo,
        reward_net=BasicRewardNet(
            env.observation_space, env.action_space, normalize_input_layer=RunningNorm
        ),
        n_disc_updates_per_round=4,
        custom_logger=logger.configure(format_strs=[]),
    )
    steps = 0
    seconds = 0.0
    curve = []
    while seconds < args.seconds and steps < args.steps:
        started = time.perf_counter()
        gail.train(CHECK_EVERY * gail.gen_train_timesteps)
        seconds += time.perf_counter() - started
        steps += CHECK_EVERY * gail.gen_train_timesteps
        if args.target:
            curve.append(success_rate(task, ppo, args.target))
            if curve[-1] >= args.target:
                break
    print(json.dumps({"steps": steps, "seconds": seconds, "success": curve}))


if __name__ == "__main__":
    main()
