"""Measure SLI-BC beside its controls, and print the tables of docs/cloning-results.md.

FOLDER holds halfcheetah.hdf5, walker2d.hdf5 and hopper.hdf5: medium-expert sets in D4RL's layout,
the expert half last. The arm tasks' demos are recorded into it. Finished runs are kept in it.
"""

import argparse
import json
import subprocess
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np
import torch
from measuring import TRGAIL, mean_and_range, print_header, print_row

from arm_core import load_episodes
from arm_core.policy.policy_file import Policy
from arm_sim_bridge.gymnasium_tasks.task import find_task
from synergy_bc_ros.cloning.beta_choice import Supported
from synergy_bc_ros.cloning.clone_settings import CloneSettings
from synergy_bc_ros.cloning.sli_bc import Cloner
from synergy_bc_ros.sli.inspection import Inspection
from trgail_ros.training.clone_session import CHOOSING_ARMS
from trgail_ros.training.simulated_runs import evaluate_in_simulation, make_env

LOCOMOTION = {"halfcheetah": "HalfCheetah-v5", "walker2d": "Walker2d-v5", "hopper": "Hopper-v5"}
ARMS = ("pusher", "striker", "thrower")
EXPERT_STEPS = (400_000, 800_000, None)  # None trains to the end
SLI_BC = "SLI-BC"
METHODS = (SLI_BC, "plain BC", "β shuffled", "top tenth by SLI", "top tenth by return")
BETAS = (3, 2, 1, 0, -1, -2, -3)


def demos_of(folder, name, seed):
    if name in LOCOMOTION:
        return load_episodes(folder / f"{name}.hdf5")
    (mixed := folder / f"{name}-{seed}").mkdir(parents=True, exist_ok=True)
    for steps in EXPERT_STEPS:
        if not (out := mixed / f"{steps or 'finished'}.hdf5").exists():
            expert = ["expert", f"--task={name}", f"--seed={seed}", "--episodes=50", f"--out={out}"]
            expert += [f"--steps={steps}"] * bool(steps)
            subprocess.run([TRGAIL, *expert], cwd=folder, check=True, capture_output=True)
    return load_episodes(mixed)


def measure(folder, name, method, seed):
    torch.set_num_threads(1)
    task, episodes = find_task(LOCOMOTION.get(name, name)), demos_of(folder, name, seed)
    seen, settings = Inspection(episodes), CloneSettings()
    settings = CloneSettings(updates=settings.updates_for(int(seen.lengths.sum())))
    shuffled = np.random.default_rng(seed).permutation(seen.beta)
    betas = {SLI_BC: seen.beta, "β shuffled": shuffled}.get(method, 0 * seen.beta)
    if method.startswith("top"):
        kept = np.argsort(seen.sli if "SLI" in method else seen.returns)[-len(episodes) // 10 :]
        episodes, betas = [episodes[index] for index in kept], betas[kept]
    cloner = Cloner(episodes, betas, settings, seed)
    cloner.fit()
    supported = Supported(betas[cloner.trained])
    policy = Policy(cloner.export(supported.unchecked()))

    def score(beta, episodes):
        episodes *= 1 if name in LOCOMOTION else 50
        act = lambda: policy.start_episode(beta, extrapolate=True)  # noqa: E731
        return asdict(evaluate_in_simulation(task, act, episodes, seed, threads=1))

    env = make_env(task, CHOOSING_ARMS, threads=1)
    beta = supported.by_rollouts(policy, env, seed)[0].value if betas.any() else 0
    found = {"beta": beta, "range": [supported.low, supported.high], "chosen": score(beta, 20)}
    if method == SLI_BC:
        recorded = supported.by_records(*seen.records(cloner.trained))
        found |= {"records": score(recorded.value, 20), "unchecked": score(policy.beta, 20)}
        found |= {str(beta): score(beta, 10) for beta in BETAS if name in LOCOMOTION}
    return found


def measured(folder, name, method, seed):
    path = folder / f"{name}-{method}-{seed}.json"
    if not path.exists():
        path.write_text(json.dumps(measure(folder, name, method, seed)))
    return json.loads(path.read_text())


def print_tables(folder, names, seeds):
    def cell(name, method, key):
        found = [measured(folder, name, method, seed)[key] for seed in seeds]
        if name in LOCOMOTION:
            return mean_and_range([each["mean_return"] for each in found], ",.0f")
        return mean_and_range([100 * each["success_rate"] for each in found], ".1f")

    def demos_cell(name):
        if name in LOCOMOTION:
            halves = Inspection(demos_of(folder, name, 0)).returns.reshape(2, -1).mean(1)
            return ", ".join(f"{half:,.0f}" for half in halves)
        outcomes = np.array([Inspection(demos_of(folder, name, seed)).outcomes for seed in seeds])
        return ", ".join(f"{third:.0%}" for third in outcomes.mean(0).reshape(3, -1).mean(1))

    def betas_cell(name):
        return ", ".join(f"{measured(folder, name, SLI_BC, seed)['beta']:+.2f}" for seed in seeds)

    print_header("", *names)
    print_row("the demos, by part", *map(demos_cell, names))
    for method in METHODS:
        print_row(method, *(cell(name, method, "chosen") for name in names))
    print_row("SLI-BC, β from the records", *(cell(name, SLI_BC, "records") for name in names))
    print_row("SLI-BC, β unchecked", *(cell(name, SLI_BC, "unchecked") for name in names))
    print_row("β chosen by rollouts", *map(betas_cell, names))
    if names[0] in LOCOMOTION:
        print_header("β", *names)
        ranges = [measured(folder, name, SLI_BC, seeds[0])["range"] for name in names]
        for beta in BETAS:
            marks = ["" if low <= beta <= high else " *" for low, high in ranges]
            print_row(
                beta, *(cell(n, SLI_BC, str(beta)) + m for n, m in zip(names, marks, strict=True))
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).absolute())
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    for name, seed in product(ARMS, args.seeds):
        demos_of(args.folder, name, seed)
    runs = product(METHODS, [*LOCOMOTION, *ARMS], args.seeds)
    with ProcessPoolExecutor(args.workers) as pool:
        for run in [pool.submit(measured, args.folder, n, method, s) for method, n, s in runs]:
            run.result()
    print_tables(args.folder, list(LOCOMOTION), args.seeds)
    print_tables(args.folder, ARMS, args.seeds)


if __name__ == "__main__":
    main()
