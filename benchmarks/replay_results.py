"""The replay learner's success, for docs/results/one-arm.md. Finished runs are kept in FOLDER.

Each seed has its own draw of demos. Policies are tested on fresh episodes, which the learner never
sees. Meta-World's rows need what examples/metaworld/README.md installs, and that on the path.
"""

import argparse
import json
import shutil
import time
from pathlib import Path

import numpy as np
from measuring import mean_and_range, print_header, print_row

import trgail_ros
from arm_core import load_episodes
from arm_core.datasets.writing import save_episodes
from arm_core.support.stopping import StopRequest
from arm_core.support.trust import trust
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.options import Train
from trgail_ros.training.trgail.plan import plan_training
from trgail_ros.training.trgail.running import run_trgail, simulated_env

STEPS = 12_000
PRESSED = {"press": True, "steps": STEPS}
# Each row's task, its number of demos, and its options.
ARM_ROWS = {
    "pusher": ("pusher", 2, PRESSED),
    "pusher-every-step": ("pusher", 2, {"steps": STEPS}),
    "push": ("franka_push", 3, PRESSED),
    "can": ("franka_can", 3, PRESSED),
    "can-takeovers": ("franka_can", 3, PRESSED | {"takeover_seconds": 60}),
    "push-changed": ("franka_push", 3, PRESSED | {"steps": 6000}),
    "can-changed": ("franka_can", 3, PRESSED | {"steps": 6000}),
}
# These rows start from a policy that PPO trained in simulation, and meet a scene unlike its own.
DIFFERENCES = {
    "push-changed": "servo_lag: 0.17\n",
    "can-changed": "object_mass: 15\n",
}
SIMULATION_SEEDS = 3
METAWORLD_ROWS = (
    "assembly",
    "box-close",
    "coffee-push",
    "stick-pull",
    "pick-place",
    "peg-insert-side",
)
ARM_EPISODES = 250
METAWORLD_EPISODES = 50


def draw_demos(task, count, seed, path):
    """From the task's own successful ones. Pusher's are published, and the rest scripted."""
    demos = [demo for demo in load_episodes(load_task(task).shipped_demos) if demo.outcome]
    chosen = np.random.default_rng(seed).choice(len(demos), count, replace=False)
    save_episodes(path, [demos[index] for index in chosen], f"drawn with seed {seed}")


def arm_options(row, seed, out, folder):
    task, count, options = ARM_ROWS[row]
    draw_demos(task, count, seed, out / "demos.hdf5")
    if row in DIFFERENCES:
        (out / "scene.yaml").write_text(DIFFERENCES[row])
        start = folder / f"{task}-{seed % SIMULATION_SEEDS}"
        if not start.exists():
            trgail_ros.train(task=task, seed=seed % SIMULATION_SEEDS, no_ros=True, out=start)
        options = options | {"from_": start, "vary": out / "scene.yaml"}
    return options | {"task": task}


def metaworld_options(row, seed, out):
    from scripted_demos import metaworld_task, scripted_demos

    task = metaworld_task(row)
    trust(task.name)
    save_episodes(out / "demos.hdf5", scripted_demos(task, 3, seed), "Meta-World's scripted expert")
    return {"task": task.name, "steps": STEPS}


def train_and_test(row, seed, out, folder, changes):
    """`trgail_ros.train` would not show the policy that the run starts with."""
    is_arm = row in ARM_ROWS
    options = arm_options(row, seed, out, folder) if is_arm else metaworld_options(row, seed, out)
    options |= {"demos": out / "demos.hdf5", "out": out / "run", "seed": seed} | changes
    plan = plan_training(Train(learner="replay", no_ros=True, **options))
    outcomes = []

    def watch(trainer):
        history = trainer.history
        outcomes[:] = [iteration["success"] for iteration in history.iterations]
        if trainer.has_begun and not history.steps:
            (out / "start.onnx").write_bytes(history.best_policy)

    started = time.process_time()
    run = plan.open_folder("in one process")
    env = simulated_env(plan.config, plan.setup, threads=1)
    result = run_trgail(
        run, plan.config, plan.setup, plan.episodes, env, StopRequest(), quiet=True, watch=watch
    )
    seconds = time.process_time() - started

    episodes = ARM_EPISODES if is_arm else METAWORLD_EPISODES
    scene = {"task": options["task"], "vary": options.get("vary")}
    start, end = (
        trgail_ros.evaluate(policy, episodes=episodes, seed=seed, **scene)
        for policy in (out / "start.onnx", result.policy)
    )
    return {
        "start": start.success_rate,
        "end": end.success_rate,
        "at any step": end.success_at_any_step,
        "exploring": [round(part.mean(), 2) for part in np.array_split(np.array(outcomes), 4)],
        "seconds": round(seconds),
    }


def stored_result(row, seed, folder, label, changes):
    out = folder / f"{row}-{label}-{seed}"
    path = out / "result.json"
    if not path.exists():
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        path.write_text(json.dumps(train_and_test(row, seed, out, folder, changes)))
    return json.loads(path.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).absolute())
    parser.add_argument("--rows", nargs="+", default=[*ARM_ROWS, *METAWORLD_ROWS])
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--alpha", type=float, help="0 leaves out the discriminator")
    parser.add_argument("--preset", type=Path)
    args = parser.parse_args()
    changes = {"alpha": args.alpha, "preset": args.preset}
    label = f"{args.preset.stem if args.preset else 'default'}-alpha-{args.alpha}"

    columns = ("start", "end", "at any step")
    print_header("row", *columns, "CPU seconds")
    for row in args.rows:
        runs = [stored_result(row, seed, args.folder, label, changes) for seed in args.seeds]
        rates = (mean_and_range([100 * run[name] for run in runs], ".1f") for name in columns)
        print_row(row, *rates, mean_and_range([run["seconds"] for run in runs], ".0f"))


if __name__ == "__main__":
    main()
