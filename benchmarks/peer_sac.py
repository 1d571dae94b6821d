"""Stable-Baselines3's SAC on Meta-World, with the demos in its buffer. It prints one JSON object.

It has what RLPD found to matter: demos in half of each batch, critics with LayerNorm, and several
updates a step. It also has n-step returns, and inputs that are scaled to the demos. Its reward is
success alone. It needs `stable-baselines3`, and what examples/metaworld/README.md installs:

    PYTHONPATH=examples/metaworld python benchmarks/peer_sac.py pick-place --seed 0
"""

import argparse
import json
import time
from dataclasses import asdict, dataclass, fields

import gymnasium
import numpy as np
import torch
from scripted_demos import metaworld_task, scripted_demos
from stable_baselines3 import SAC
from stable_baselines3.common.buffers import NStepReplayBuffer
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, create_mlp
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.sac.policies import SACPolicy

from arm_core.runs.evaluation import evaluate
from arm_core.support.seeds import Stream, derive_seed
from arm_sim_bridge.gymnasium_tasks import GymnasiumEnv


@dataclass(frozen=True)
class Tuning:
    updates_per_step: int = 2
    batch: int = 256
    width: int = 128
    learning_rate: float = 1e-3
    discount: float = 0.97
    n_step_return: int = 3
    target_rate: float = 0.01
    first_temperature: float = 0.01
    # Success ends an episode, and with it the entropy bonus. So it must be worth far more.
    success_reward: float = 10.0
    least_scale: float = 0.05  # of an input
    random_steps: int = 200


class HalfDemos(NStepReplayBuffer):
    demos = None  # another buffer

    def sample(self, batch_size, env=None):
        halves = (super().sample(batch_size // 2, env), self.demos.sample(batch_size // 2, env))
        return ReplayBufferSamples(*map(torch.cat, zip(*halves, strict=True)))


class Standardised(BaseFeaturesExtractor):
    def __init__(self, observation_space, mean, scale):
        super().__init__(observation_space, len(mean))
        self.mean = torch.tensor(mean)
        self.scale = torch.tensor(scale)

    def forward(self, observations):
        return (observations - self.mean) / self.scale


class LayerNormCritics(SACPolicy):
    def make_critic(self, features_extractor=None):
        critic = super().make_critic(features_extractor)
        for index, plain in enumerate(critic.q_networks):
            layers = create_mlp(
                plain[0].in_features, 1, self.net_arch, post_linear_modules=[torch.nn.LayerNorm]
            )
            critic.q_networks[index] = torch.nn.Sequential(*layers)
            critic.add_module(f"qf{index}", critic.q_networks[index])
        return critic


def demo_buffer(demos, env, tuning):
    buffer = NStepReplayBuffer(
        sum(map(len, demos)) + 1,
        env.observation_space,
        env.action_space,
        device="cpu",
        n_steps=tuning.n_step_return,
        gamma=tuning.discount,
    )
    for demo in demos:
        following = np.vstack([demo.observations[1:], demo.final_observation])
        for step, success in enumerate(demo.success):
            reward = tuning.success_reward * success
            buffer.add(
                demo.observations[step], following[step], demo.actions[step], reward, success, [{}]
            )
    return buffer


def run_sac(name, seed, steps=12_000, demo_count=3, episodes=100, tuning=None):
    """The demos and the test episodes are those that trgail gets with this seed."""
    tuning = tuning or Tuning()
    torch.set_num_threads(1)
    started = time.process_time()
    task = metaworld_task(name)
    demos = scripted_demos(task, demo_count, seed)
    observations = np.concatenate([demo.observations for demo in demos])
    scales = {"mean": observations.mean(0), "scale": observations.std(0).clip(tuning.least_scale)}
    model = SAC(
        LayerNormCritics,
        gymnasium.wrappers.TransformReward(task.env, lambda reward: tuning.success_reward * reward),
        learning_rate=tuning.learning_rate,
        buffer_size=steps + 1,
        learning_starts=tuning.random_steps,
        batch_size=tuning.batch,
        tau=tuning.target_rate,
        gamma=tuning.discount,
        gradient_steps=tuning.updates_per_step,
        replay_buffer_class=HalfDemos,
        replay_buffer_kwargs={"n_steps": tuning.n_step_return, "gamma": tuning.discount},
        ent_coef=f"auto_{tuning.first_temperature}",
        policy_kwargs={
            "net_arch": [tuning.width] * 2,
            "features_extractor_class": Standardised,
            "features_extractor_kwargs": scales,
        },
        seed=derive_seed(seed, Stream.TRAINING) % 2**32,
        device="cpu",
    )
    model.replay_buffer.demos = demo_buffer(demos, task.env, tuning)
    model.learn(steps)

    def act(observations):
        return model.predict(observations, deterministic=True)[0]

    result = evaluate(GymnasiumEnv(task), lambda: act, episodes, seed)
    return {
        "task": name,
        "seed": seed,
        "steps": model.num_timesteps,
        "success_rate": result.success_rate,
        "episodes": episodes,
        "cpu_seconds": round(time.process_time() - started, 1),
        "tuning": asdict(tuning),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=12_000)
    parser.add_argument("--demos", type=int, default=3)
    parser.add_argument("--episodes", type=int, default=100)
    for field in fields(Tuning):
        flag = f"--{field.name.replace('_', '-')}"
        parser.add_argument(flag, type=field.type, default=field.default)
    args = parser.parse_args()
    tuning = Tuning(**{field.name: getattr(args, field.name) for field in fields(Tuning)})
    print(json.dumps(run_sac(args.task, args.seed, args.steps, args.demos, args.episodes, tuning)))


if __name__ == "__main__":
    main()
