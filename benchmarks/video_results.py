"""Pictures from a real LeRobot dataset with video: against LeRobot's own, and their use in cloning.

`frames` loads every frame here and with LeRobot, compares them, and times both.
`exports` writes its last episode as `convert --to lerobot` does, and has LeRobot load that.
`errors` clones with and without pictures, and gives the action error on held-out episodes.
DATASET is of LeRobot v2.1, with joint targets as its actions. What is made from it goes into
FOLDER, and is used again if it is there.
"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow
from measuring import (
    mean_and_range,
    measure,
    print_header,
    print_row,
    variables_for_another_python,
)
from pyarrow import parquet
from video_timing import batches, shuffled_steps, timed

import trgail_ros
from arm_core import load_episodes
from arm_core.datasets import export_lerobot
from arm_core.datasets.picture_views import JoinedPictures, in_blocks
from arm_core.policy.policy_file import Policy

PEER = Path(__file__).with_name("peer_lerobot_frames.py")
HELD_OUT_EVERY = 5


def cameras_of(dataset):
    features = json.loads((dataset / "meta/info.json").read_text())["features"]
    return [key for key, feature in features.items() if feature["dtype"] in ("video", "image")]


def in_order(dataset):
    episodes = load_episodes(dataset, cameras=cameras_of(dataset))
    for camera in episodes[0].images:
        first = 0
        for episode in episodes:
            for block in in_blocks(episode.images[camera]):
                yield camera, range(first, first + len(block)), block
                first += len(block)


def shuffled(dataset):
    episodes = load_episodes(dataset, cameras=cameras_of(dataset))
    for camera in episodes[0].images:
        pictures = JoinedPictures([episode.images[camera] for episode in episodes])
        for steps in batches(shuffled_steps(len(pictures))):
            yield camera, steps, pictures[steps]


def run_peer(args, *arguments):
    variables = variables_for_another_python() | {"PYTHONPATH": ""}
    if args.ffmpeg:
        variables["LD_LIBRARY_PATH"] = str(args.ffmpeg)
    return measure(args.lerobot, PEER, *arguments, env=variables)


def count_equal(result, reference):
    return sum(
        reference["checksums"].get(frame) == crc for frame, crc in result["checksums"].items()
    )


def compare_frames(args):
    converted = args.folder / "v3"
    if not converted.exists():
        run_peer(args, "convert", args.dataset, converted)

    next(shuffled(converted))  # Lazy imports are not timed.
    results = {
        "trgail, v2.1 as published, in order": timed(in_order(args.dataset)),
        "trgail, in order": timed(in_order(converted)),
        "trgail, shuffled": timed(shuffled(converted)),
    }
    for backend in args.backends:
        peer = run_peer(args, "frames", converted, backend).json()
        results |= {f"LeRobot with {backend}, {way}": result for way, result in peer.items()}

    ours = next(iter(results.values()))
    print_header("", "frames", "equal to the first row's", "CPU, s", "wall, s")
    for name, result in results.items():
        frames = len(result["checksums"])
        seconds = [f"{result[kind]:.2f}" for kind in ("cpu", "wall")]
        print_row(name, f"{frames:,}", f"{count_equal(result, ours):,}", *seconds)


def compare_exports(args):
    episode = load_episodes(args.dataset, cameras=cameras_of(args.dataset))[-1]
    print_header("export", "MB", "frames", "equal in LeRobot and here", "mean change, of 255")
    for name, as_video in (("png", False), ("video", True)):
        out = args.folder / name
        if not out.exists():
            export_lerobot(out, [episode], as_video=as_video)
        peer = run_peer(args, "in order", out, args.backends[0]).json()
        equal = count_equal(peer, timed(in_order(out)))
        (back,) = load_episodes(out)
        changes = [
            np.abs(back.images[camera][:].astype(np.int16) - pictures[:]).mean()
            for camera, pictures in episode.images.items()
        ]
        megabytes = sum(file.stat().st_size for file in out.rglob("*.*") if file.is_file()) / 1e6
        print_row(
            name, f"{megabytes:.1f}", len(peer["checksums"]), equal, f"{np.mean(changes):.2f}"
        )


def errors_of(predict, episodes):
    """The mean absolute error of each next action, in the actions' own unit."""
    return np.concatenate(
        [np.abs(predict(episode) - episode.actions) for episode in episodes]
    ).mean()


def predictor(policy, is_mispaired=False):
    """Mispaired, each state comes with the pictures of half an episode later."""

    def predict(episode):
        steps = np.roll(np.arange(len(episode)), is_mispaired * len(episode) // 2)
        images = {name: episode.images[name][steps] for name in policy.cameras}
        policy.reset()  # All steps are asked for at once, so each gets a chunk's first action.
        return policy.act(episode.observations, images=images)

    return predict


def with_relative_actions(dataset, out):
    """A copy in which each action is a step from the state, as those of trgail's own arms are."""
    if out.exists():
        return out
    shutil.copytree(dataset, out, copy_function=shutil.copyfile)
    for file in out.glob("data/*/*.parquet"):
        columns = parquet.read_table(file).to_pydict()
        columns["action"] = np.subtract(columns["action"], columns["observation.state"]).tolist()
        parquet.write_table(pyarrow.table(columns), file)
    return out


def compare_errors(args):
    dataset = args.dataset
    if args.relative:
        dataset = with_relative_actions(dataset, args.folder / "relative")
    cameras = cameras_of(dataset)
    episodes = load_episodes(dataset, cameras=cameras)
    held_out = episodes[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
    options = {"exclude": [episode.name for episode in held_out], "no_beta": True}
    print_header("", "held-out action error")
    for name, seen in (("without pictures", []), ("with pictures", cameras)):
        policies = []
        for seed in args.seeds:
            out = (
                args.folder / f"{name.split()[0]}-{args.steps}-{seed}{'-relative' * args.relative}"
            )
            run = trgail_ros.clone(
                dataset,
                cameras=seen,
                steps=args.steps,
                seed=seed,
                out=out,
                resume=out.exists(),
                **options,
            )
            policies.append(Policy(run.policy.read_bytes()))
        errors = [errors_of(predictor(policy), held_out) for policy in policies]
        print_row(name, mean_and_range(errors, ".2f"))
    errors = [errors_of(predictor(policy, is_mispaired=True), held_out) for policy in policies]
    print_row("with pictures, shown those of another step", mean_and_range(errors, ".2f"))
    still = errors_of(lambda episode: 0 if args.relative else episode.observations, held_out)
    print_row("holding still", f"{still:.2f}")


COMPARISONS = {"frames": compare_frames, "exports": compare_exports, "errors": compare_errors}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=list(COMPARISONS))
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lerobot", type=Path, help="the Python of LeRobot's environment")
    parser.add_argument(
        "--ffmpeg", type=Path, help="a folder of FFmpeg's libraries, for torchcodec"
    )
    parser.add_argument("--backends", nargs="+", default=["torchcodec", "pyav"])
    parser.add_argument("--steps", type=int, help="updates of each clone")
    parser.add_argument("--relative", action="store_true", help="clone steps, and not targets")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    if args.what != "errors" and not args.lerobot:
        parser.error(f"{args.what} needs --lerobot")
    args.folder.mkdir(exist_ok=True)
    COMPARISONS[args.what](args)


if __name__ == "__main__":
    main()
