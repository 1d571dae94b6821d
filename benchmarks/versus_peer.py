"""Time trgail beside `imitation`'s GAIL, on the same simulator and demos.

The peer is installed into benchmarks/.peer on first use. Run nothing else meanwhile.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from measuring import TRGAIL, measure, print_header, print_row, spread
from peer_envs import run_peer

import trgail_ros
from arm_core.runs.checkpoints import load_checkpoint

TASK_NAMES = ("pusher", "striker", "thrower")
TARGET = 0.95


def peer(task, demos, seed, *options):
    return run_peer(".peer", "peer_gail.py", task, demos, "--seed", seed, *options).json()


def ours(task, demos, seed, *options, preset=None, fresh=True):
    """Over topics. Returns the measurement, the run's history and its success on fresh episodes."""
    with tempfile.TemporaryDirectory() as folder:
        if preset:
            Path(folder, "preset.yaml").write_text(preset)
            options += ("--preset", "preset.yaml")
        train = ["train", "--task", task, "--demos", demos, "--seed", seed, "--out", "run"]
        measured = measure(TRGAIL, *train, *options, cwd=folder)
        history = load_checkpoint(Path(folder, "run/checkpoint.pt"))["history"]
        success = None
        if fresh:
            success = trgail_ros.evaluate(Path(folder, "run"), seed=seed).success_rate
        return measured, history, success


def learning(args):
    print_header("Pusher, defaults", "cloned start", "fresh success", "steps", "wall s", "MB")
    for seed in args.seeds:
        measured, history, success = ours("pusher", args.demos / "pusher.hdf5", seed)
        cloned = history["validations"][0]["success"]
        figures = f"{history['steps']:,}", f"{measured.seconds:.0f}", f"{measured.megabytes:.0f}"
        print_row(f"seed {seed}", f"{cloned:.1%}", f"{success:.1%}", *figures)


def speed(args):
    """Both sides' clocks run only while they train: not at start-up, nor while they validate."""
    peers = "peer", "ratio", "peer, simulator on all cores", "ratio"
    print_header("steps/s", "trgail", *peers, "trgail's MB")
    for task in args.tasks:
        demos = args.demos / f"{task}.hdf5"
        rates = {"ours": [], 1: [], 0: []}  # the peer's are by its simulator's threads
        memory = []
        for seed in args.seeds:
            measured, history, _ = ours(task, demos, seed, "--steps", args.steps, fresh=False)
            rates["ours"].append(history["steps"] / history["training_seconds"])
            memory.append(measured.megabytes)
            for threads in (1, 0):
                found = peer(task, demos, seed, "--sim-threads", threads, "--seconds", args.seconds)
                rates[threads].append(found["steps"] / found["seconds"])
        cells = [spread(rates["ours"])]
        for threads in (1, 0):
            ratio = median(rates["ours"]) / median(rates[threads])
            cells += [spread(rates[threads]), f"{ratio:.1f}×"]
        print_row(task.title(), *cells, f"{max(memory):.0f}")


def race(args):
    print_header("Pusher to 95%, no cloning", "trgail", "fresh success", "peer")
    demos = args.demos / "pusher.hdf5"
    for seed in args.seeds:
        preset = f"{{clone_updates: 0, stop_at: {TARGET}}}"
        _, history, success = ours("pusher", demos, seed, preset=preset)
        seconds = history["training_seconds"]
        our_cell = outcome(history["best"]["success"], seconds)
        options = "--sim-threads", 0, "--target", TARGET, "--seconds", args.patience * seconds
        found = peer("pusher", demos, seed, *options)
        peer_cell = outcome(max(found["success"]), found["seconds"])
        print_row(f"seed {seed}", our_cell, f"{success:.1%}", peer_cell)


def outcome(best, seconds):
    return f"{seconds:.0f} s" if best >= TARGET else f"not in {seconds:.0f} s (best {best:.0%})"


def main():
    parts = {part.__name__: part for part in (learning, speed, race)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demos", type=lambda p: Path(p).resolve(), help="a folder of <task>.hdf5")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--tasks", nargs="+", choices=TASK_NAMES, default=TASK_NAMES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--steps", type=int, default=400_000, help="of each of our speed runs")
    parser.add_argument("--seconds", type=float, default=5, help="of each of the peer's")
    parser.add_argument("--patience", type=float, default=3, help="the peer's time over ours")
    args = parser.parse_args()
    for part in args.parts:
        parts[part](args)


if __name__ == "__main__":
    main()
