"""The paper's second experiment: MLP and LSTM, with and without β. Finished runs are kept."""

import argparse
import json
import subprocess
import sys
from itertools import product
from pathlib import Path
from statistics import mean

from can_env import FIELDS


def trgail(*arguments):
    command = [sys.executable, "-m", "trgail_ros", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(args, network, with_beta, seed):
    run = args.out / f"{network}-{'sli' if with_beta else 'plain'}-{seed}"
    result = run / "evaluation.json"
    if not result.exists():
        options = ["--network", network, "--head", "mixture", "--sli", "paper", "--seed", seed]
        options += ["--fields", *FIELDS]
        if not with_beta:
            options.append("--no-beta")
        if run.exists():
            options.append("--resume")
        trgail("bc", args.demos, "--out", run, *options)
        options = ["--task", "can_env:Can-v0", "--episodes", args.episodes, "--seed", seed]
        result.write_text(trgail("eval", run, "--json", *options))
    return json.loads(result.read_text())


def cell(results, key):
    values = [result[key] for result in results if result[key] is not None]
    return f"{mean(values):.2f} ({min(values):.2f} to {max(values):.2f})" if values else "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demos", type=Path, help="scripted, or robomimic's low_dim_v15.hdf5")
    parser.add_argument("--out", type=Path, default=Path("runs/can"))
    parser.add_argument("--episodes", type=int, default=25)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    print("| network | β | success | seconds to success |\n|---|---|---|---|")
    for network, with_beta in product(("mlp", "lstm"), (False, True)):
        results = [measure(args, network, with_beta, seed) for seed in args.seeds]
        cells = (cell(results, key) for key in ("success_rate", "seconds_to_success"))
        print(
            f"| {network} | {'with' if with_beta else 'without'} | {' | '.join(cells)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
