"""`trgail bc`."""

import sys

from arm_core.support.stopping import StopRequest
from trgail_ros.options.commands import Bc
from trgail_ros.training.clone_preparation import open_run, prepare_job
from trgail_ros.training.next_commands import command_line, shown


def run(options: Bc) -> None:
    job = prepare_job(options)
    folder, episodes = open_run(job), job.inspection.episodes
    print(f"Cloning {len(episodes):,} demos into {folder.path}.", file=sys.stderr)
    stop = StopRequest.on_signals()
    from trgail_ros.training.clone_session import clone

    try:
        choice = clone(folder, job, stop.check)
    except KeyboardInterrupt:
        print("Interrupted. To go on, repeat the command with --resume.", file=sys.stderr)
        raise
    finally:
        stop.release()
    if choice.low < choice.high:
        print(f"β is {choice.value:g}, of {choice.low:g} to {choice.high:g}. {choice.reason}")
        print(job.inspection.verdict())
    elif not options.no_beta:
        print("The demos do not differ in SLI, so this is plain cloning, with no β.")
    print(f"Report: {shown(folder.report)}")
    if options.robot and not episodes[0].task:
        print(f"Next: {command_line('run', folder.policy, '--robot', options.robot)}")
    else:
        task = () if episodes[0].task else ("--task", "TASK")
        print(f"Next: {command_line('eval', folder.policy, *task)}")
