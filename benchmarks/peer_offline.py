"""One of speed.py's cases for imitation, d3rlpy or robomimic. It runs in that peer's environment.

Each prepares, and returns what is to be timed. Networks and batches are as large as ours.
"""

from functools import partial
from itertools import count

import h5py
import numpy as np
import torch
from measuring import time_named_case

LAYERS = [192, 192, 192]
SERVED_LAYERS = [64, 64]
BATCH = 256
WARM_UP = 20  # updates


def steps_in(path):
    """Observations and actions, end to end, and where each episode ends."""
    with h5py.File(path) as file:
        demos = file["data"].values()
        obs = np.vstack([np.hstack(list(demo["obs"].values())) for demo in demos])
        acts = np.vstack([demo["actions"] for demo in demos])
        return obs, acts, np.concatenate([demo["dones"] for demo in demos])


def imitation(path, layers):
    from gymnasium.spaces import Box
    from imitation.algorithms.bc import BC
    from imitation.data.types import Transitions
    from stable_baselines3.common.policies import ActorCriticPolicy

    obs, acts, ends = steps_in(path)
    spaces = Box(-np.inf, np.inf, obs.shape[1:]), Box(-1, 1, acts.shape[1:])
    network = {"net_arch": {"pi": layers, "vf": []}, "activation_fn": torch.nn.ReLU}
    learner = BC(
        observation_space=spaces[0],
        action_space=spaces[1],
        policy=ActorCriticPolicy(*spaces, lambda _: 1e-3, **network),
        demonstrations=Transitions(obs, acts, np.full(len(obs), {}), obs, ends),
        batch_size=BATCH,
        rng=np.random.default_rng(0),
    )
    return (
        lambda updates: learner.train(n_batches=updates, progress_bar=False, log_interval=10**9),
        lambda: learner.policy.predict(obs[0], deterministic=True),
    )


def d3rlpy(path, layers):
    import d3rlpy

    obs, acts, ends = steps_in(path)
    data = d3rlpy.dataset.MDPDataset(obs, acts, np.zeros(len(obs)), ends)
    encoder = d3rlpy.models.VectorEncoderFactory(layers)
    learner = d3rlpy.algos.BCConfig(batch_size=BATCH, encoder_factory=encoder).create()
    quiet = {"logger_adapter": d3rlpy.logging.NoopAdapterFactory(), "show_progress": False}
    return (
        lambda updates: learner.fit(data, n_steps=updates, n_steps_per_epoch=updates, **quiet),
        lambda: learner.predict(obs[:1]),
    )


def robomimic_config(path, layers):
    from robomimic.config import config_factory
    from robomimic.utils import obs_utils

    with h5py.File(path) as file:
        first = {key: values[0] for key, values in file["data/demo_0/obs"].items()}
        action_dim = file["data/demo_0/actions"].shape[1]
    config = config_factory("bc")
    with config.values_unlocked():
        config.train.data = path
        config.algo.actor_layer_dims = layers
        config.observation.modalities.obs.low_dim = list(first)
        config.train.dataset_keys = ["actions"]
        config.train.hdf5_load_next_obs = False
        config.algo.gaussian.enabled = True
    obs_utils.initialize_obs_utils_with_config(config)
    return config, first, action_dim


def robomimic(path, layers):
    from robomimic.algo import RolloutPolicy, algo_factory
    from robomimic.utils import train_utils

    config, first, action_dim = robomimic_config(path, layers)
    shapes = {key: list(values.shape) for key, values in first.items()}
    model = algo_factory("bc", config, shapes, action_dim, torch.device("cpu"))
    data = train_utils.dataset_factory(config, list(first))  # all cached in memory, its fastest way
    loader = torch.utils.data.DataLoader(data, BATCH, shuffle=True, drop_last=True)
    epochs = count()
    policy = RolloutPolicy(model)

    def fit(updates):
        train_utils.run_epoch(model, loader, next(epochs), num_steps=updates)
        policy.start_episode()

    return fit, lambda: policy(first)


def clone(peer, path, threads, updates):
    torch.set_num_threads(int(threads))
    fit, _ = globals()[peer](path, LAYERS)
    fit(WARM_UP)
    return partial(fit, int(updates))


def act(peer, path, threads, calls):
    torch.set_num_threads(int(threads))
    fit, predict = globals()[peer](path, SERVED_LAYERS)
    fit(1)
    return lambda: [predict() for _ in range(int(calls))]


def robomimic_load(path):
    """Its lightest way into memory. It reads what ours does: next_obs and rewards too."""
    from robomimic.utils import train_utils

    config, first, _ = robomimic_config(path, LAYERS)
    with config.values_unlocked():
        config.train.dataset_keys = ["actions", "rewards"]
        config.train.hdf5_load_next_obs = True
        config.train.hdf5_cache_mode = "low_dim"
    return partial(train_utils.dataset_factory, config, list(first))


def d3rlpy_load(path):
    from d3rlpy.dataset import MDPDataset

    def read():
        with h5py.File(path) as file:
            arrays = {key: values[()] for key, values in file.items()}
        return MDPDataset(terminals=np.zeros(len(arrays["rewards"])), **arrays)

    return read


if __name__ == "__main__":
    time_named_case(globals())
