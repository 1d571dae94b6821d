"""`trgail expert`."""

from trgail_ros.options import Expert
from trgail_ros.training.experts import record_expert
from trgail_ros.training.next_commands import command_line


def run(options: Expert) -> None:
    out, demos = record_expert(options)
    successes = sum(bool(demo.outcome) for demo in demos)
    print(f"Recorded {len(demos)} demos, of which {successes} succeed, in {out}.")
    arm = ("--arm", options.arm) if options.arm else ()
    task = ("--task", demos[0].task or "", *arm)
    if options.cameras:
        print(f"Next: {command_line('bc', out, *task, '--cameras', *options.cameras)}")
    else:
        print(f"Next: {command_line('train', *task, '--demos', out)}")
