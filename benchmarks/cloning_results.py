"""Measure SLI-BC beside its controls, and print the tables of docs/results/sli-bc.md.

FOLDER holds halfcheetah.hdf5, walker2d.hdf5 and hopper.hdf5: medium-expert sets in D4RL's layout,
the expert half last. The arm tasks' demos are recorded into it. Finished runs are kept in it.
"""

import argparse
import json
import subprocess
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import torch
from measuring import TRGAIL, mean_and_range, print_header, print_row

from arm_core import load_episodes
from arm_core.policy.export import export_policy
from arm_core.policy.policy_file import Policy
from arm_sim_bridge.setups.setup import resolve_setup
from synergy_bc_ros.cloning.beta_choice import DemoBetas
from synergy_bc_ros.cloning.clone_settings import CloneSettings
from synergy_bc_ros.cloning.sli_bc import Fit
from synergy_bc_ros.cloning.splitting import split
from synergy_bc_ros.sli.inspection import Inspection
from trgail_ros.training.cloning.learner import ARMS_FOR_CHOOSING
from trgail_ros.training.evaluating.simulated_episodes import evaluate_in_simulation

LOCOMOTION = {"halfcheetah": "HalfCheetah-v5", "walker2d": "Walker2d-v5", "hopper": "Hopper-v5"}
ARMS = ("pusher", "striker", "thrower")
EXPERT_STEPS = (400_000, 800_000, None)  # None trains to the end
SLI_BC = "SLI-BC"
METHODS = (SLI_BC, "plain BC", "β shuffled", "top tenth by SLI", "top tenth by return")
BETAS = (3, 2, 1, 0, -1, -2, -3)


def demos_of(folder, name, seed):
    if name in LOCOMOTION:
        return load_episodes(folder / f"{name}.hdf5")
    mixed = folder / f"{name}-{seed}"
    mixed.mkdir(parents=True, exist_ok=True)
    for steps in EXPERT_STEPS:
        out = mixed / f"{steps or 'finished'}.hdf5"
        if out.exists():
            continue
        expert = ["expert", f"--task={name}", f"--seed={seed}", "--episodes=50", f"--out={out}"]
        if steps:
            expert.append(f"--steps={steps}")
        subprocess.run([TRGAIL, *expert], cwd=folder, check=True, capture_output=True)
    return load_episodes(mixed)


def training_set(method, inspection, seed):
    """The episodes that the method learns from, and the β of each."""
    episodes = inspection.episodes
    if method == SLI_BC:
        return episodes, inspection.beta
    if method == "β shuffled":
        return episodes, np.random.default_rng(seed).permutation(inspection.beta)
    if method.startswith("top tenth"):
        merits = inspection.sli if "SLI" in method else inspection.returns
        episodes = [episodes[index] for index in np.argsort(merits)[-len(episodes) // 10 :]]
    return episodes, np.zeros(len(episodes))


def measure(folder, name, method, seed):
    """The controls choose their own episodes and βs, which `trgail_ros.clone` does not offer."""
    torch.set_num_threads(1)
    setup = resolve_setup(LOCOMOTION.get(name, name))
    inspection = Inspection(demos_of(folder, name, seed))
    # Every method gets as many updates as all the demos would.
    settings = CloneSettings(updates=CloneSettings().updates_for(int(inspection.lengths.sum())))
    episodes, betas = training_set(method, inspection, seed)
    fit = Fit(episodes, betas, settings, seed)
    fit.run_to_the_end()
    trained, _ = split(len(episodes), settings.validation_share, seed)
    demo_betas = DemoBetas(betas[trained])
    policy = Policy(export_policy(fit.policy, None, demo_betas.unchecked()))

    def score(beta, episodes):
        start_episode = partial(policy.start_episode, beta, extrapolate=True)
        return asdict(evaluate_in_simulation(setup, start_episode, episodes, seed, threads=1))

    chosen = 0
    if betas.any():
        env = setup.simulate(ARMS_FOR_CHOOSING, threads=1)
        chosen = demo_betas.by_rollouts(policy, env, seed)[0].value
    test_episodes = 20 if name in LOCOMOTION else 1000
    found = {
        "beta": chosen,
        "range": [demo_betas.low, demo_betas.high],
        "chosen": score(chosen, test_episodes),
    }
    if method == SLI_BC:
        by_records = demo_betas.by_records(*inspection.records(trained))
        found["records"] = score(by_records.value, test_episodes)
        if name in LOCOMOTION:
            found |= {str(beta): score(beta, 10) for beta in BETAS}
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

    def cell_at_beta(name, beta):
        low, high = measured(folder, name, SLI_BC, seeds[0])["range"]
        star = "" if low <= beta <= high else " *"
        return cell(name, SLI_BC, str(beta)) + star

    print_header("", *names)
    print_row("the demos, by part", *map(demos_cell, names))
    for method in METHODS:
        print_row(method, *(cell(name, method, "chosen") for name in names))
    print_row("SLI-BC, β from the records", *(cell(name, SLI_BC, "records") for name in names))
    print_row("β chosen by rollouts", *map(betas_cell, names))
    if names[0] in LOCOMOTION:
        print_header("β", *names)
        for beta in BETAS:
            print_row(beta, *(cell_at_beta(name, beta) for name in names))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).absolute())
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--workers", type=int, default=2)
    tasks = [*LOCOMOTION, *ARMS]
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=tasks)
    args = parser.parse_args()
    arms = [name for name in args.tasks if name in ARMS]
    locomotion = [name for name in args.tasks if name in LOCOMOTION]
    for name, seed in product(arms, args.seeds):
        demos_of(args.folder, name, seed)  # before several workers need them
    with ProcessPoolExecutor(args.workers) as pool:
        jobs = [
            pool.submit(measured, args.folder, name, method, seed)
            for method, name, seed in product(METHODS, args.tasks, args.seeds)
        ]
        for job in jobs:
            job.result()
    for names in (locomotion, arms):
        if names:
            print_tables(args.folder, names, args.seeds)


if __name__ == "__main__":
    main()
