"""`trgail bc`."""

import sys

from arm_core.support.stopping import Interrupted
from trgail_ros.api.cloning import clone
from trgail_ros.options import Bc
from trgail_ros.training.next_commands import command_line, shown


def run(options: Bc) -> None:
    try:
        result = clone(**vars(options))
    except Interrupted:
        print("Interrupted. To go on, repeat the command with --resume.", file=sys.stderr)
        raise
    beta = result.beta
    if beta.low < beta.high:
        print(f"β is {beta.value:g}, of {beta.low:g} to {beta.high:g}. {beta.reason}")
        print(result.verdict)
    elif not options.no_beta:
        print("The demos do not differ in SLI, so this is plain cloning, with no β.")
    print(f"Report: {shown(result.report)}")
    if result.task:
        next_command = command_line("eval", result.policy)
    elif options.robot:
        next_command = command_line("run", result.policy, "--robot", options.robot)
    else:
        next_command = command_line("eval", result.policy, "--task", "TASK")
    print(f"Next: {next_command}")
