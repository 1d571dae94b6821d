"""`trgail convert`."""

from pathlib import Path

from arm_core.datasets import load_episodes, save_episodes
from arm_core.datasets.fields import for_task, select_fields
from arm_core.datasets.writing import check_new_file
from arm_core.errors import naming
from arm_sim_bridge.tasks import find_task
from trgail_ros.hints import command_line
from trgail_ros.options import Convert


def run(options: Convert) -> None:
    out = options.out or Path(f"{options.demos.absolute().stem}-trgail.hdf5")
    check_new_file(out)
    task = None if options.task is None else find_task(options.task)
    episodes = load_episodes(options.demos, options.mask)
    with naming(options.demos):
        if options.fields:
            episodes = select_fields(episodes, options.fields)
        if task:
            episodes = for_task(episodes, task.name, task.layout, in_order=bool(options.fields))
    save_episodes(out, episodes, f"converted from {options.demos.absolute().name}")
    print(f"Wrote {len(episodes):,} episodes of {sum(map(len, episodes)):,} steps to {out}.")
    print(f"Next: {command_line('inspect', out)}")
