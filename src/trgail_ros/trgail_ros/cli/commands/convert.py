"""`trgail convert`."""

from pathlib import Path

from arm_core.datasets import save_episodes
from arm_core.datasets.writing import check_new_file
from trgail_ros.options import Convert
from trgail_ros.training.demo_loading import load_demos, setup_of
from trgail_ros.training.next_commands import command_line


def run(options: Convert) -> None:
    out = options.out or Path(f"{options.demos.absolute().stem}-trgail.hdf5")
    check_new_file(out)
    demos = load_demos(options, setup_of(options))
    demos.print_notes()
    episodes = demos.episodes
    save_episodes(out, episodes, f"converted from {options.demos.absolute().name}")
    print(f"Wrote {len(episodes):,} episodes of {sum(map(len, episodes)):,} steps to {out}.")
    print(f"Next: {command_line('inspect', out)}")
