"""One peer's cloning speed, with one thread and with two. It runs in that peer's environment."""

import json
import sys
import time
from itertools import count

import h5py
import numpy as np
import torch

LAYERS, BATCH, WARM_UP, UPDATES = [192, 192, 192], 256, 20, 300


def episodes_in(path):
    with h5py.File(path) as file:
        return [(demo["obs/obs"][()], demo["actions"][()]) for demo in file["data"].values()]


def imitation(path):
    from gymnasium.spaces import Box
    from imitation.algorithms.bc import BC
    from imitation.data.types import Transitions
    from stable_baselines3.common.policies import ActorCriticPolicy

    obs, acts = map(np.concatenate, zip(*episodes_in(path), strict=True))
    spaces = Box(-np.inf, np.inf, obs.shape[1:]), Box(-1, 1, acts.shape[1:])
    layers = {"net_arch": {"pi": LAYERS, "vf": []}, "activation_fn": torch.nn.ReLU}
    learner = BC(
        observation_space=spaces[0],
        action_space=spaces[1],
        policy=ActorCriticPolicy(*spaces, lambda _: 1e-3, **layers),
        demonstrations=Transitions(obs, acts, np.full(len(obs), {}), obs, np.zeros(len(obs), bool)),
        batch_size=BATCH,
        rng=np.random.default_rng(0),
    )
    return lambda updates: learner.train(n_batches=updates, progress_bar=False, log_interval=10**9)


def d3rlpy(path):
    import d3rlpy

    episodes = episodes_in(path)
    obs, acts = map(np.concatenate, zip(*episodes, strict=True))
    ends = np.concatenate([np.arange(len(a)) == len(a) - 1 for _, a in episodes])
    data = d3rlpy.dataset.MDPDataset(obs, acts, np.zeros(len(obs)), ends)
    encoder = d3rlpy.models.VectorEncoderFactory(LAYERS)
    learner = d3rlpy.algos.BCConfig(batch_size=BATCH, encoder_factory=encoder).create()
    quiet = {"logger_adapter": d3rlpy.logging.NoopAdapterFactory(), "show_progress": False}
    return lambda updates: learner.fit(data, n_steps=updates, n_steps_per_epoch=updates, **quiet)


def robomimic(path):
    from robomimic.algo import algo_factory
    from robomimic.config import config_factory
    from robomimic.utils import obs_utils, train_utils

    config = config_factory("bc")
    with config.values_unlocked():
        config.train.data, config.algo.actor_layer_dims = path, LAYERS
        config.observation.modalities.obs.low_dim = ["obs"]
        config.train.dataset_keys, config.train.hdf5_load_next_obs = ["actions"], False
        config.algo.gaussian.enabled = True
    obs_utils.initialize_obs_utils_with_config(config)
    obs, acts = episodes_in(path)[0]
    model = algo_factory("bc", config, {"obs": [obs.shape[1]]}, acts.shape[1], torch.device("cpu"))
    data = train_utils.dataset_factory(config, ["obs"])  # all cached in memory, its fastest way
    loader, epochs = torch.utils.data.DataLoader(data, BATCH, shuffle=True, drop_last=True), count()
    return lambda updates: train_utils.run_epoch(model, loader, next(epochs), num_steps=updates)


def samples_per_second(fit, threads):
    torch.set_num_threads(threads)
    fit(WARM_UP)
    started = time.perf_counter()
    fit(UPDATES)
    return UPDATES * BATCH / (time.perf_counter() - started)


if __name__ == "__main__":
    fit = {f.__name__: f for f in (imitation, d3rlpy, robomimic)}[sys.argv[1]](sys.argv[2])
    speeds = {threads: [samples_per_second(fit, threads) for _ in range(3)] for threads in (1, 2)}
    print("\n" + json.dumps(speeds))
