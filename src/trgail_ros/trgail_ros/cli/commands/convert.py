"""`trgail convert`."""

from pathlib import Path

from arm_core.datasets.folders import CONVERTED_FROM
from arm_core.datasets.writing import check_new_file, export_lerobot, save_episodes
from arm_core.support.errors import InputError
from trgail_ros.options import Convert
from trgail_ros.training.demo_loading import load_demos, setup_of
from trgail_ros.training.next_commands import command_line

DEFAULT_ENDINGS = {"trgail": "-trgail.hdf5", "lerobot": "-lerobot"}


def run(options: Convert) -> None:
    source = options.demos.absolute()
    out = options.out or Path(source.stem + DEFAULT_ENDINGS[options.to])
    if options.video and options.to != "lerobot":
        raise InputError("--video is for LeRobot's format. Add --to lerobot, or leave it out.")
    check_new_file(out)
    demos = load_demos(options, setup_of(options))
    if options.to == "lerobot":
        export_lerobot(out, demos.episodes, demos.notes, options.video)
    else:
        save_episodes(out, demos.episodes, CONVERTED_FROM + source.name)
    demos.print_notes()
    steps = sum(len(episode) for episode in demos.episodes)
    print(f"Wrote {len(demos.episodes):,} episodes of {steps:,} steps to {out}.")
    print(f"Next: {command_line('inspect', out)}")
