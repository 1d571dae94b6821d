"""Time cloning beside imitation, d3rlpy and robomimic, with the same network, batch and demos.

Run nothing else meanwhile.
"""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import torch
from measuring import print_header, print_row, spread
from peer_envs import run_peer

from arm_core.datasets import save_episodes
from arm_core.episode import Episode
from arm_core.layout import Layout
from synergy_bc_ros.cloner import ROUND, Cloner
from synergy_bc_ros.settings import CloneSettings

PEERS = {"imitation": ".peer", "d3rlpy": ".peer-offline", "robomimic": ".peer-offline"}


def ours(episodes, threads):
    torch.set_num_threads(threads)
    settings, speeds = CloneSettings(), []
    cloner = Cloner(episodes, np.linspace(-1, 1, len(episodes)), settings, seed=0)
    for done in range(0, 4 * ROUND, ROUND):
        started = time.perf_counter()
        cloner.fit_round(done)
        speeds.append(ROUND * settings.batch / (time.perf_counter() - started))
    return speeds[1:]


def main():
    rng, layout = np.random.default_rng(0), Layout.from_widths(17, 6)
    episodes = [
        Episode(layout, *(rng.random((1000, n), np.float32) for n in (17, 6))) for _ in range(50)
    ]
    speeds = {"trgail": {threads: ours(episodes, threads) for threads in (1, 2)}}
    with tempfile.TemporaryDirectory() as folder:
        save_episodes(path := Path(folder, "demos.hdf5"), episodes)
        speeds |= {peer: run_peer(home, "peer_bc.py", peer, path) for peer, home in PEERS.items()}
    best = {name: max(map(median, runs.values())) for name, runs in speeds.items()}
    print_header("samples/s", "one thread", "two threads", "trgail's best over its best")
    for name, runs in speeds.items():
        print_row(name, *map(spread, runs.values()), f"{best['trgail'] / best[name]:.1f}×")


if __name__ == "__main__":
    main()
